// Stepping through a recorded game. A seat's view shows nothing of what is still to come.

const MILLISECONDS_A_MOVE = 1000;
const ROWS_IN_SIGHT = 5;
const CHART = { left: 36, width: 240, top: 6, height: 64 };

let { seat, showsAll } = DATA;
let frames = [];
let lines = [];
let current = 0;
let timer = null;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const possessive = (each) => (DATA.names[each] === "You" ? "Your" : `${DATA.names[each]}'s`);
const points = (share) => (100 * share).toFixed(1);

function moveLine(index, text) {
  const review = frames[index].move?.review;
  const cost = review && (points(review.cost) > 0 ? `−${points(review.cost)}` : "best");
  const open = () => {
    jump(index);
    showPanel(false);
  };
  const parts = [element("span", "number", index), element("span", "", text)];
  if (cost) parts.push(element("span", review.isMistake ? "cost mistake" : "cost", cost));
  return element("li", frames[index].endsRound ? "ends-round" : "", button("line", open, ...parts));
}

function drawLog() {
  const log = byId("log");
  const length = showsAll ? frames.length : current + 1;
  while (log.children.length > length) log.lastChild.remove();
  for (let index = log.childElementCount; index < length; index++) {
    log.append((lines[index] ??= moveLine(index, logText(frames[index]) || "The start.")));
  }
  log.querySelector(".current")?.classList.remove("current");
  lines[current].classList.add("current");
  lines[current].scrollIntoView({ block: "nearest" });
}

// The chart is always about one seat. The network estimates at that seat's own decisions.
function drawChance() {
  byId("chance").hidden = !DATA.network;
  const estimates = frames.slice(0, current + 1).flatMap((frame, index) => {
    if (frame.winners.length) return [[index, Number(frame.winners.includes(seat))]];
    return frame.actor === seat && "win" in frame ? [[index, frame.win]] : [];
  });
  const span = Math.max(showsAll ? frames.length - 1 : current, 1);
  const dots = estimates.map(([index, win]) => [
    CHART.left + (CHART.width * index) / span,
    CHART.top + CHART.height * (1 - win),
  ]);
  const [x, y] = dots.at(-1) ?? [-10, -10];
  byId("curve").setAttribute("points", dots.join(" "));
  byId("latest").setAttribute("transform", `translate(${x} ${y})`);
  const chance = estimates.length ? percent(estimates.at(-1)[1]) : "–";
  byId("win").textContent = `${possessive(seat)} chance to win: ${chance}`;
}

const topOf = ({ top, color }) => (!color || top.startsWith(color) ? top : `${top} (${color})`);

// The odds are those of the move that led to the table on show.
function drawChoice() {
  const move = frames[current].move;
  const odds = new Map(move?.odds);
  const values = move?.review?.values ?? {};
  const names = move?.review ? Object.keys(values).sort((a, b) => values[b] - values[a]) : [...odds.keys()];
  // The move that was made stays in sight, however low it ranks.
  const rank = names.indexOf(move?.name);
  if (rank >= ROWS_IN_SIGHT) names.splice(ROWS_IN_SIGHT - 1, 0, ...names.splice(rank, 1));
  const rows = names.map((name) => {
    const isPlayed = name === move.name;
    const cells = [isPlayed ? `${name} (played)` : name];
    if (odds.size) cells.push(percent(odds.get(name) ?? 0));
    if (move.review) cells.push(`${points(values[name])}%`);
    const row = element("tr", isPlayed ? "played" : "", ...cells.map((text) => element("td", "", text)));
    row.style.setProperty("--share", percent(odds.get(name) ?? 0));
    return row;
  });
  const headers = ["move", ...(odds.size ? [DATA.network] : []), ...(move?.review ? ["wins"] : [])];
  if (rows.length) rows.unshift(element("tr", "", ...headers.map((text) => element("th", "", text))));
  byId("choice").hidden = !DATA.network && !DATA.review;
  byId("odds").replaceChildren(...rows);
  byId("odds-frame").scrollTop = 0;
  byId("chooser").textContent = rows.length ? `${possessive(move.seat)} choice on ${topOf(frames[current - 1])}` : "";
  const hasNone = current && !move ? "This move came from a hidden hand, so it has no odds." : "No choice led here.";
  Object.assign(byId("no-odds"), { hidden: rows.length > 0, textContent: hasNone });
}

function remarkOn(move) {
  if (!move?.review) return "";
  const { best, cost, interval, isMistake } = move.review;
  if (best === move.name) return "That was the best move.";
  const range = `${points(interval[0])} to ${points(interval[1])}`;
  return isMistake
    ? `Better: ${best}, by ${points(cost)} points of the chance to win (${range}).`
    : `Too close to call against ${best}.`;
}

