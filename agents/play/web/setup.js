// The dialog that starts a game. The server describes the form, so a new rule option needs nothing here.

const FAN = ["red 7", "yellow reverse", "+4", "green +2", "blue skip"];

let form = null; // null for a person who doesn't choose the game
let people = 1;

const optionField = (name) => byId(name === "players" ? "players" : `option-${name}`);
const inWords = (name) => name.replaceAll("_", " ");

function readiness({ ready, people, isReady }) {
  const missing = people - ready;
  if (isReady) return `Waiting for ${missing} more ${missing === 1 ? "person" : "people"} to be ready…`;
  return `${ready} of ${people} people ${ready === 1 ? "is" : "are"} ready for a new game.`;
}

function showSetupNotice(text) {
  Object.assign(byId("setup-notice"), { textContent: text, hidden: !text });
}

function optionRow({ name, help, choices, range: [min, max] }, sample) {
  const field = choices.length
    ? element("select", "", ...choices.map((choice) => new Option(inWords(choice), choice)))
    : Object.assign(element("input", ""), typeof sample === "boolean" ? { type: "checkbox" } : { type: "number", min, max });
  field.id = `option-${name}`;
  return element("label", "", element("span", "", inWords(name), element("small", "", help)), field);
}

function offerSetup(described) {
  if (form) return;
  form = described;
  byId("chosen-setup").hidden = !form;
  byId("fixed-setup").hidden = Boolean(form);
  if (!form) return;
  const [{ values: samples }] = Object.values(form.presets);
  const options = form.options.filter(({ name }) => name !== "players");
  byId("options").append(...options.map((option) => optionRow(option, samples[option.name])));
}

function setOptions({ players, ...values }) {
  const sizes = form.presets[byId("preset").value].sizes.filter((size) => size >= people);
  if (!sizes.includes(players)) players = sizes.findLast((size) => size < players) ?? sizes[0];
  byId("players").replaceChildren(...sizes.map((size) => new Option(size)));
  for (const [name, value] of Object.entries({ players, ...values })) {
    optionField(name)[typeof value === "boolean" ? "checked" : "value"] = value;
  }
  summarise();
}

function summarise() {
  const { values, summary } = form.presets[byId("preset").value];
  const { players, ...chosen } = chosenSetup().options;
  const changed = Object.keys(chosen).filter((name) => chosen[name] !== values[name]);
  byId("preset-summary").textContent = changed.length ? `With house rules: ${changed.map(inWords).join(", ")}.` : summary;
}

const chosenOpponents = () => [...byId("opponents").querySelectorAll("select")].map((field) => Number(field.value));

// A seat that is added gets the same opponent as the one before it.
function setOpponents(chosen) {
  const fields = Array.from({ length: byId("players").value - people }, (_, index) => {
    const field = element("select", "", ...form.agents.map((name, agent) => new Option(name, agent)));
    field.value = chosen[index] ?? chosen.at(-1) ?? 0;
    return element("label", "", `Opponent ${index + 1}`, field);
  });
  byId("opponents").replaceChildren(...fields);
}

function updateSetup(room) {
  byId("fixed-setup").textContent = `Rules: ${room.title}`;
  byId("deal").textContent = room.people > 1 ? "I'm ready" : "Deal";
  byId("deal").disabled = room.isReady;
  byId("cancel").hidden = !room.gamesStarted && !room.isReady;
  showSetupNotice(room.ready ? readiness(room) : "");
}

function openSetup(room) {
  if (byId("setup").open) return;
  people = room.people;
  byId("name").placeholder = room.name;
  byId("name").value = (room.gamesStarted ? byId("name").value : remembered("name")) ?? "";
  if (form) {
    const roomy = Object.keys(form.presets).filter((name) => form.presets[name].sizes.at(-1) >= people);
    byId("preset").replaceChildren(...roomy.map((name) => new Option(inWords(name), name)));
    byId("preset").value = room.setup.preset;
    setOptions(room.setup.options);
    setOpponents(room.setup.opponents);
  }
  updateSetup(room);
  byId("setup").showModal();
}

function chosenSetup() {
  const valueOf = (field) => {
    if (field.type === "checkbox") return field.checked;
    return field.type === "number" || field.id === "players" ? Number(field.value) : field.value;
  };
  const options = Object.fromEntries(form.options.map(({ name }) => [name, valueOf(optionField(name))]));
  return { preset: byId("preset").value, options, opponents: chosenOpponents() };
}

function listenToSetup(send) {
  byId("players").onchange = () => setOpponents(chosenOpponents());
  byId("preset").onchange = () => {
    setOptions({ ...form.presets[byId("preset").value].values, players: Number(byId("players").value) });
    setOpponents(chosenOpponents());
  };
  byId("options").onchange = summarise;
  for (const [index, name] of FAN.entries()) byId("fan").appendChild(card(name)).style.setProperty("--place", index - 2);
  // The server checks the numbers, and its message shows even if "House rules" is folded.
  byId("setup-form").noValidate = true;
  byId("setup-form").onsubmit = (event) => {
    event.preventDefault();
    remembered("name", byId("name").value);
    send({ type: "ready", name: byId("name").value, setup: form && chosenSetup() });
  };
  byId("cancel").onclick = () => {
    send({ type: "unready" });
    byId("setup").close();
  };
  // Before the first game there is nothing behind the dialog to go back to.
  byId("setup").onclose = () => {
    if (!document.body.matches(".in-game") && byId("notice").hidden) byId("setup").showModal();
  };
}
