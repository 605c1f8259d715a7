// The cards, drawn from the looks that `page.py` describes. Each is one element with an SVG as its
// background, which is sharp at any size and costs little to lay out.

const ART = JSON.parse(document.getElementById("art").textContent);

// The text of a mark may be a user's, so it is escaped.
function drawMark([shape, x, y, size, ink, isTurned]) {
  const turn = isTurned ? "rotate(180 50 73.5)" : "";
  if (Object.hasOwn(ART.glyphs, shape)) {
    return `<g transform="${turn} translate(${x} ${y}) scale(${size})" fill="${ink}" stroke="${ink}"
      stroke-linejoin="round" stroke-linecap="round">${ART.glyphs[shape]}</g>`;
  }
  const text = shape.replace(/[<&]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  return `<text transform="${turn}" x="${x}" y="${y + 0.36 * size}" font-size="${size}" fill="${ink}">${text}</text>`;
}

function suit(color) {
  const made = Object.assign(document.createElement("span"), { className: "suit" });
  made.innerHTML = `<svg viewBox="-1.2 -1.2 2.4 2.4">${drawMark([color, 0, 0, 1, "currentColor"])}</svg>`;
  return made;
}

// A card is 100 wide and 147 high.
function drawFrame({ ground, border, edge }, top) {
  const box = (inset, radius, fill) =>
    `<rect x="${inset}" y="${top + inset}" width="${100 - 2 * inset}" height="${147 - top - 2 * inset}" rx="${radius}" fill="${fill}"/>`;
  return box(0, 12, edge ?? border) + box(1.5, 10.5, border) + box(edge ? 6 : 4, 8, ground);
}

function drawCard(look, design, back) {
  // The bold design fills the card, so it makes room for the strip.
  const room = back && design === "bold" ? "translate(11 2) scale(.78)" : "";
  const strip = back ? drawFrame(back, ART.stripTop) + back.strip.map(drawMark).join("") : "";
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 147" text-anchor="middle"
    font-family="Helvetica Neue, Arial, sans-serif" font-weight="700">
    ${drawFrame(look, 0)}<g transform="${room}">${look[design].map(drawMark).join("")}</g>${strip}</svg>`;
}

const styledCards = new Set();

// A class that paints the card: with the full design, or with the bold one when it is small.
function styleOf(look, back) {
  const name = `look-${look.id}-${back?.id ?? ""}`;
  const [sheet] = document.styleSheets;
  for (const [within, design] of styledCards.has(name) ? [] : [["", "full"], [".small", "bold"]]) {
    const picture = encodeURIComponent(drawCard(look, design, back));
    sheet.insertRule(`${within} .card.${name} { background-image: url("data:image/svg+xml,${picture}") }`, sheet.cssRules.length);
  }
  styledCards.add(name);
  return name;
}

// `face` and `back` are looks, if they can be seen. Only a card of Flip has a back of its own.
function card(face, back, tag = "div") {
  const style = face ? styleOf(face, back) : styleOf(back ?? ART.back);
  const name = (face ?? ART.back).name;
  const made = Object.assign(document.createElement(tag), { className: `card ${style}`, title: name });
  const told = ({ name, words }) => (words ? `${name}: ${words}` : `${name}.`);
  if (face?.words || back) made.dataset.about = [face && told(face), back && `On the back, ${told(back)}`].join(" ").trim();
  if (back) made.dataset.back = back.name;
  made.setAttribute("aria-label", made.dataset.about ?? name);
  if (tag === "div") made.setAttribute("role", "img");
  return made;
}