function drawReview() {
  const reviewed = [...frames.keys()].filter((index) => frames[index].move?.review);
  const reviewOf = (index) => frames[index].move.review;
  const mistakes = reviewed.filter((index) => reviewOf(index).isMistake);
  mistakes.sort((a, b) => reviewOf(b).cost - reviewOf(a).cost);
  byId("review-tab").hidden = !reviewed.length;
  if (!reviewed.length) return showTab("moves");
  const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const signed = (share) => (share < 0 ? "−" : "+") + points(Math.abs(share));
  const { policy, skill, skillInterval, luck } = DATA.review;
  byId("verdict").replaceChildren(
    element("b", "", `${DATA.names[DATA.seat]} made ${count(mistakes.length, "mistake")} in ${count(reviewed.length, "choice")}.`),
    element("p", "", `Moves, compared with ${policy}'s: ${signed(skill)} (${skillInterval.map(signed).join(" to ")})`),
    element("p", "", luck === null ? "" : `Luck: ${signed(luck)}`),
    element("p", "note", "Figures are percentage points of the chance to win."),
  );
  byId("mistakes").replaceChildren(
    ...mistakes.map((index) => moveLine(index, `${frames[index].move.name}, instead of ${reviewOf(index).best}`)),
  );
}

function showTab(name) {
  for (const [tab, panel] of [["moves", "log"], ["review", "review"]]) {
    byId(`${tab}-tab`).setAttribute("aria-pressed", tab === name);
    byId(panel).hidden = tab !== name;
  }
  lines[current]?.scrollIntoView({ block: "nearest" });
}

function show(index) {
  const last = frames.length - 1;
  const previous = current;
  current = Math.min(Math.max(index, 0), last);
  drawTable(frames[current], DATA.names, seat);
  byId("remark").textContent = remarkOn(frames[current].move);
  byId("slider").value = current;
  byId("counter").textContent = showsAll ? `Move ${current} of ${last}` : `Move ${current}`;
  drawChance();
  drawChoice();
  drawLog();
  fitTable();
  if (timer && current === previous + 1) animate(frames[current].events, frames[previous].top);
  if (current === last) pause();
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

// Views differ in length, so the place in the game is kept by the record's own count of moves.
async function changeView(newSeat, newShowsAll) {
  const place = (frame) => frame.movesMade - (frame.endsRound ? 0.5 : 0);
  const unpacked = await unpack(DATA.views[newShowsAll ? "all" : newSeat]);
  const index = frames.length ? unpacked.findLastIndex((frame) => place(frame) <= place(frames[current])) : 0;
  [seat, showsAll, frames, lines] = [newSeat, newShowsAll, unpacked, []];
  byId("seat").value = seat;
  byId("hands").textContent = showsAll ? "Hide hands" : "Show all hands";
  byId("slider").max = frames.length - 1;
  byId("log").replaceChildren();
  current = index;
  drawReview();
  show(index);
}

// Changes of view take a moment, and wait for each other.
let changes = Promise.resolve();
const queueChange = (change) => (changes = changes.then(change));

const controls = {
  first: () => jump(0),
  previous: () => jump(current - 1),
  next: () => jump(current + 1),
  last: () => jump(frames.length - 1),
  play() {
    if (timer) return pause();
    timer = setInterval(() => show(current + 1), MILLISECONDS_A_MOVE);
    byId("play").textContent = "Pause";
    show(current === frames.length - 1 ? 0 : current);
  },
  hands: () => DATA.views.all && queueChange(() => changeView(seat, !showsAll)),
  "moves-tab": () => showTab("moves"),
  "review-tab": () => showTab("review"),
};

async function start() {
  document.title = `UNO replay: ${DATA.names.join(", ")}`;
  showRules(DATA.title, DATA.rules);
  byId("seat").append(...DATA.names.map((name, each) => new Option(name, each)));
  byId("seat").hidden = byId("hands").hidden = !DATA.views.all;
  if (DATA.back) Object.assign(byId("return"), { href: DATA.back, hidden: false });
  await changeView(seat, showsAll);
  // After a live game, the page opens on the worst mistake.
  if (DATA.back && !byId("review-tab").hidden) {
    (byId("mistakes").querySelector("button")?.onclick ?? controls.last)();
    showTab("review");
    showPanel(true);
  }

  for (const [id, action] of Object.entries(controls)) byId(id).onclick = action;
  byId("slider").oninput = (event) => jump(Number(event.target.value));
  byId("seat").onchange = ({ target: { value } }) => queueChange(() => changeView(Number(value), showsAll));
  const { first, previous, next, last, play, hands } = controls;
  listenToKeys(
    { Home: first, ArrowLeft: previous, ArrowRight: next, End: last, " ": play, h: hands },
    "The left and right arrows step, Home and End go to the ends, and Space plays." +
      (DATA.views.all ? " H shows all hands, or returns to the seat's view." : ""),
  );
}

start();
