// What has moved since the last whole run of the saved files.

const mostListed = 8;

/** @typedef {object} Snapshot @property {Record<string, string>} values @property {Record<string, string>} findings */

/** Each cell of a table and each mark of a chart, with a name that the next report will give it too. */
function readings() {
  const cells = [.../** @type {NodeListOf<HTMLTableCellElement>} */ (document.querySelectorAll("tbody td"))].map(
    cell => {
      const labels = [
        ...(cell.parentElement?.querySelectorAll("th") ?? []),
        cell.closest("table")?.tHead?.rows[0].cells[cell.cellIndex],
      ];
      return { element: cell, label: labels.map(head => head?.textContent).join(", "), text: cell.textContent ?? "" };
    },
  );
  const marks = [...document.querySelectorAll("[data-tip]")].map(mark => {
    const [, label = "", text = ""] = /^(.*): (.*)$/.exec(mark.getAttribute("data-tip") ?? "") ?? [];
    const panel = JSON.parse(mark.closest("g.panel")?.getAttribute("data-at") ?? "[]");
    return { element: mark, label: [...panel.map((/** @type {string[]} */ pair) => pair[1]), label].join(", "), text };
  });
  return [...cells, ...marks].map(reading => ({
    ...reading,
    key: `${reading.element.closest("section")?.id} ${reading.label}`,
  }));
}

/** @returns {Snapshot} */
function snapshot() {
  const findings = [...document.querySelectorAll("#findings li[data-key]")];
  return {
    values: Object.fromEntries(readings().map(({ key, text }) => [key, text])),
    findings: Object.fromEntries(
      findings.map(finding => [finding.getAttribute("data-key"), finding.textContent ?? ""]),
    ),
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
  const [moved, unsure] = [true, undefined].map(verdict => judged.filter(({ moved }) => moved === verdict));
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

/** It is kept in the tab, so that it outlasts a reload. */
function showChanges() {
  const before = sessionStorage.getItem("ashlab saved");
  const isWhole = state.phase === "current";
  const lines = before && isWhole ? markChanges(JSON.parse(before)) : [];
  changeList.replaceChildren(...[...state.remarks, ...lines].map(line => make("li", {}, line)));
  try {
    if (state.is_saved) sessionStorage.setItem("ashlab saved", JSON.stringify(snapshot()));
  } catch {
    // A report that is too large to keep is compared with nothing.
    sessionStorage.removeItem("ashlab saved");
  }
}
