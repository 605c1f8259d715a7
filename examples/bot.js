// An UNO bot in JavaScript, for any deck. docs/protocol.md describes the messages.
//
//     uno eval "exec:node examples/bot.js" --against random

const readline = require("node:readline");

const PREFERRED = ["uno", "catch"];
const LAST_RESORTS = ["draw", "pass"];
let colors = [];

// Higher is better: play the colour that we hold most, and save wild cards for later.
function worth(move, hand) {
  if (PREFERRED.includes(move)) return 1000;
  if (LAST_RESORTS.includes(move)) return 0;
  if (move === "challenge") return -1;
  const color = colors.find((name) => move.split(" ").includes(name));
  const held = hand.filter((card) => card.startsWith(color)).length;
  return held + (move.startsWith(color) ? 200 : 1);
}

function choose({ legal_actions: moves, hand }) {
  return moves.reduce((best, move) => (worth(move, hand) > worth(best, hand) ? move : best));
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "start") colors = message.colors;
  // Only "act" is answered. A bot with a memory would clear it at "start", and read "events".
  if (message.type === "act") console.log(choose(message));
});
