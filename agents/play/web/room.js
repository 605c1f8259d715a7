// The people at the table: who is ready, who is missing, and what can be done about it.

let room = null; // the server's latest `room` message

const me = () => room.people[room.number - 1];
const otherPeople = () => room?.people.filter((person) => person !== me()) ?? [];
const missingPeople = () => otherPeople().filter((person) => person.isMissing);
const listed = (people) => new Intl.ListFormat("en-GB").format(people.map((person) => person.name));

function readiness() {
  if (!room) return "";
  const others = otherPeople().filter((person) => !person.isLeftOut);
  if (me().isReady) return `Waiting for ${listed(others.filter((person) => !person.isReady))} to be ready…`;
  const ready = others.filter((person) => person.isReady);
  return ready.length ? `${listed(ready)} ${ready.length === 1 ? "is" : "are"} ready for a new game: ${room.offer}.` : "";
}

const playAgain = () => send({ type: "ready", after: room.gamesStarted, offer: room.offer });

// The sentences and buttons above a table or in its dialog. `getReady` is that place's way to deal.
function roomNews(getReady) {
  const line = (text, ...buttons) => element("p", "", element("span", "", text), ...buttons);
  const lines = otherPeople().flatMap(({ number, name, isMissing, isLeftOut, keepsSeat }) => {
    const without = (keepsSeat) => send({ type: "without", person: number, keepsSeat });
    const dealWithout = button("", () => [without(false), me().isReady || getReady()], "Deal without them");
    if (isMissing) return line(`${name} is away.`, button("", () => without(true), `Let ${room.standIn} play for them`), dealWithout);
    if (!isLeftOut) return [];
    return keepsSeat ? line(`${name} is away, and their seat is played by ${room.standIn}.`) : line(`${name} is left out until they are back.`);
  });
  if (me().isLeftOut) lines.push(line("The others have gone on without you.", button("", () => send({ type: "back" }), "I'm back")));
  else if (room.gamesStarted && !room.isSeated && room.people.length > 1) lines.push(line("You join the next game."));
  if (room.isUnsaved) lines.push(line("This game can't be saved. The server keeps trying, and its terminal says why."));
  return lines;
}

function showRoom() {
  byId("news").replaceChildren(...roomNews(playAgain));
  byId("setup-news").replaceChildren(...roomNews(() => byId("setup-form").requestSubmit()));
}

// A browser may refuse storage, and the page works without it.
function remembered(key, value) {
  try {
    if (value !== undefined) localStorage.setItem(key, JSON.stringify(value));
    return JSON.parse(localStorage.getItem(key));
  } catch {
    return null;
  }
}

// A visitor is a new person, unless they choose to go back to the table that this browser last had.
function offerLastTable() {
  if (DATA.isOpen && room.gamesStarted) remembered("table", { link: seatPath(), name: room.name });
  const last = DATA.isOpen && !room.gamesStarted && remembered("table");
  byId("last-table").hidden = !last;
  if (last) Object.assign(byId("last-table"), { href: last.link, textContent: last.name ? `I am ${last.name}: back to my table` : "I have played here: back to my table" });
}

function handOver() {
  remembered("table", null);
  send({ type: "hand over" });
}
