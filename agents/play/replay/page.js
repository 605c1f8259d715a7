"use strict";

// Names come from a file, so they only ever reach the page as text.
const byId = (id) => document.getElementById(id);
const game = JSON.parse(byId("data").textContent);
const lastFrame = game.frames.length - 1;
const BACK = game.cards.length - 1;
const MILLISECONDS_A_MOVE = 900;
const CARDS_IN_A_ROW = { near: 40, other: 12 };

let current = 0;
let timer = null;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

const percent = (share) => `${Math.round(100 * share)}%`;
const isShown = (seat) => ["all", String(seat)].includes(byId("shown").value);
const nearestSeat = () => Number(byId("shown").value) || 0;

function card(id) {
  const made = element("div", "card");
  made.style.backgroundPositionX = `${(100 * id) / BACK}%`;
  made.title = game.cards[id];
  made.setAttribute("role", "img");
  return made;
}

function hand(cards, inRow) {
  const row = (ids) => element("div", "hand", ...ids.map((id) => element("div", "slot", card(id))));
  if (cards.length <= inRow) return row(cards);
  const half = Math.ceil(cards.length / 2);
  return element("div", "hand crowded", row(cards.slice(0, half)), row(cards.slice(half)));
}

function player(frame, seat) {
  const cards = frame.hands[seat].map((id) => (isShown(seat) ? id : BACK));
  const hasRoom = seat === nearestSeat() || game.names.length === 2;
  const made = element(
    "div",
    seat === frame.actor ? "seat acting" : "seat",
    element("p", "plate", `${game.names[seat]} `, element("small", "", frame.notes[seat])),
    hand(cards, hasRoom ? CARDS_IN_A_ROW.near : CARDS_IN_A_ROW.other),
  );
  made.dataset.seat = seat;
  return made;
}

function drawTable(frame) {
  const [side, far] = game.sides;
  const clockwise = game.names.map((_, step) => player(frame, (nearestSeat() + step) % game.names.length));
  for (const [id, count] of [["near", 1], ["left", side], ["far", far], ["right", side]]) {
    byId(id).replaceChildren(...clockwise.splice(0, count));
  }
  const [badge, ring] = game.markers[frame.color];
  const direction = frame.direction === 1 ? "clockwise" : "anticlockwise";
  Object.assign(byId("color"), { src: badge, alt: frame.color });
  Object.assign(byId("ring"), { src: ring, alt: direction, className: direction });
  Object.assign(byId("penalty"), { hidden: !frame.penalty, textContent: `Penalty: ${frame.penalty}` });
  byId("top").replaceChildren(card(frame.top));
  byId("pile").textContent = `${frame.pile} to draw`;
  byId("account").textContent = frame.account;
  byId("status").textContent = frame.status;
}

function drawAdvice(frame) {
  // The legal moves would give a hidden hand away.
  const odds = (isShown(frame.actor) && frame.odds) || [];
  const noAdvice = frame.odds ? "The hand to act is hidden." : "The game is over.";
  byId("win").textContent = odds.length
    ? `Chance that ${game.names[frame.actor]} wins: ${percent(frame.win)}`
    : noAdvice;
  byId("odds").replaceChildren(
    ...odds.map(([name, share]) => {
      const played = name === frame.next?.[1];
      const label = element("span", "", played ? `${name} (played)` : name);
      const row = element("li", played ? "played" : "", label, element("span", "", percent(share)));
      row.style.setProperty("--share", percent(share));
      return row;
    }),
  );
}

function drawChart() {
  const seat = nearestSeat();
  const points = game.frames.flatMap((frame, index) =>
    frame.actor === seat && isShown(seat) ? [`${index / (lastFrame || 1)},${1 - frame.win}`] : [],
  );
  byId("curve").setAttribute("points", points.join(" "));
  byId("caption").textContent = isShown(seat) ? `Chance to win: ${game.names[seat]}` : "";
}

function show(index) {
  const log = byId("log");
  log.children[current].classList.remove("current");
  current = Math.min(Math.max(index, 0), lastFrame);
  const line = log.children[current];
  line.classList.add("current");
  log.scrollTop = line.offsetTop - log.offsetTop - log.clientHeight / 2;
  drawTable(game.frames[current]);
  if (game.network) drawAdvice(game.frames[current]);
  for (const end of ["x1", "x2"]) byId("cursor").setAttribute(end, current / (lastFrame || 1));
  byId("slider").value = current;
  byId("counter").textContent = `Move ${current} of ${lastFrame}`;
  if (current === lastFrame) pause();
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function jump(index) {
  pause();
  show(index);
}

function showHands(which) {
  byId("shown").value = which;
  if (game.network) drawChart();
  show(current);
}

const buttons = {
  first: () => jump(0),
  previous: () => jump(current - 1),
  next: () => jump(current + 1),
  last: () => jump(lastFrame),
  play() {
    if (timer) return pause();
    timer = setInterval(() => show(current + 1), MILLISECONDS_A_MOVE);
    byId("play").textContent = "Pause";
    show(current === lastFrame ? 0 : current);
  },
};
const hideOrShow = () => showHands(byId("shown").value === "all" ? "none" : "all");
const keys = {
  Home: buttons.first,
  ArrowLeft: buttons.previous,
  ArrowRight: buttons.next,
  End: buttons.last,
  " ": buttons.play,
  h: hideOrShow,
  H: hideOrShow,
};

function start() {
  document.title = `UNO replay: ${game.names.join(", ")}`;
  byId("title").textContent = `Rules: ${game.title}`;
  byId("rules").append(...game.rules.map((rule) => element("li", "", rule)));
  byId("shown").append(...game.names.map((name, seat) => new Option(`only ${name}`, seat)));
  byId("back").append(card(BACK));
  byId("network").textContent = `As ${game.network} sees it`;
  for (const id of ["advice", "chart", "caption"]) byId(id).toggleAttribute("hidden", !game.network);
  byId("log").start = 0;
  game.frames.forEach((frame, index) => {
    const passer = game.names[game.frames[index - 1]?.actor];
    const line = element("li", "", frame.account || (passer ? `${passer} passed.` : "The start."));
    line.onclick = () => jump(index);
    byId("log").append(line);
  });

  for (const [id, action] of Object.entries(buttons)) byId(id).onclick = action;
  byId("slider").max = lastFrame;
  byId("slider").oninput = (event) => jump(Number(event.target.value));
  byId("shown").onchange = (event) => showHands(event.target.value);
  document.onkeydown = (event) => {
    if (!(event.key in keys) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
  showHands(game.shown);
}

start();
