// The page's line to the server, which is opened again whenever it is lost.

const RETRY_MILLISECONDS = 1000;
const BEATS_OF_PATIENCE = 2;
// The server closes a connection with a code from here on when trying again wouldn't help.
const FIRST_FINAL_CODE = 4000;
const REPLACED = 4001;

let socket;
let unansweredBeats = 0;

const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message));
const seatPath = () => location.pathname.replace(/\/$/, "");

function notify(...parts) {
  byId("notice").replaceChildren(...parts);
  byId("notice").hidden = !parts.length;
}

function connect() {
  unansweredBeats = 0;
  socket = new WebSocket(`${location.origin.replace("http", "ws")}${seatPath()}/socket${location.search}`);
  socket.onmessage = (event) => {
    unansweredBeats = 0;
    receive({ ...JSON.parse(event.data), arrived: performance.now() });
  };
  socket.onclose = ({ code, reason }) => {
    hangUp();
    if (code < FIRST_FINAL_CODE) {
      notify("The connection is lost. Trying again…");
      showSetupNotice(byId("notice").textContent);
      return setTimeout(connect, RETRY_MILLISECONDS);
    }
    byId("setup").close();
    const offersNewTable = DATA.isOpen && !DATA.needsKey && code !== REPLACED;
    notify(
      code === REPLACED ? "This seat is open in too many other pages. Reload to play here." : reason || "This table is closed.",
      ...(offersNewTable ? [" ", Object.assign(element("a", "", "Open a new table."), { href: "/" })] : []),
    );
  };
}

const hangUp = () => Object.assign(socket, { onmessage: null, onclose: null }).close();

// A connection can die without closing, as when a phone changes networks.
function beat() {
  if (!socket.onclose) return;
  if (unansweredBeats++ < BEATS_OF_PATIENCE) send({ type: "beat" });
  else socket.onclose({ code: 0 });
}
