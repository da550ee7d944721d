const all = (selector, root = document) => [...root.querySelectorAll(selector)];

const theme = document.getElementById("theme");
theme.hidden = false;
theme.onclick = () => {
  const now = document.documentElement.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  document.documentElement.dataset.theme = now === "dark" ? "light" : "dark";
};

for (const head of all("thead th")) {
  const sort = () => {
    const body = head.closest("table").tBodies[0], sign = head.ariaSort === "ascending" ? -1 : 1;
    const text = row => row.cells[head.cellIndex].textContent;
    const number = row => (/^[-+]?[\d.]+( |$)/.test(text(row)) ? parseFloat(text(row)) : NaN);
    const order = (a, b) => isNaN(number(a)) - isNaN(number(b))
      || sign * (number(a) - number(b) || text(a).localeCompare(text(b), undefined, { numeric: true }));
    all("th", head.parentNode).forEach(other => (other.ariaSort = null));
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    body.append(...[...body.rows].sort(order));
  };
  head.tabIndex = 0;
  head.onclick = sort;
  head.onkeydown = event => event.key === "Enter" && sort();
}

// The choices are kept in the address, so that they survive a reload and can be sent on.
const pickers = all("#pickers select"), chosen = new URLSearchParams(location.hash.slice(1));
const labelsOf = element => JSON.parse(element.dataset.at ?? "[]");
const fits = labels => labels.every(([dimension, label]) => (chosen.get(dimension) ?? label) === label);
const rowLabels = row => all("th", row).map(cell => [row.closest("table").tHead.rows[0].cells[cell.cellIndex].textContent, cell.textContent]);

function pick() {
  for (const table of all("table")) {
    const kept = all("thead th", table).map(head => fits(labelsOf(head)));
    for (const row of table.rows) [...row.cells].forEach((cell, column) => (cell.hidden = !kept[column]));
    for (const row of table.tBodies[0].rows) row.hidden = !fits(rowLabels(row));
  }
  for (const svg of all("svg:has(g[data-at])")) {
    const box = svg.viewBox.baseVal;
    let top = (svg.firstTop ??= all("g[data-at]", svg).map(panel => panel.getBBox().y + panel.transform.baseVal[0].matrix.f)[0]);
    for (const panel of all("g[data-at]", svg)) {
      panel.style.display = fits(labelsOf(panel)) ? "" : "none";
      if (panel.style.display) continue;
      panel.setAttribute("transform", `translate(0 ${top - panel.getBBox().y})`);
      top += panel.getBBox().height + 24;
    }
    svg.setAttribute("height", (box.height = top - box.y));
  }
}

const inUse = new Set([...all("[data-at]").flatMap(labelsOf), ...all("tbody tr:first-child").flatMap(rowLabels)].map(([dimension]) => dimension));
for (const picker of pickers) {
  picker.parentNode.hidden = picker.disabled = !inUse.delete(picker.name);
  if (picker.disabled) continue;
  picker.value = chosen.get(picker.name) ?? "";
  if (picker.selectedIndex < 0) chosen.delete(picker.name), (picker.value = "");
  picker.onchange = () => {
    picker.selectedIndex ? chosen.set(picker.name, picker.value) : chosen.delete(picker.name);
    history.replaceState(null, "", "#" + chosen);
    pick();
  };
}
all("#pickers").forEach(bar => (bar.hidden = pickers.every(picker => picker.disabled)));
if (chosen.size) pick();
