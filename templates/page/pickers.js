// Pickers keep one label of a dimension in every table, chart and finding. The choices are in the address, so that they can be sent on.

/** @param {Element} element @returns {string[][]} */
const labelsOf = element => JSON.parse(element.getAttribute("data-at") ?? "[]");

/** @param {HTMLElement} row @returns {string[][]} */
function labelsOfRow(row) {
  const heads = all("thead th", row.closest("table") ?? row);
  return all("th", row).map((cell, column) => [heads[column]?.textContent ?? "", cell.textContent ?? ""]);
}

const pickers = () => /** @type {HTMLSelectElement[]} */ (all("#pickers select"));

/** Closes the gaps that hidden panels leave. @param {SVGSVGElement} chart */
function stackPanels(chart) {
  const panels = /** @type {SVGGElement[]} */ (all("g.panel", chart));
  const view = chart.viewBox.baseVal;
  if (panels.length < 2) return;
  chart.dataset.height ??= String(view.height);
  let freed = 0;
  for (const panel of panels) {
    panel.style.translate = `0 ${-freed}px`;
    if (panel.classList.contains("unpicked")) freed += Number(panel.dataset.height);
  }
  for (const caption of all("g.caption", chart)) caption.style.translate = `0 ${-freed}px`;
  view.height = Math.max(1, Number(chart.dataset.height) - freed);
  chart.setAttribute("height", String(view.height));
}

function pick() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const chosen = new Map();
  for (const picker of pickers().filter(picker => !picker.disabled)) {
    picker.value = wanted.get(picker.name) ?? "";
    if (picker.selectedIndex > 0) chosen.set(picker.name, picker.value);
    else picker.selectedIndex = 0;
  }
  /** @param {string[][]} labels */
  const fits = labels => labels.every(([dimension, label]) => (chosen.get(dimension) ?? label) === label);
  for (const part of all("g[data-at], li[data-at]")) part.classList.toggle("unpicked", !fits(labelsOf(part)));
  for (const table of /** @type {HTMLTableElement[]} */ (all("table:has(thead)"))) {
    const kept = all("thead th", table).map(head => fits(labelsOf(head)));
    for (const row of table.rows) for (const cell of row.cells) cell.hidden = !kept[cell.cellIndex];
    for (const row of table.tBodies[0].rows) row.hidden = !fits(labelsOfRow(row));
  }
  /** @type {SVGSVGElement[]} */ (all("svg:has(g.panel)")).forEach(stackPanels);
  for (const sign of all(".none-picked")) {
    const things = all("tbody td, [data-tip], li", sign.parentElement ?? sign);
    sign.hidden = !things.length || things.some(thing => !thing.closest("[hidden], .unpicked"));
  }
  fitTables();
}

function enablePickers() {
  const labels = [...all("[data-at]").flatMap(labelsOf), ...all("tbody tr:first-child").flatMap(labelsOfRow)];
  const inUse = new Set(labels.map(([dimension]) => dimension));
  for (const picker of pickers()) {
    picker.disabled = !inUse.delete(picker.name);
    picker.parentElement?.toggleAttribute("hidden", picker.disabled);
    picker.onchange = () => {
      const chosen = pickers().filter(other => other.selectedIndex > 0);
      const choices = new URLSearchParams(chosen.map(other => [other.name, other.value]));
      // In a notebook's frame, a bare `#` would be read against the notebook's own address.
      history.replaceState(null, "", `${location.href.split("#")[0]}#${choices}`);
      pick();
    };
  }
  for (const bar of all("#pickers")) bar.hidden = pickers().every(picker => picker.disabled);
  pick();
}
