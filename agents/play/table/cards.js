// The cards. Each is one element with an SVG as its background, which is sharp at any size and
// costs little to lay out.

const COLORS = ["red", "green", "blue", "yellow"];
const BACK = "hidden card";
// Where each colour's shape lies on a wild card.
const CORNERS = [[-1, -1], [1, -1], [1, 1], [-1, 1]];
// Each colour has a shape, so that cards can be told apart in grey.
const SHAPES = {
  red: '<path d="M0-.95 .93.66H-.93Z"/>',
  green: '<path d="M-.72-.72H.72V.72H-.72Z"/>',
  blue: '<circle r=".86"/>',
  yellow: '<path d="M0-.98.98 0 0 .98-.98 0Z"/>',
  skip: '<path d="M-.52.52.52-.52M0-.74a.74.74 0 1 0 .001 0Z" fill="none" stroke-width=".27"/>',
  reverse: '<path d="M-.75-.42H.4M.75.42H-.4M.35-.68.78-.42.35-.16ZM-.35.68-.78.42-.35.16Z" stroke-width=".24"/>',
};
// The shades that can be read on white.
const DEEP = { red: "#b0232b", green: "#11733f", blue: "#174fa8", yellow: "#7d5600" };
const GROUNDS = { blank: "#d9d5cc", [BACK]: "#28325a" };

const paint = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

function shape(name, x, y, radius, ink) {
  return `<g transform="translate(${x} ${y}) scale(${radius})" fill="${ink}" stroke="${ink}" stroke-width=".16"
    stroke-linejoin="round" stroke-linecap="round">${SHAPES[name]}</g>`;
}

function suit(color) {
  const made = Object.assign(document.createElement("span"), { className: "suit" });
  made.innerHTML = `<svg viewBox="-1.1 -1.1 2.2 2.2">${shape(color, 0, 0, 1, "currentColor")}</svg>`;
  return made;
}

const isUnderlined = (rank) => rank === "6" || rank === "9";

function face(name, x, y, size, ink) {
  if (name in SHAPES) return shape(name, x, y, 0.46 * size, ink);
  const height = name.length > 1 ? 0.8 * size : size;
  const underline = isUnderlined(name) ? "underline" : "none";
  return `<text x="${x}" y="${y + 0.36 * height}" font-size="${height}" fill="${ink}"
    text-decoration="${underline}">${name}</text>`;
}

// A card is 100 wide and 147 high. It has a full design, and a bold one for when it is small.
function designs(name) {
  const suits = (y, apart, radius, ink) =>
    CORNERS.map(([across, down], index) =>
      shape(COLORS[index], 50 + (radius + 4) * across, y + apart * down, radius, ink ?? paint(COLORS[index])),
    );
  if (name === BACK) return Array(2).fill(suits(73, 17, 12, "#56649e"));
  const [color, rank] = name.split(" ");
  const ink = paint(color === "yellow" || name === "blank" ? "ink" : "paper");
  if (rank) {
    // A triangle's room is near its base.
    const [y, size] = color === "red" ? [isUnderlined(rank) ? 84 : 87, 35] : [80, color === "yellow" ? 40 : 46];
    const corner = face(rank, 21, 21, 27, ink);
    const middle = [shape(color, 50, 80, 35, paint("paper")), face(rank, 50, y, size, DEEP[color])];
    return [
      [corner, `<g transform="rotate(180 50 73.5)">${corner}</g>`, ...middle],
      [face(rank, 50, 50, 78, ink), shape(color, 50, 115, 19, ink)],
    ];
  }
  const letter = { wild: "W", blank: "B" }[name] ?? name;
  const middle = name === "+4" ? [...suits(84, 30, 11), face(name, 50, 84, 50, ink)] : suits(82, 19, 15);
  return [
    [face(letter, 23, 21, 27, ink), ...middle],
    [face(letter, 50, 46, name === "+4" ? 76 : 66, ink), ...suits(108, 14, 12)],
  ];
}

const styledCards = new Set();

function addStyleOf(name) {
  const ground = GROUNDS[name] ?? (paint(name.split(" ")[0]) || paint("ink"));
  const [full, bold] = designs(name).map((parts) =>
    encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 147" text-anchor="middle"
      font-family="Helvetica Neue, Arial, sans-serif" font-weight="700">
      <rect x="2" y="2" width="96" height="143" rx="10" fill="${ground}" stroke="${paint("paper")}" stroke-width="4"/>
      ${parts.join("")}</svg>`),
  );
  const [sheet] = document.styleSheets;
  for (const [within, picture] of [["", full], [".small", bold]]) {
    const rule = `${within} .card[data-card="${name}"] { background-image: url("data:image/svg+xml,${picture}") }`;
    sheet.insertRule(rule, sheet.cssRules.length);
  }
  styledCards.add(name);
}

function card(name, tag = "div") {
  if (!styledCards.has(name)) addStyleOf(name);
  const made = Object.assign(document.createElement(tag), { className: "card", title: name });
  made.dataset.card = name;
  made.setAttribute("aria-label", name);
  if (tag === "div") made.setAttribute("role", "img");
  return made;
}
