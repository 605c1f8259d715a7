// Draws one frame of `frames.py`. Live play and the replay both build on this.
// Names come from users, so they only ever reach the page as text.

const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);
const SIDES = JSON.parse(byId("table").dataset.sides);
const MOST_BACKS = 12;
const FLIGHT_MILLISECONDS = 320;
// Widths in pixels. A card is never narrower than its least: the table scrolls instead.
const OWN_CARD = { most: 92, least: 30, rowOf: 12 };
const OTHER_CARD = { most: 64, least: 21, rowOf: 8 };
const BOLD_DESIGN_BELOW = 54;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function button(className, onclick, ...children) {
  return Object.assign(element("button", className, ...children), { type: "button", onclick });
}

const percent = (share) => `${Math.round(100 * share)}%`;
const seatElement = (seat) => document.querySelector(`.seat[data-seat="${seat}"]`);

function drawSeat(frame, seat, name) {
  const { cards, hidden, notes, gain } = frame.seats[seat];
  const hand = element("div", "hand", ...cards.map((each) => card(each)));
  if (hidden) {
    const backs = Array.from({ length: Math.min(hidden, MOST_BACKS) }, () => element("div", "slot", card(BACK)));
    hand.append(element("div", "backs", ...backs));
  }
  const plate = element("div", "plate", element("bdi", "name", name), " ", element("small", "", notes.join(", ")));
  if (gain) plate.append(" ", element("b", "gain", `+${gain}`));
  const made = element("div", "seat", plate, hand);
  made.classList.toggle("acting", seat === frame.actor);
  made.classList.toggle("winner", frame.winners.includes(seat));
  made.classList.toggle("last-card", cards.length + hidden === 1 && !frame.endsRound);
  made.dataset.seat = seat;
  made.style.setProperty("--open", cards.length);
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
  Object.assign(byId("penalty"), { hidden: !frame.penalty, textContent: `Penalty ${frame.penalty}` });
  byId("top").replaceChildren(card(frame.top));
  byId("back").replaceChildren(card(BACK));
  byId("back").classList.toggle("empty", !frame.pile);
  byId("pile").textContent = `${frame.pile} to draw`;
  byId("account").textContent = frame.lines.join(" ");
  byId("status").textContent = frame.status;
}

// Open cards never cover each other. They wrap, and shrink until the whole table fits.
function fitTable() {
  const table = byId("table");
  const setWidth = (holder, width) => {
    holder.style.setProperty("--card", `${Math.round(width)}px`);
    holder.classList.toggle("small", width < BOLD_DESIGN_BELOW);
  };
  const isNarrow = table.clientWidth < 600;
  const largest = Math.min(Math.max(table.clientHeight / 720, 1), 1.5) * (isNarrow ? 0.75 : 1);
  for (let scale = largest; scale > 0.2; scale *= 0.94) {
    for (const seat of table.querySelectorAll(".seat")) {
      const isNear = seat.parentNode.id === "near";
      const { most, least, rowOf } = isNear ? OWN_CARD : OTHER_CARD;
      const crowding = Math.sqrt(Math.min(rowOf / seat.style.getPropertyValue("--open"), 1));
      // The nearest hand has to be touched, so it gives way more slowly.
      setWidth(seat, Math.max(most * crowding * (isNear ? Math.sqrt(scale * largest) : scale), least));
    }
    setWidth(byId("piles"), Math.max(80 * Math.sqrt(scale * largest), 36));
    table.classList.toggle("tight", scale < 0.62 * largest);
    if (table.scrollHeight <= table.clientHeight) return;
  }
}

const boxOf = (target) => target.getBoundingClientRect();
const wantsMotion = () => !matchMedia("(prefers-reduced-motion: reduce)").matches && !document.hidden;

function fly(name, start, end, delay) {
  const flying = card(name);
  const width = byId("top").offsetWidth;
  flying.classList.add("flying");
  flying.style.setProperty("--card", `${width}px`);
  byId("stage").append(flying);
  const at = (box) => `${box.x + (box.width - width) / 2}px ${box.y + (box.height - flying.offsetHeight) / 2}px`;
  const path = [
    { translate: at(start), scale: 0.7, opacity: 1 },
    { translate: at(end), scale: name === BACK ? 0.6 : 1, opacity: name === BACK ? 0.3 : 1 },
  ];
  const flight = flying.animate(path, { duration: FLIGHT_MILLISECONDS, delay, easing: "ease-out" });
  return flight.finished.then(() => flying.remove());
}

// Flies a card to the discards, which are already drawn. `oldTop` lies there until it lands.
function lay(name, start, oldTop, delay) {
  if (!wantsMotion()) return;
  const covered = card(oldTop);
  byId("top").firstChild.after(covered);
  fly(name, start, boxOf(byId("top")), delay).then(() => covered.remove());
}

function animate(events, oldTop) {
  if (!wantsMotion()) return;
  let delay = 0;
  for (const [kind, seat, name, count] of events) {
    const hand = seatElement(seat)?.querySelector(".hand");
    if (kind === "play" || kind === "jump_in") {
      lay(name, boxOf(hand), oldTop, delay);
      oldTop = name;
      delay += FLIGHT_MILLISECONDS;
    } else if (kind === "draw" || kind === "penalty" || kind === "fine") {
      for (let index = 0; index < Math.min(count, MOST_BACKS); index++) {
        fly(BACK, boxOf(byId("back")), boxOf(hand), delay + 70 * index);
      }
      delay += FLIGHT_MILLISECONDS;
    }
  }
}

function showRules(title, sentences) {
  byId("rules-title").textContent = `Rules: ${title}`;
  byId("rules").replaceChildren(...sentences.map((sentence) => element("li", "", sentence)));
}

// `keys` maps a key, in lower case if it is a letter, to what it does.
function listenToKeys(keys, help) {
  byId("keys").textContent = help;
  document.addEventListener("keydown", (event) => {
    const action = keys[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]") || event.target.matches("select")) return;
    if ([" ", "Enter"].includes(event.key) && event.target.matches("button, a")) return;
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
new ResizeObserver(fitTable).observe(byId("table"));
