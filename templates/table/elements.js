// Whatever is given as a string becomes text, and never markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {object} properties @param {(Node | string)[]} children
 */
function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** The dimensions and labels of the cell that a part of a chart stands for. @param {Element} part */
function labelsAround(part) {
  /** @type {Map<string, string>} */
  const labels = new Map();
  for (let at = part.closest("g[data-at]"); at; at = at.parentElement?.closest("g[data-at]") ?? null) {
    for (const [dimension, label] of JSON.parse(at.getAttribute("data-at") ?? "[]").reverse())
      labels.set(dimension, label);
  }
  return [...labels].reverse();
}
