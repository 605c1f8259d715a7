// Draws one frame of `frames.py`. Live play and the replay both build on this.
// Names come from users, so they only ever reach the page as text.

const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);
const SIDES = JSON.parse(byId("table").dataset.sides);
const MOST_BACKS = 12;
const FLIGHT_MILLISECONDS = 320;
const LONG_PRESS_MILLISECONDS = 600;
// Widths in pixels. A card is never narrower than its least: the table scrolls instead.
const OWN_CARD = { most: 92, least: 27, rowOf: 12 };
const OTHER_CARD = { most: 64, least: 21, rowOf: 8 };
const BOLD_DESIGN_BELOW = 54;
const NARROW_BELOW = 690;
const NEAR_THE_LIMIT = 0.7;

let rules = null; // those of the game on show, from `describe_rules`

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

const percent = (share) => `${Math.round(100 * share)}%`;
// The sums of a round's end are too long for the table, where the plates show them.
const logText = ({ lines, tally }) => [lines.join(" "), ...tally].join("\n");
const seatElement = (seat) => document.querySelector(`.seat[data-seat="${seat}"]`);

// A card by the names of its face in play and of its back, as far as they are seen.
const cardOn = (side, face, back, tag) => card(face && rules.looks[side][face], back && rules.looks[1 - side][back], tag);

function drawSeat(frame, seat, name) {
  const { cards, backs, hidden, notes, gain } = frame.seats[seat];
  const open = Array.from(backs.length ? backs : cards, (_, index) => cardOn(frame.side, cards[index], backs[index]));
  const hand = element("div", "hand", ...open);
  if (hidden && !backs.length) {
    const slots = Array.from({ length: Math.min(hidden, MOST_BACKS) }, () => element("div", "slot", card()));
    hand.append(element("div", "backs", ...slots));
  }
  // A long name breaks after its punctuation, and the notes only between each other.
  const parts = name.split(/(?<=[/:=_])/).flatMap((part) => [part, element("wbr", "")]);
  const spans = notes.flatMap((note, index) => [element("span", "", index < notes.length - 1 ? `${note},` : note), " "]);
  if (gain) spans.push(element("b", "gain", `(+${gain})`));
  const plate = element("div", "plate", element("bdi", "name", ...parts), " ", element("small", "", ...spans));
  const made = element("div", "seat", plate, hand);
  made.classList.toggle("acting", seat === frame.actor);
  made.classList.toggle("winner", frame.winners.includes(seat));
  made.classList.toggle("last-card", cards.length + hidden === 1 && !frame.endsRound);
  made.classList.toggle("out", cards.length + hidden === 0);
  made.dataset.seat = seat;
  made.style.setProperty("--open", open.length);
  if (rules.mercy && cards.length + hidden) {
    const share = (cards.length + hidden) / rules.mercy;
    made.classList.add(share < NEAR_THE_LIMIT ? "limited" : "at-risk");
    made.style.setProperty("--filled", percent(share));
  }
  return made;
}

// `nearest` sits at the bottom, and the others follow clockwise.
function drawTable(frame, names, nearest) {
  const [side, far] = SIDES[names.length];
  const seats = names.map((_, step) => (nearest + step) % names.length);
  for (const [id, count] of [["near", 1], ["left", side], ["far", far], ["right", side]]) {
    byId(id).replaceChildren(...seats.splice(0, count).map((seat) => drawSeat(frame, seat, names[seat])));
  }
  const direction = frame.direction === 1 ? "clockwise" : "anticlockwise";
  byId("table").dataset.players = names.length;
  byId("piles").dataset.paint = frame.color ?? "none";
  byId("ring").setAttribute("class", direction);
  byId("ring").setAttribute("aria-label", direction);
  byId("color").replaceChildren(frame.color ? suit(frame.color) : "", frame.color ?? "no colour");
  byId("color").hidden = !rules.colors[0].length;
  byId("table").classList.toggle("dark", frame.side === 1);
  Object.assign(byId("side"), { hidden: rules.looks.length === 1, textContent: frame.side ? "dark side" : "light side" });
  Object.assign(byId("penalty"), { hidden: !frame.penalty, textContent: `Penalty ${frame.penalty}` });
  byId("top").replaceChildren(cardOn(frame.side, frame.top));
  byId("back").replaceChildren(cardOn(frame.side, null, frame.pileBack));
  byId("back").classList.toggle("empty", !frame.pile);
  byId("pile").textContent = `${frame.pile} to draw`;
  byId("account").textContent = frame.lines.join(" ");
  byId("status").textContent = frame.status;
}

