// Tables that sort, keep their heads in sight, and fit on paper.

const paperWidth = 680;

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
    table.style.setProperty("--fit", String(Math.min(1, paperWidth / table.offsetWidth)));
  }
}
