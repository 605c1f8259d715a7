// Live play. The server sends frames as soon as they happen, and they are shown here at a human pace.

const LATE_DRAW_MILLISECONDS = 100;
const LETTERS = { draw: "d", pass: "p", uno: "u", challenge: "c", catch: "c" };

let game = null; // the server's `game` message
let frame = null; // the frame on show
let waiting = []; // messages that haven't been shown yet
let timer = null; // runs while a frame is being read
let lateDraw = null;
let isCatchingUp = false;
let isAtRoundEnd = false;
let isLogScrolled = true;
let usesKeyboard = false;
// What has happened since the frame on show.
let turn = {};

const receive = (message) => (handlers[message.type] ?? enqueue)(message);

// These messages act at once. The others wait their turn.
const handlers = {
  beat() {},
  welcome({ link, form }) {
    history.replaceState(null, "", link);
    notify();
    offerSetup(form);
  },
  moved({ link }) {
    hangUp();
    location.replace(link);
  },
  room(message) {
    room = message;
    isCatchingUp = false;
    if (!room.isSeated) {
      [game, frame, waiting] = [null, null, []];
      document.body.classList.remove("in-game");
      openSetup();
    }
    showRoom();
    updateSetup();
    offerLastTable();
    draw();
  },
  game(message) {
    if (game?.number !== message.number) byId("setup").close();
    clearTimeout(timer);
    [game, frame, waiting, timer, isAtRoundEnd] = [message, null, [], null, false];
    document.body.classList.add("in-game");
    useRules(game.rules);
    byId("log").replaceChildren();
    byId("choices").replaceChildren();
    byId("hint").hidden = !game.hasHints;
  },
  log({ entries }) {
    isCatchingUp = true;
    entries.forEach(addToLog);
  },
  refused({ reason }) {
    if (byId("setup").open) return showSetupNotice(reason);
    Object.assign(turn, { remark: reason, played: turn.isConfirmed ? turn.played : null });
    draw();
  },
};

function enqueue(message) {
  waiting.push(message);
  showWaiting();
}

function showWaiting() {
  while (waiting.length && !isAtRoundEnd && !(timer && waiting[0].type === "frame")) {
    const message = waiting.shift();
    if (message.type === "frame") {
      showFrame(message);
      continue;
    }
    if (message.type === "answered") {
      turn.isConfirmed = true;
      if (turn.played === message.action) continue;
      // Another page of this seat made the move.
      Object.assign(turn, { played: message.action, remark: "" });
    }
    if (message.type === "hint") Object.assign(turn, { hinted: message.action, remark: message.text });
    if (message.type === "stopped") Object.assign(turn, { isStopped: true, remark: message.reason });
    draw();
  }
}

function showFrame(message) {
  const previous = frame;
  // The person's own card has been moved already, when they chose it.
  const ownCard = playedChoice()?.card;
  frame = message.frame;
  turn = { delay: (performance.now() - message.arrived) / 1000 };
  const isSilent = !frame.lines.length;
  if (!isSilent) addToLog(frame);
  else if (previous) frame.lines = previous.lines;
  isAtRoundEnd = frame.endsRound && !frame.isOver;
  const pace = Number(byId("pace").value);
  if (!pace && previous && !frame.question && !frame.endsRound) {
    // More frames are likely on their way, and then this one needn't be drawn.
    lateDraw ??= setTimeout(draw, LATE_DRAW_MILLISECONDS);
    return;
  }
  const isPaced = pace && !isCatchingUp;
  const reading = isSilent ? 0.3 : Math.min(0.6 + 0.4 * frame.lines.length, 3);
  if (isPaced && !frame.question && !frame.endsRound) pause(pace * reading);
  draw();
  if (isPaced && previous) animate(frame.events.slice(ownCard ? 1 : 0), { ...previous, top: ownCard ?? previous.top });
}

function pause(milliseconds) {
  timer = setTimeout(() => {
    timer = null;
    if (!waiting.length && !openQuestion()) draw();
    showWaiting();
  }, milliseconds);
}

function addToLog(entry) {
  const log = byId("log");
  log.querySelector(".current")?.classList.remove("current");
  log.append(element("li", entry.endsRound ? "current ends-round" : "current", logText(entry)));
  isLogScrolled = false;
}

const playedChoice = () => frame?.question?.choices.find((choice) => choice.action === turn.played);
const openQuestion = () => (turn.played || turn.isStopped ? null : frame?.question);

