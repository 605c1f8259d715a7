// The people at the table: who is ready, who is missing, and what can be done about it.

// Another command may take the same address, and has tables of its own.
const LAST_TABLE = `table of ${DATA.command}`;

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

// The sentences and buttons under the table, or in its dialog.
function roomNews(isInDialog) {
  const line = (text, ...buttons) => element("p", "", element("span", "", text), ...buttons);
  const getReady = isInDialog ? () => byId("setup-form").requestSubmit() : playAgain;
  const lines = otherPeople().flatMap(({ number, name, isMissing, isLeftOut, keepsSeat }) => {
    const without = (keepsSeat) => send({ type: "without", person: number, keepsSeat });
    const standIn = button("", () => without(true), `Let ${room.standIn} play for them`);
    const dealWithout = button("", () => {
      without(false);
      if (!me().isReady) getReady();
    }, "Deal without them");
    if (isMissing) return line(`${name} ${room.gamesStarted ? "is away" : "isn't here yet"}.`, standIn, dealWithout);
    if (!isLeftOut) return [];
    if (!keepsSeat) return line(`${name} is left out until they are back.`);
    return line(`${name} is away, and ${room.standIn} plays for them.`, ...(isInDialog ? [dealWithout] : []));
  });
  if (me().isLeftOut) lines.push(line("The others have gone on without you.", button("", () => send({ type: "back" }), "I'm back")));
  else if (room.gamesStarted && !room.isSeated && room.people.length > 1) lines.push(line("You join the next game."));
  if (room.isUnsaved) lines.push(line("This game can't be saved. The server keeps trying, and its terminal says why."));
  return lines;
}

function showRoom() {
  byId("news").replaceChildren(...roomNews(false));
  byId("setup-news").replaceChildren(...roomNews(true));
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
  if (DATA.isOpen && room.gamesStarted) remembered(LAST_TABLE, { link: seatPath(), name: room.name });
  const last = DATA.isOpen && !room.gamesStarted && remembered(LAST_TABLE);
  byId("last-table").hidden = !last;
  if (!last) return;
  const who = last.name ? ["I am ", element("bdi", "", last.name)] : ["I played here last"];
  byId("last-table").replaceChildren(...who, ": back to my table");
  byId("last-table").href = last.link;
}

function handOver() {
  remembered(LAST_TABLE, null);
  send({ type: "hand over" });
}
