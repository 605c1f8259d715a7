// Stepping through a recorded game. A seat's view shows nothing of what is still to come.

const MILLISECONDS_A_MOVE = 1000;
const ROWS_IN_SIGHT = 5;
const COSTLIEST_LISTED = 5;
const HAS_REVIEW = Boolean(DATA.review ?? DATA.reviewAddress);
const CHART = { left: 36, width: 240, top: 6, height: 64 };

let { seat, showsAll, review } = DATA;
let frames = [];
let lines = [];
let current = 0;
let timer = null;
let usesPointer = false;
// After a live game, the page shows the costliest move found so far, until the reader takes over.
let followsReview = Boolean(DATA.reviewAddress);

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const possessive = (each) => (DATA.names[each] === "You" ? "Your" : `${DATA.names[each]}'s`);
const points = (share) => (100 * share).toFixed(1);

const wordsFor = (move, name = move.name) => move.words[name] ?? name;
const isUnfinished = (index) => index === frames.length - 1 && !frames[index].isOver;

// A move is called best, or a mistake, only where the playouts leave no doubt.
function drawCost(line, index) {
  const { cost = 0, isBest, isMistake } = frames[index].move?.review ?? {};
  const lost = points(cost) > 0 ? `−${points(cost)}${isMistake ? "" : "?"}` : "";
  const className = isMistake ? "cost mistake" : "cost";
  Object.assign(line.querySelector(".cost"), { className, textContent: isBest ? "best" : lost });
}

function moveLine(index, text) {
  const open = () => {
    jump(index);
    showPanel(false);
  };
  const number = frames[index - 1]?.endsRound ? "" : frames[index].number;
  const parts = [element("span", "number", number), element("span", "words", text), element("span", "cost")];
  const line = element("li", frames[index].endsRound ? "ends-round" : "", button("line", open, ...parts));
  drawCost(line, index);
  return line;
}

function drawLog() {
  const log = byId("log");
  const length = showsAll ? frames.length : current + 1;
  while (log.children.length > length) log.lastChild.remove();
  for (let index = log.childElementCount; index < length; index++) {
    const ending = isUnfinished(index) ? ` ${frames[index].status}` : "";
    log.append((lines[index] ??= moveLine(index, (logText(frames[index]) || "The start.") + ending)));
  }
  log.querySelector(".current")?.classList.remove("current");
  lines[current].classList.add("current");
  lines[current].scrollIntoView({ block: "nearest" });
}

// The chart is always about one seat. It has a point for each of that seat's choices.
function drawChance() {
  byId("chance").hidden = !DATA.network;
  const estimates = frames.slice(0, current + 1).flatMap((frame, index) => {
    if (frame.isOver) return [[index, DATA.sharesWon[seat]]];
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
  const measure = frames[current].isOver ? "share of the win" : "chance to win";
  byId("win").textContent = `${possessive(seat)} ${measure}: ${chance}`;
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
    const cells = [wordsFor(move, name) + (isPlayed ? " (played)" : "")];
    if (odds.size) cells.push(percent(odds.get(name) ?? 0));
    if (move.review) cells.push(`${points(values[name])}%`);
    const row = element("tr", isPlayed ? "played" : "", ...cells.map((text) => element("td", "", text)));
    row.style.setProperty("--share", percent(odds.get(name) ?? 0));
    return row;
  });
  const headers = ["move", ...(odds.size ? [DATA.network] : []), ...(move?.review ? ["wins"] : [])];
  if (rows.length) rows.unshift(element("tr", "", ...headers.map((text) => element("th", "", text))));
  byId("choice").hidden = !DATA.network && !HAS_REVIEW;
  byId("odds").replaceChildren(...rows);
  byId("remark").textContent = remarkOn(move);
  byId("chooser").textContent = rows.length ? `${possessive(move.seat)} choice on ${topOf(frames[current - 1])}` : "";
  const hasNone = current && !move ? "This move came from a hidden hand, so it has no odds." : "No choice led here.";
  Object.assign(byId("no-odds"), { hidden: rows.length > 0, textContent: hasNone });
}

function remarkOn(move) {
  if (!move?.review) return "";
  const { best, cost, interval, isMistake, isBest } = move.review;
  if (isBest) return "That was the best move.";
  const [least, most] = interval.map(points);
  if (isMistake) return `Better: ${wordsFor(move, best)}, by ${points(cost)} points of the chance to win (${least} to ${most}).`;
  const rival = best === move.name ? "" : ` against ${wordsFor(move, best)}`;
  return `Too close to call${review.shareDone < 1 ? " yet" : ""}${rival}. It cost at most ${most} points.`;
}

