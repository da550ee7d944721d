// What has moved since the last whole run of the saved files.

const mostListed = 8;

/** @typedef {object} Snapshot @property {Record<string, string>} values @property {Record<string, string>} findings */

/** Each cell of a table and each mark of a chart, with its dimensions, and a name that the next report will give it too. */
function readings() {
  const cells = [.../** @type {NodeListOf<HTMLTableCellElement>} */ (document.querySelectorAll("tbody td"))].map(
    cell => {
      const heads = cell.closest("table")?.tHead?.rows[0].cells ?? [];
      const names = [...(cell.parentElement?.querySelectorAll("th") ?? [])];
      const labels = names.map((name, column) => [heads[column]?.textContent ?? "", name.textContent ?? ""]);
      /** @type {string[][]} */
      const spread = JSON.parse(heads[cell.cellIndex]?.getAttribute("data-at") ?? "[]");
      const column = spread.length ? "" : (heads[cell.cellIndex]?.textContent ?? "");
      return { element: cell, labels: [...labels, ...spread], column, text: cell.textContent ?? "" };
    },
  );
  const marks = [...document.querySelectorAll("[data-tip]")].map(mark => {
    const [, own = "", text = ""] = /^(.*): (.*)$/.exec(mark.getAttribute("data-tip") ?? "") ?? [];
    const labels = labelsAround(mark);
    return { element: mark, labels, column: labels.length ? "" : own, text };
  });
  return [...cells, ...marks].map(({ element, labels, column, text }) => {
    const parts = labels.map(([dimension, label]) => `${dimension} = ${label}`);
    const label = [...parts, column].filter(Boolean).join(", ");
    return { element, text, label, cell: parts.sort().join(), key: `${element.closest("section")?.id} ${label}` };
  });
}

/** @typedef {{ element: Element, cell: string, text: string, old: string }} Change */

/** From the largest, and without a chart's marks that a table has too. @template {Change} T @param {T[]} changes */
function distinct(changes) {
  const number = (/** @type {string} */ text) => Number.parseFloat(text);
  const isNear = (/** @type {string} */ one, /** @type {string} */ other) =>
    Math.abs(number(one) - number(other)) <= 0.01 * Math.abs(number(one)) + 0.005;
  const inTables = changes.filter(({ element }) => element.tagName === "TD");
  const isTwin = (/** @type {Change} */ mark) =>
    mark.element.tagName !== "TD" &&
    inTables.some(it => it.cell === mark.cell && isNear(it.text, mark.text) && isNear(it.old, mark.old));
  const size = (/** @type {Change} */ { text, old }) => Math.abs(number(text) - number(old)) || 0;
  return changes.filter(change => !isTwin(change)).sort((one, other) => size(other) - size(one));
}

/** Without its tag and its button. @param {Element} finding */
const sentenceOf = finding =>
  [...finding.childNodes]
    .filter(part => !(part instanceof Element && part.matches(".tag, button")))
    .map(part => part.textContent)
    .join("")
    .trim();

/** @returns {Snapshot} */
function snapshot() {
  const findings = [...document.querySelectorAll("#findings li[data-key]")];
  return {
    values: Object.fromEntries(readings().map(({ key, text }) => [key, text])),
    findings: Object.fromEntries(findings.map(finding => [finding.getAttribute("data-key"), sentenceOf(finding)])),
  };
}

/** Whether two figures differ by more than their intervals allow. With no intervals, it cannot be told. @param {string[]} texts */
function isBeyondNoise(texts) {
  const [before, after] = texts.map(text => /^([-+\d.]+) \(([-+\d.]+), ([-+\d.]+)\)$/.exec(text)?.slice(1).map(Number));
  if (!before || !after) return state.is_simulated ? undefined : true;
  const [lower, higher] = before[0] < after[0] ? [before, after] : [after, before];
  return higher[0] - lower[0] > Math.hypot(lower[2] - lower[0], higher[0] - higher[1]);
}

/** @param {Snapshot} before @returns {string[]} */
function markChanges(before) {
  const changed = readings().filter(({ key, text }) => (before.values[key] ?? text) !== text);
  const judged = changed.map(reading => ({
    ...reading,
    old: before.values[reading.key],
    moved: isBeyondNoise([before.values[reading.key], reading.text]),
  }));
  const [moved, unsure] = [true, undefined].map(verdict => distinct(judged.filter(({ moved }) => moved === verdict)));
  for (const { element, old, moved } of judged.filter(({ moved }) => moved !== false)) {
    element.classList.add(moved ? "moved" : "changed");
    element.setAttribute("data-was", say("was", old));
  }
  const now = snapshot().findings;
  const came = Object.keys(now).filter(key => !(key in before.findings));
  for (const finding of document.querySelectorAll("#findings li")) {
    finding.classList.toggle("came", came.includes(finding.getAttribute("data-key") ?? ""));
  }
  const went = Object.keys(before.findings).filter(key => !(key in now));
  const lines = [
    ...came.slice(0, mostListed).map(key => say("came", now[key])),
    ...went.slice(0, mostListed).map(key => say("went", before.findings[key])),
    ...(moved.length ? [say("moved", moved.length)] : []),
    ...moved.slice(0, mostListed).map(({ label, text, old }) => `${label}: ${text}, ${say("was", old)}`),
    ...(unsure.length ? [say("changed", unsure.length)] : []),
  ];
  return lines.length ? lines : [say("still"), ...state.why_still];
}

/** What it was compared with is kept in the tab too, so that a reload shows the same. @param {string} edition */
function showChanges(edition) {
  /** @type {{ edition?: string, before?: Snapshot, saved?: Snapshot }} */
  const kept = JSON.parse(sessionStorage.getItem("ashlab saved") ?? "{}");
  const before = kept.edition === edition ? kept.before : kept.saved;
  const isWhole = state.phase === "current" || state.phase === "as_learnt";
  const lines = before && isWhole ? [...state.edits.map(edit => say("edit", edit)), ...markChanges(before)] : [];
  changeList.replaceChildren(...lines.map(line => make("li", {}, line)));
  try {
    if (state.is_saved) sessionStorage.setItem("ashlab saved", JSON.stringify({ edition, before, saved: snapshot() }));
  } catch {
    // A report that is too large to keep is compared with nothing.
    sessionStorage.removeItem("ashlab saved");
  }
}
