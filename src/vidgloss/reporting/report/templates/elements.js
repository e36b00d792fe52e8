// Elements are built one by one and strings become text nodes, so nothing in a sentence is ever read as markup.
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value != null) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const swatch = (system) => html("i", { class: "swatch", style: `color: ${system.colour}` });
const counted = (number) => number.toLocaleString("en");
const seconds = (number) => `${+number.toFixed(1)}\u00a0s`;