function drawVerdict(mistakes, choices) {
  const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const signed = (share) => (share < 0 ? "−" : "+") + points(Math.abs(share));
  const { policy, skill, skillInterval, luck, shareDone } = review;
  const findings = [
    element("b", "", `${DATA.names[DATA.seat]} made ${count(mistakes, "clear mistake")} in ${count(choices, "choice")}.`),
    element("p", "", `Moves, compared with ${policy}'s: ${signed(skill)} (${skillInterval.map(signed).join(" to ")})`),
    element("p", "", luck === null ? "The game didn't reach its end." : `Luck: ${signed(luck)}`),
  ];
  byId("verdict").replaceChildren(...(shareDone < 1 ? [] : findings));
  byId("reviewing").hidden = shareDone === 1;
  byId("found").textContent = `Reviewing… ${count(mistakes, "mistake")} so far.`;
  byId("share-done").value = shareDone;
}

// Lines are kept from one update to the next, so that a press or the focus on one isn't lost.
const costLines = [];

function drawCostliest(indices) {
  const [list, focused] = [byId("mistakes"), document.activeElement];
  for (const [rank, index] of indices.entries()) {
    const { move } = frames[index];
    const line = (costLines[index] ??= moveLine(index, ""));
    const text = `${wordsFor(move)}, instead of ${wordsFor(move, move.review.best)}`;
    line.querySelector(".words").textContent = text;
    drawCost(line, index);
    if (list.children[rank] !== line) list.insertBefore(line, list.children[rank] ?? null);
  }
  while (list.children.length > indices.length) list.lastChild.remove();
  focused.focus({ preventScroll: true });
}

function drawReview() {
  const own = [...frames.keys()].filter((index) => frames[index].move);
  own.forEach((index, count) => (frames[index].move.review = review.moves[count]));
  const reviewOf = (index) => frames[index].move.review;
  const reviewed = own.filter(reviewOf).sort((a, b) => reviewOf(b).cost - reviewOf(a).cost);
  const costliest = reviewed.filter((index, rank) => {
    const { cost, isMistake } = reviewOf(index);
    return isMistake || (rank < COSTLIEST_LISTED && points(cost) > 0);
  });
  drawVerdict(reviewed.filter((index) => reviewOf(index).isMistake).length, reviewed.length);
  drawCostliest(costliest);
  lines.forEach(drawCost);
  if (followsReview) show(costliest[0] ?? frames.length - 1);
  else drawChoice();
}

async function fetchReview() {
  while (review?.shareDone !== 1) {
    const answer = await fetch(DATA.reviewAddress).catch(() => null);
    if (!answer?.ok) return void (byId("found").textContent = "The review was cut off. Reload the page to go on.");
    review = await answer.json();
    drawReview();
  }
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
  byId("slider").value = current;
  byId("counter").textContent = `Move ${frames[current].number}${showsAll ? ` of ${frames[last].number}` : ""}`;
  byId("odds-frame").scrollTop = 0;
  drawChance();
  drawChoice();
  drawLog();
  fitTable();
  if (timer && current === previous + 1) animate(frames[current].events, frames[previous]);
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

// What was clicked gives up the focus, or it would take Space and the arrows for itself.
function listenToInput() {
  for (const kind of ["pointerdown", "keydown"]) {
    document.addEventListener(kind, () => ([usesPointer, followsReview] = [kind === "pointerdown", false]), true);
  }
  const letGo = () => usesPointer && document.activeElement.blur();
  document.addEventListener("click", (event) => event.target.closest("button") && letGo(), true);
  byId("seat").addEventListener("change", letGo);
}

async function start() {
  document.title = `UNO replay: ${DATA.names.join(", ")}`;
  useRules(DATA.rules);
  byId("seat").append(...DATA.names.map((name, each) => new Option(name, each)));
  byId("seat").hidden = byId("hands").hidden = !DATA.views.all;
  if (DATA.back) Object.assign(byId("return"), { href: DATA.back, hidden: false });
  await changeView(seat, showsAll);
  byId("review-tab").hidden = !HAS_REVIEW;
  if (review) drawReview();
  if (DATA.reviewAddress) {
    controls.last();
    showTab("review");
    showPanel(true);
    fetchReview();
  }

  for (const [id, action] of Object.entries(controls)) byId(id).onclick = action;
  byId("slider").oninput = (event) => jump(Number(event.target.value));
  byId("seat").onchange = ({ target: { value } }) => queueChange(() => changeView(Number(value), showsAll));
  listenToInput();
  const { first, previous, next, last, play, hands } = controls;
  listenToKeys(
    { Home: first, ArrowLeft: previous, ArrowRight: next, End: last, " ": play, h: hands },
    "The left and right arrows step, Home and End go to the ends, and Space plays." +
      (DATA.views.all ? " H shows all hands, or returns to the seat's view." : ""),
  );
}

start();