function setCardWidth(holder, width) {
  holder.style.setProperty("--card", `${Math.floor(width)}px`);
  holder.classList.toggle("small", width < BOLD_DESIGN_BELOW);
}

const sizesOf = (seat) => (seat.parentNode.id === "near" ? OWN_CARD : OTHER_CARD);

// Shrinks the cards a little if that saves a row, and then makes the rows equally long.
function evenRows(seat, room) {
  const hand = seat.querySelector(".hand");
  if (!hand.childElementCount || hand.querySelector(".backs")) return;
  const count = hand.childElementCount;
  const pitch = (width) => width + Math.max(2, 0.05 * width);
  let width = parseInt(seat.style.getPropertyValue("--card"));
  let rows = Math.ceil(count / Math.floor(room / pitch(width)));
  const share = room / Math.ceil(count / (rows - 1));
  const squeezed = Math.floor(Math.min(share - 2, share / 1.05));
  if (rows > 1 && squeezed >= Math.max(0.7 * width, sizesOf(seat).least)) [width, rows] = [squeezed, rows - 1];
  setCardWidth(seat, width);
  hand.style.maxWidth = `${Math.ceil(count / rows) * pitch(width) + 1}px`;
  hand.classList.toggle("one-row", rows === 1);
}

// Open cards never cover each other. They wrap, and shrink until the whole table fits.
function fitTable() {
  const table = byId("table");
  const seats = [...table.querySelectorAll(".seat")];
  if (!seats.length || !table.clientWidth) return;
  const isNarrow = table.clientWidth < NARROW_BELOW;
  const largest = Math.min(Math.max(table.clientHeight / 720, 1), 1.5) * (isNarrow ? 0.75 : 1);
  for (const hand of table.querySelectorAll(".hand")) hand.style.maxWidth = "";

  const fits = (share, isDense) => {
    table.classList.toggle("in-rows", isNarrow || isDense);
    table.classList.toggle("tight", isDense || share < 0.65);
    table.classList.toggle("dense", isDense);
    for (const seat of seats) {
      const { most, least, rowOf } = sizesOf(seat);
      const crowding = Math.sqrt(Math.min(rowOf / seat.style.getPropertyValue("--open"), 1));
      // The nearest hand has to be touched, so it gives way more slowly.
      const scale = largest * (most === OWN_CARD.most ? Math.sqrt(share) : share);
      setCardWidth(seat, Math.max(most * crowding * scale, least));
    }
    setCardWidth(byId("piles"), Math.max(80 * largest * Math.sqrt(share), 30));
    return table.scrollHeight <= table.clientHeight;
  };
  const isRoomy = [1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4].some((share) => fits(share, false));
  if (!isRoomy) [1, 0.8, 0.6, 0.4, 0.2, 0.1].some((share) => fits(share, true));
  const evened = seats.filter((seat) => isRoomy || sizesOf(seat) === OWN_CARD);
  // All are measured before any is changed, which saves laying the page out for each.
  const rooms = evened.map((seat) => seat.clientWidth - 1);
  evened.forEach((seat, index) => evenRows(seat, rooms[index]));
}

const boxOf = (target) => target.getBoundingClientRect();
const wantsMotion = () => !matchMedia("(prefers-reduced-motion: reduce)").matches && !document.hidden;

function fly(flying, start, end, delay) {
  const isDrawn = flying.title === ART.back.name;
  const width = byId("top").offsetWidth;
  flying.classList.add("flying");
  flying.style.setProperty("--card", `${width}px`);
  byId("stage").append(flying);
  const at = (box) => `${box.x + (box.width - width) / 2}px ${box.y + (box.height - flying.offsetHeight) / 2}px`;
  const path = [
    { translate: at(start), scale: 0.7, opacity: 1 },
    { translate: at(end), scale: isDrawn ? 0.6 : 1, opacity: isDrawn ? 0.3 : 1 },
  ];
  const flight = flying.animate(path, { duration: FLIGHT_MILLISECONDS, delay, easing: "ease-out" });
  return flight.finished.then(() => flying.remove());
}

