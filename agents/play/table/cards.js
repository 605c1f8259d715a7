// The cards, as SVG, so that they stay sharp and legible at any size.

const COLORS = ["red", "green", "blue", "yellow"];
const BACK = "hidden card";
// Where each colour's shape lies on a wild card.
const CORNERS = [[-1, -1], [1, -1], [1, 1], [-1, 1]];

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function shape(name, x, y, radius, ink = "") {
  return svg("use", { href: `#shape-${name}`, class: ink, transform: `translate(${x} ${y}) scale(${radius})` });
}

const suit = (color) => svg("svg", { viewBox: "-1.1 -1.1 2.2 2.2", class: "suit" }, shape(color, 0, 0, 1));

function face(name, x, y, size, ink = "") {
  if (name === "skip" || name === "reverse") return shape(name, x, y, 0.46 * size, ink);
  const height = name.length > 1 ? 0.8 * size : size;
  const text = svg("text", { x, y: y + 0.36 * height, "font-size": height, class: ink }, name);
  if (name === "6" || name === "9") text.classList.add("underlined");
  return text;
}

// A card is 100 wide and 147 high. It has a full design, and a bold one for when it is small.
function designs(name) {
  if (name === BACK) {
    return [CORNERS.map(([across, down], index) => shape(COLORS[index], 50 + 17 * across, 73 + 17 * down, 12)), []];
  }
  const [color, rank] = name.split(" ");
  if (rank) {
    // A triangle's room is near its base.
    const [y, size] = color === "red" ? [87, 35] : [80, color === "yellow" ? 40 : 46];
    const corner = () => face(rank, 21, 21, 27);
    return [
      [
        corner(),
        svg("g", { transform: "rotate(180 50 73.5)" }, corner()),
        shape(color, 50, 80, 35, "paper"),
        face(rank, 50, y, size, "deep"),
      ],
      [face(rank, 50, 50, 78), shape(color, 50, 115, 19)],
    ];
  }
  const letter = { wild: "W", blank: "B" }[name] ?? name;
  const suits = (y, apart, radius) =>
    CORNERS.map(([across, down], index) =>
      shape(COLORS[index], 50 + (radius + 4) * across, y + apart * down, radius, COLORS[index]),
    );
  return [
    [face(letter, 23, 21, 27), ...(name === "+4" ? [...suits(84, 30, 11), face(name, 50, 84, 50)] : suits(82, 19, 15))],
    [face(letter, 50, 46, name === "+4" ? 76 : 66), ...suits(108, 14, 12)],
  ];
}

const drawnCards = new Map();

function cardPicture(name) {
  if (!drawnCards.has(name)) {
    const [full, bold] = designs(name);
    const picture = svg(
      "svg",
      { viewBox: "0 0 100 147", "aria-hidden": "true" },
      svg("rect", { x: 2, y: 2, width: 96, height: 143, rx: 10 }),
      svg("g", { class: bold.length ? "full" : "" }, ...full),
      svg("g", { class: "bold" }, ...bold),
    );
    drawnCards.set(name, picture);
  }
  return drawnCards.get(name).cloneNode(true);
}

function card(name, tag = "div") {
  const made = Object.assign(document.createElement(tag), { className: "card", title: name });
  made.dataset.paint = name === BACK ? "back" : name.split(" ")[0];
  made.setAttribute("aria-label", name);
  if (tag === "div") made.setAttribute("role", "img");
  made.append(cardPicture(name));
  return made;
}
