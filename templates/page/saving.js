// Tables are copied or saved as numbers, and charts as pictures.

/** A spreadsheet would run a text that starts as a formula does. @param {string} text */
const asText = text => (/^\s*[=+\-@]/.test(text) && Number.isNaN(Number(text)) ? `'${text}` : text);

/** What a table shows, with an estimate's interval in two more columns. @param {HTMLTableElement} table */
function cellsOf(table) {
  const shown = [...table.rows].filter(row => !row.hidden);
  const [heads, ...rows] = shown.map(row =>
    [...row.cells].filter(cell => !cell.hidden).map(cell => cell.textContent ?? ""),
  );
  const estimate = (/** @type {string} */ text) => /^([-+\d.e]+) \(([-+\d.e]+), ([-+\d.e]+)\)$/.exec(text)?.slice(1);
  const hasIntervals = heads.map((_, column) => rows.some(row => estimate(row[column])));
  const plain = (/** @type {string} */ text) => (text === "–" ? "" : asText(text));
  /** @param {string} text @param {number} column */
  const spread = (text, column) => estimate(text) ?? [plain(text), ...(hasIntervals[column] ? ["", ""] : [])];
  const ends = (/** @type {number} */ column) => (hasIntervals[column] ? ["", " low", " high"] : [""]);
  return [
    heads.flatMap((head, column) => ends(column).map(end => asText(head + end))),
    ...rows.map(row => row.flatMap(spread)),
  ];
}

/** @param {string[][]} rows @param {string} separator */
function delimited(rows, separator) {
  const quoted = (/** @type {string} */ text) => (/[",;\t\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  return rows.map(row => `${row.map(quoted).join(separator)}\r\n`).join("");
}

/** @param {string} download @param {Blob} blob */
function offerFile(download, blob) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download }).click();
  URL.revokeObjectURL(href);
}

/** With only the labels that are picked. @param {SVGSVGElement} chart */
function svgOf(chart) {
  const copy = /** @type {SVGSVGElement} */ (chart.cloneNode(true));
  for (const part of all(".unpicked", copy)) part.remove();
  return new XMLSerializer().serializeToString(copy);
}

/** @param {SVGSVGElement} chart @returns {Promise<Blob | null>} */
async function pngOf(chart) {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(svgOf(chart))}` });
  await image.decode();
  const canvas = make("canvas", { width: 2 * image.naturalWidth, height: 2 * image.naturalHeight });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise(resolve => canvas.toBlob(resolve));
}

function enableSaving() {
  for (const old of all(".saving")) old.remove();
  for (const figure of all("main figure")) {
    const name = figure.closest("section")?.id.replace(/^figure-/, "") || "figure";
    const [table, chart] = [figure.querySelector("table"), figure.querySelector("svg")];
    /** @type {Record<string, () => unknown>} */
    const actions = {};
    if (table) {
      actions[document.body.dataset.copy ?? "Copy"] = () =>
        navigator.clipboard.writeText(delimited(cellsOf(table), "\t"));
      // Excel reads UTF-8 only after a byte order mark.
      actions.CSV = () => offerFile(`${name}.csv`, new Blob([`\ufeff${delimited(cellsOf(table), ",")}`]));
    } else if (chart) {
      actions.SVG = () => offerFile(`${name}.svg`, new Blob([svgOf(chart)]));
      actions.PNG = () => pngOf(chart).then(blob => blob && offerFile(`${name}.png`, blob));
    }
    const buttons = Object.entries(actions).map(([label, onclick]) => make("button", { onclick }, label));
    figure.after(make("p", { className: "saving" }, ...buttons));
  }
}