// Flies a card to the discards, which are already drawn. `oldTop` lies there until it lands.
function lay(side, name, start, oldTop, delay) {
  if (!wantsMotion()) return;
  const covered = cardOn(side, oldTop);
  byId("top").firstChild.after(covered);
  fly(cardOn(side, name), start, boxOf(byId("top")), delay).then(() => covered.remove());
}

function turnOver() {
  for (const each of document.querySelectorAll("#table .card")) {
    each.animate({ scale: ["0 1", "1 1"] }, { duration: 2 * FLIGHT_MILLISECONDS, easing: "ease-out" });
  }
}

// Shows how the table got from the frame before to the one that is drawn.
function animate(events, { side, top: oldTop, pileBack }) {
  if (!wantsMotion() || events.some(([kind]) => kind === "deal")) return;
  if (events.some(([kind]) => kind === "flip")) return turnOver();
  let delay = 0;
  for (const [kind, seat, name, count] of events) {
    const hand = seatElement(seat)?.querySelector(".hand");
    if (kind === "play" || kind === "jump_in") {
      lay(side, name, boxOf(hand), oldTop, delay);
      oldTop = name;
      delay += FLIGHT_MILLISECONDS;
    } else if (["draw", "penalty", "fine", "reveal"].includes(kind)) {
      for (let index = 0; index < Math.min(count, MOST_BACKS); index++) {
        fly(cardOn(side, null, pileBack), boxOf(byId("back")), boxOf(hand), delay + 70 * index);
      }
      delay += FLIGHT_MILLISECONDS;
    }
  }
}

// The sentences that explain a card come first, each beside that card.
function useRules(given) {
  rules = given;
  const lines = rules.sentences.map(([sentence, example]) =>
    example ? element("li", "with-card", cardOn(...example), sentence) : element("li", "", sentence),
  );
  byId("rules-title").textContent = `Rules: ${rules.title}`;
  byId("rules").replaceChildren(...lines.filter((line) => line.className), ...lines.filter((line) => !line.className));
}

// An unusual card explains itself under the mouse, a finger or the keyboard's focus.
function explain(target) {
  const about = target?.closest("#table [data-about]")?.dataset.about;
  Object.assign(byId("about"), { hidden: !about, textContent: about });
}

// `keys` maps a key, in lower case if it is a letter, to what it does.
function listenToKeys(keys, help) {
  keys["?"] = byId("show-rules").onclick;
  byId("keys").textContent = `${help} ? shows these rules.`;
  document.addEventListener("keydown", (event) => {
    const action = keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    if ([" ", "Enter"].includes(event.key) && event.target.matches("button, a, select")) return;
    // Firefox lets an arrow change a menu even so.
    if (event.target.matches("select")) event.target.blur();
    event.preventDefault();
    action(event);
  });
}

// On a narrow screen the panel takes the table's place.
function showPanel(isShown) {
  document.body.classList.toggle("panel-shown", isShown);
  byId("log").querySelector(".current")?.scrollIntoView({ block: "nearest" });
  fitTable();
}

byId("show-rules").onclick = () => byId("rules-dialog").showModal();
byId("show-panel").onclick = () => showPanel(true);
byId("show-table").onclick = () => showPanel(false);
document.addEventListener("pointerover", ({ target }) => explain(target));
document.addEventListener("focusin", ({ target }) => target.matches(":focus-visible") && explain(target));
// A long press reads a card without playing it.
let touchedAt = Infinity;
document.addEventListener("pointerdown", (event) => (touchedAt = event.pointerType === "touch" ? event.timeStamp : Infinity));
document.addEventListener("click", (event) => {
  const isLong = event.timeStamp - touchedAt > LONG_PRESS_MILLISECONDS;
  touchedAt = Infinity;
  if (isLong && event.detail && event.target.matches("[data-about]")) event.stopPropagation();
  else if (event.target.closest("button")) explain(null);
}, true);
byId("table").addEventListener("contextmenu", (event) => event.target.matches("[data-about]") && event.preventDefault());
new ResizeObserver(fitTable).observe(byId("table"));
