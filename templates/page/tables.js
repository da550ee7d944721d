// Tables that sort, keep their heads in sight, and fit on paper.

/** In pixels. A cell of more letters than `widestColumn` wraps. */
const [paperWidth, paperLetter, widestColumn] = [680, 6.5, 24];

/** A cell's number, before any interval or question mark. A fraction is divided out. @param {string} text */
function numberIn(text) {
  const [, top, bottom] = /^([-+]?[\d.]+)(?:\/(\d+))?(?:[ ?]|$)/.exec(text) ?? [];
  return Number(top) / Number(bottom ?? 1);
}

/** @param {HTMLTableElement} table @param {number} column @param {number} sign */
function sortTable(table, column, sign) {
  const heads = all("thead th", table);
  if (!heads[column]) return;
  const rows = [...table.tBodies[0].rows].map(row => {
    const text = row.cells[column].textContent ?? "";
    return { row, text, number: numberIn(text) };
  });
  rows.sort(
    (a, b) =>
      Number(Number.isNaN(a.number)) - Number(Number.isNaN(b.number)) ||
      sign * (a.number - b.number || a.text.localeCompare(b.text, undefined, { numeric: true })),
  );
  for (const head of heads) head.removeAttribute("aria-sort");
  heads[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  table.tBodies[0].append(...rows.map(({ row }) => row));
}

function enableSorting() {
  for (const table of /** @type {HTMLTableElement[]} */ (all("table:has(thead)"))) {
    const name = nameOf(table);
    all("thead th", table).forEach((head, column) => {
      head.tabIndex = 0;
      head.onclick = () => {
        const sign = head.getAttribute("aria-sort") === "ascending" ? -1 : 1;
        remember(name, `${column} ${sign}`);
        sortTable(table, column, sign);
      };
      head.onkeydown = event => {
        if (event.key !== "Enter" && event.key !== " ") return;
        event.preventDefault();
        head.click();
      };
    });
    const [column, sign] = (memory[name] ?? "").split(" ").map(Number);
    if (sign) sortTable(table, column, sign);
  }
}

/** A table that is too wide scrolls in a box of its own. Any other keeps its heads at the top of the window. */
function fitTables() {
  const bar = document.getElementById("pickers");
  const covered = bar && getComputedStyle(bar).position === "sticky" ? bar.offsetHeight : 0;
  document.documentElement.style.setProperty("--bar", `${covered}px`);
  for (const table of all("figure > table")) {
    const box = /** @type {HTMLElement} */ (table.parentElement);
    box.classList.toggle("fits", table.offsetWidth <= box.clientWidth);
    // Each column that names a row stays in sight, as far as there is room.
    let left = 0;
    for (const [nth, cell] of all("tbody tr:not([hidden]) th", table).entries()) {
      const column = /** @type {HTMLTableCellElement} */ (cell).cellIndex;
      if (column < nth || left + cell.offsetWidth > 0.6 * box.clientWidth) break;
      for (const own of all(`tr > :nth-child(${column + 1})`, table)) own.style.left = `${left}px`;
      left += cell.offsetWidth;
    }
  }
}

function dropPaperTables() {
  for (const part of all("table.on-paper")) part.remove();
}

/** A table that is too wide for the page is printed as several, each with the names of its rows. */
function splitForPaper() {
  dropPaperTables();
  for (const table of /** @type {HTMLTableElement[]} */ (all("figure > table:has(thead)"))) {
    const names = table.tBodies[0].rows[0]?.querySelectorAll("th").length ?? 0;
    const widthOf = (/** @type {number} */ column) =>
      paperLetter *
      Math.min(widestColumn, Math.max(...[...table.rows].map(row => row.cells[column].textContent?.length ?? 0)) + 2);
    const columns = [...table.rows[0].cells].filter(cell => !cell.hidden).map(cell => cell.cellIndex);
    const room = paperWidth - columns.filter(it => it < names).reduce((sum, it) => sum + widthOf(it), 0);
    /** @type {number[][]} */
    const groups = [];
    let used = Number.POSITIVE_INFINITY;
    for (const column of columns.filter(it => it >= names)) {
      used += widthOf(column);
      if (used > room) [used, groups[groups.length]] = [widthOf(column), []];
      groups.at(-1)?.push(column);
    }
    const piece = (/** @type {number[]} */ group) => {
      const copy = /** @type {HTMLTableElement} */ (table.cloneNode(true));
      for (const row of copy.rows)
        for (const cell of row.cells) cell.hidden ||= cell.cellIndex >= names && !group.includes(cell.cellIndex);
      copy.className = "on-paper";
      return copy;
    };
    if (groups.length > 1) table.after(...groups.map(piece));
  }
}
