// The dialog that starts a game. The server describes the form, so a new rule option needs nothing here.

let form = null; // null in a blind game, which nobody chooses
let houseRules = {}; // the options that the person has set, which outlast a change of preset

const optionField = (name) => byId(name === "players" ? "players" : `option-${name}`);
const chosenPreset = () => form.presets[byId("preset").value];
const inWords = (name) => name.replaceAll("_", " ");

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
  if (!form) return;
  const [{ values: samples }] = Object.values(form.presets);
  const options = form.options.filter(({ name }) => name !== "players");
  byId("options").append(...options.map((option) => optionRow(option, samples[option.name])));
}

function showFan(looks) {
  byId("fan").replaceChildren(...looks.map((look) => card(look)));
  looks.forEach((_, index) => byId("fan").children[index].style.setProperty("--place", index - (looks.length - 1) / 2));
}

function setOptions({ players, ...values }) {
  const sizes = chosenPreset().sizes.filter((size) => size >= room.people.length);
  if (!sizes.includes(players)) players = sizes.findLast((size) => size < players) ?? sizes[0];
  byId("players").replaceChildren(...sizes.map((size) => new Option(size)));
  for (const [name, value] of Object.entries({ players, ...values })) {
    optionField(name)[typeof value === "boolean" ? "checked" : "value"] = value;
  }
  showFan(chosenPreset().fan);
  summarise();
}

function summarise() {
  const changed = Object.keys(changedOptions()).map(inWords).join(", ");
  byId("preset-summary").textContent = changed ? `With house rules: ${changed}.` : chosenPreset().summary;
}

function changedOptions() {
  const { players, ...chosen } = chosenSetup().options;
  return Object.fromEntries(Object.entries(chosen).filter(([name, value]) => value !== chosenPreset().values[name]));
}

const chosenOpponents = () => [...byId("opponents").querySelectorAll("select")].map((field) => Number(field.value));

// A seat that is added gets the same opponent as the one before it. Only those who can play are offered.
function setOpponents(chosen) {
  const { agents, usualAgent } = chosenPreset();
  const fields = Array.from({ length: byId("players").value - room.people.length }, (_, index) => {
    const field = element("select", "", ...agents.map((agent) => new Option(form.agents[agent], agent)));
    const wanted = chosen[index] ?? chosen.at(-1);
    field.value = agents.includes(wanted) ? wanted : usualAgent;
    return element("label", "", `Opponent ${index + 1}`, field);
  });
  byId("opponents").replaceChildren(...fields);
}

function updateSetup() {
  // The choice passes to the next person while the first is left out.
  if (room.setup && byId("chosen-setup").hidden) fillSetup();
  byId("chosen-setup").hidden = !room.setup;
  byId("fixed-setup").hidden = Boolean(room.setup);
  byId("fixed-setup").textContent = `Rules: ${room.offer}. ${room.summary}`;
  byId("deal").textContent = room.people.length > 1 ? "I'm ready" : "Deal";
  byId("deal").disabled = me().isReady;
  byId("cancel").hidden = !room.isSeated && !me().isReady;
  byId("hand-over").hidden = !DATA.isOpen || !room.gamesStarted;
  showSetupNotice(readiness());
}

function fillSetup() {
  const roomy = Object.keys(form.presets).filter((name) => form.presets[name].sizes.at(-1) >= room.people.length);
  byId("preset").replaceChildren(...roomy.map((name) => new Option(inWords(name), name)));
  byId("preset").value = room.setup.preset;
  setOptions(room.setup.options);
  setOpponents(room.setup.opponents);
  houseRules = changedOptions();
}

function openSetup() {
  if (byId("setup").open) return;
  Object.assign(byId("name"), { placeholder: `Person ${room.number}`, value: room.name });
  if (room.setup) fillSetup();
  updateSetup();
  byId("setup").showModal();
}

function chosenSetup() {
  const valueOf = (field) => {
    if (field.type === "checkbox") return field.checked;
    if (field.value === "") return null;
    return field.type === "number" || field.id === "players" ? Number(field.value) : field.value;
  };
  const options = Object.fromEntries(form.options.map(({ name }) => [name, valueOf(optionField(name))]));
  return { preset: byId("preset").value, options, opponents: chosenOpponents() };
}

function listenToSetup() {
  byId("players").onchange = () => setOpponents(chosenOpponents());
  byId("preset").onchange = () => {
    setOptions({ ...chosenPreset().values, ...houseRules, players: Number(byId("players").value) });
    setOpponents(chosenOpponents());
  };
  byId("options").onchange = ({ target }) => {
    const name = target.id.replace("option-", "");
    delete houseRules[name];
    if (name in changedOptions()) houseRules[name] = changedOptions()[name];
    summarise();
  };
  byId("hand-over").onclick = handOver;
  showFan(DATA.fan);
  // The server checks the numbers, and its message shows even if "House rules" is folded.
  byId("setup-form").noValidate = true;
  byId("setup-form").onsubmit = (event) => {
    event.preventDefault();
    const setup = byId("chosen-setup").hidden ? null : chosenSetup();
    send({ type: "ready", after: room.gamesStarted, name: byId("name").value, offer: room.offer, setup });
  };
  // Escape cancels too.
  byId("cancel").onclick = byId("setup").oncancel = () => {
    send({ type: "unready" });
    byId("setup").close();
  };
  // Before the first game there is nothing behind the dialog to go back to.
  byId("setup").onclose = () => {
    if (!document.body.matches(".in-game") && byId("notice").hidden) byId("setup").showModal();
  };
}