// The server says nothing more while another seat has a private offer, so the card is laid here.
function frameAfterOwnMove() {
  const choice = playedChoice();
  const shown = { ...structuredClone(frame), actor: null, status: "Waiting for the others…" };
  if (choice.card) {
    const { cards, backs, notes } = shown.seats[game.seat];
    const played = cards.findIndex((name, index) => name === choice.card && backs[index] === choice.back);
    for (const names of [cards, backs]) names.splice(played, 1);
    const limit = rules.mercy ? `/${rules.mercy}` : "";
    notes[0] = cards.length === 1 && !limit ? "1 card" : `${cards.length}${limit} cards`;
    Object.assign(shown, { top: choice.card, color: choice.color ?? rules.looks[frame.side][choice.card].color });
    shown.lines = [`You played ${choice.action}.`];
  }
  return shown;
}

// The table may wait on a person's jump-in, of which nothing is told. Nobody else is blamed for that.
function frameWhileWaiting() {
  const missing = missingPeople();
  if (timer || waiting.length || frame.question || frame.endsRound || frame.isOver) return frame;
  const absent = missing.filter(({ seat }) => seat === frame.actor);
  if (absent.length) return { ...frame, status: `Waiting for ${listed(absent)}…` };
  const isUnclear = game.hasUnseenWaits && (missing.length || game.agents.includes(frame.actor));
  return isUnclear ? { ...frame, actor: null, status: "Waiting for the others…" } : frame;
}

function draw() {
  clearTimeout(lateDraw);
  lateDraw = null;
  if (!frame) return;
  const question = openQuestion();
  const focused = document.activeElement.dataset.key;
  drawTable(turn.played ? frameAfterOwnMove() : frameWhileWaiting(), game.names, game.seat);
  for (const { seat, isMissing, isLeftOut } of otherPeople()) {
    if (isMissing || isLeftOut) seatElement(seat)?.querySelector("small").append(element("i", "away", " away"));
  }
  byId("table").classList.toggle("asked", Boolean(question));
  byId("remark").textContent = turn.remark || [question?.reason, readiness()].join(" ").trim();
  byId("hint").disabled = !question;
  byId("choices").replaceChildren();
  if (question) offerChoices(question);
  else if (isAtRoundEnd) addButton("Next round", nextRound, "primary");
  else if (frame.isOver || turn.isStopped) offerAnotherGame();
  showTitle();
  fitTable();
  if (!isLogScrolled) byId("log").scrollTop = byId("log").scrollHeight;
  isLogScrolled = true;

  const targets = choiceButtons();
  const isElsewhere = document.activeElement.closest("header :not(#hint, #new-game), footer, dialog[open]");
  if (usesKeyboard && !isElsewhere) {
    const kept = targets.find((each) => each.dataset.key === focused);
    (targets.find((each) => each.matches(".hinted")) ?? kept ?? targets[0])?.focus();
  }
}

const showTitle = () => (document.title = document.hidden && openQuestion() ? "Your move · UNO" : "UNO");

// The second half of a double click would press whatever has taken the button's place.
const once = (action) => (event) => event.detail > 1 || action();

function addButton(label, onclick, className = "") {
  const made = button(className, once(onclick), label);
  byId("choices").append(made);
  return made;
}

// Makes a button stand for some choices. Several that share a wild card still need a colour.
function bind(target, choices) {
  const [{ action, card: name }] = choices;
  target.onclick = once(() => (choices.length > 1 ? pick(name) : play(action, target)));
  target.dataset.key = `${frame.question.name} ${choices.length > 1 ? name : action}`;
  if (choices.length === 1) target.dataset.action = action;
  target.classList.toggle("hinted", choices.some((choice) => choice.action === turn.hinted));
  return target;
}

function offerChoices({ prompt, choices }) {
  byId("status").textContent = turn.picked ? "Name the colour." : prompt;
  for (const held of document.querySelectorAll("#near .card")) {
    const ways = choices.filter((choice) => choice.card === held.title && choice.back === held.dataset.back);
    if (!ways.length) continue;
    const playable = bind(cardOn(frame.side, held.title, held.dataset.back, "button"), ways);
    playable.classList.toggle("picked", held.title === turn.picked);
    if (held.previousSibling?.matches("button") && held.previousSibling.title === held.title) playable.classList.remove("picked", "hinted");
    held.replaceWith(playable);
  }
  for (const choice of choices) {
    if (choice.color && choice.card === turn.picked) {
      const made = bind(addButton(choice.color), [choice]);
      made.prepend(suit(choice.color));
      Object.assign(made.dataset, { paint: choice.color, letter: ART.keys[choice.color] });
    } else if ("seat" in choice) {
      const [plate, hand] = seatElement(choice.seat).children;
      const made = bind(button("plate", null, ...plate.childNodes), [choice]);
      plate.replaceWith(made);
      hand.onclick = made.onclick;
    } else if (choice.label && !turn.picked) {
      const made = addButton(choice.label, null, choices.length === 1 || choice.action === "uno" ? "primary" : "");
      bind(made, [choice]).dataset.letter = LETTERS[choice.action];
    }
    if (choice.action === "draw") {
      const pile = Object.assign(cardOn(frame.side, null, frame.pileBack, "button"), { title: choice.label, tabIndex: -1 });
      pile.setAttribute("aria-label", `Draw pile. ${pile.dataset.about ?? ""}`);
      pile.onclick = once(() => play("draw"));
      byId("back").replaceChildren(pile);
    }
  }
}

// Picking the same wild card again puts it back.
function pick(name) {
  turn.picked = name === turn.picked ? undefined : name;
  document.activeElement.blur();
  draw();
  if (usesKeyboard && turn.picked) byId("choices").querySelector(turn.hinted?.startsWith(name) ? ".hinted" : "button").focus();
}

function play(action, pressed) {
  const question = openQuestion();
  if (!question || socket.readyState !== WebSocket.OPEN) return;
  send({ type: "move", question: question.name, action, delay: turn.delay });
  const from = (document.querySelector("#near .picked") ?? pressed)?.getBoundingClientRect();
  Object.assign(turn, { played: action, picked: undefined, remark: "" });
  draw();
  const name = playedChoice().card;
  if (name && from && Number(byId("pace").value)) {
    // The answer is shown once the card has landed.
    pause(FLIGHT_MILLISECONDS);
    lay(frame.side, name, from, frame.top, 0);
  }
}

function nextRound() {
  send({ type: "next round" });
  isAtRoundEnd = false;
  draw();
  showWaiting();
}

function offerAnotherGame() {
  if (room && me().isReady) addButton("Not yet", () => send({ type: "unready" }));
  else addButton("Play again", playAgain, "primary");
  if (frame.isOver) {
    const review = addButton(game.hasReview ? "Review" : "Replay", () => {
      review.textContent = "One moment…";
      location.assign(`${seatPath()}/replay/${game.number}`);
    });
  }
  if (DATA.isOpen) addButton("Next person", handOver);
}

const choiceButtons = () => [...document.querySelectorAll("#near button"), ...document.querySelectorAll("#others button, #choices button")];

function moveFocus(step) {
  const targets = choiceButtons();
  const index = targets.indexOf(document.activeElement);
  targets.at(index < 0 ? Math.min(step, 0) : (index + step) % targets.length)?.focus();
}

function askForHint() {
  if (!game?.hasHints || !openQuestion() || turn.hinted) return;
  send({ type: "hint", question: frame.question.name });
  byId("remark").textContent = "Thinking…";
}

function start() {
  const press = (letter) => (event) => event.repeat || byId("choices").querySelector(`[data-letter=${letter}]`)?.click();
  const letters = [...Object.values(LETTERS), ...Object.values(ART.keys)];
  listenToKeys(
    {
      ArrowLeft: () => moveFocus(-1),
      ArrowRight: () => moveFocus(1),
      Escape: () => openQuestion() && turn.picked && pick(turn.picked),
      h: askForHint,
      ...Object.fromEntries(letters.map((letter) => [letter, press(letter)])),
    },
    "The left and right arrows choose a move, and Enter or Space makes it. D draws, P passes, " +
      "C challenges or catches, U calls UNO and H asks for a hint. R, G, B and Y name a colour, " +
      "or P, T, O and U (purple) on Flip's dark side, and Escape puts a wild card back.",
  );
  document.addEventListener("keydown", (event) => {
    usesKeyboard = true;
    // A key that is held down must not answer the next question too.
    if (event.repeat && event.key === "Enter") event.preventDefault();
  }, true);
  document.addEventListener("pointerdown", () => (usesKeyboard = false), true);
  document.addEventListener("visibilitychange", showTitle);
  byId("hint").onclick = askForHint;
  byId("new-game").onclick = openSetup;
  byId("pace").value = remembered("pace") ?? byId("pace").value;
  byId("pace").onchange = ({ target }) => {
    remembered("pace", target.value);
    if (!usesKeyboard) target.blur();
  };
  listenToSetup();
  connect();
  setInterval(beat, 1000 * DATA.beatSeconds);
}

start();
