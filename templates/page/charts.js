// A tooltip for the nearest mark, by pointer, touch or keyboard; and each chart's form for a phone.

const phone = matchMedia("(max-width: 600px)");
const tip = Object.assign(document.createElement("div"), { id: "tip", hidden: true });
tip.setAttribute("role", "status");
/** @type {Element | undefined} */
let pointedAt;

/** A mark's cell by its dimensions, and then its value. @param {Element} mark */
function tipOf(mark) {
  const [text, labels] = [mark.getAttribute("data-tip") ?? "", labelsAround(mark)];
  const cell = labels.map(([dimension, label]) => `${dimension} = ${label}`).join(", ");
  return cell ? cell + text.slice(text.lastIndexOf(": ")) : text;
}

/** @param {Element} [mark] */
function pointAt(mark) {
  pointedAt?.classList.remove("pointed");
  pointedAt = mark;
  tip.hidden = !mark;
  if (!mark) return;
  mark.classList.add("pointed");
  tip.textContent = tipOf(mark);
  const box = mark.getBoundingClientRect();
  const left = Math.min(
    (box.left + box.right - tip.offsetWidth) / 2,
    document.documentElement.clientWidth - tip.offsetWidth - 4,
  );
  tip.style.left = `${scrollX + Math.max(4, left)}px`;
  tip.style.top = `${scrollY + box.top - tip.offsetHeight - 6}px`;
}

/** @param {Element} chart */
const shownMarks = chart => all("[data-tip]", chart).filter(mark => !mark.closest(".unpicked"));

/** A mark's whisker and its number count as the mark, though less than its own shape. @param {Element} chart @param {PointerEvent} event */
function nearestMark(chart, { clientX, clientY }) {
  /** @param {Element} part */
  const distance = part => {
    const { left, right, top, bottom } = part.getBoundingClientRect();
    return Math.hypot(Math.max(left - clientX, 0, clientX - right), Math.max(top - clientY, 0, clientY - bottom));
  };
  /** @param {Element} mark */
  const remoteness = mark => {
    const { x, y, width, height } = mark.getBoundingClientRect();
    const others = [...(mark.parentElement?.children ?? [])]
      .filter(part => part !== mark)
      .map(part => distance(part) + 2);
    return Math.min(distance(mark), ...others) + Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY) / 1000;
  };
  const marks = shownMarks(chart).map(mark => ({ mark, far: remoteness(mark) }));
  return marks.reduce((best, next) => (next.far < best.far ? next : best), marks[0])?.mark;
}

/** @param {HTMLElement} chart */
function enableTips(chart) {
  for (const title of all("title", chart)) {
    title.parentElement?.setAttribute(
      title.parentElement === chart ? "aria-label" : "data-tip",
      title.textContent ?? "",
    );
    title.remove();
  }
  if (!chart.querySelector("[data-tip]")) return;
  chart.tabIndex = 0;
  chart.onpointermove = chart.onpointerdown = event => pointAt(nearestMark(chart, event));
  chart.onpointerleave = event => void (event.pointerType === "touch" || pointAt());
  chart.onblur = () => pointAt();
  chart.onkeydown = event => {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") pointAt();
    if (!step) return;
    event.preventDefault();
    const marks = shownMarks(chart);
    pointAt(marks.at((marks.indexOf(/** @type {HTMLElement} */ (pointedAt)) + step) % marks.length));
  };
}

function enableCharts() {
  document.body.append(tip);
  pointAt();
  for (const spare of /** @type {HTMLTemplateElement[]} */ (all("figure > template"))) {
    const [shown, other] = [spare.parentElement?.querySelector("svg"), spare.content.querySelector("svg")];
    if (!shown || !other || phone.matches === spare.hasAttribute("data-swapped")) continue;
    shown.replaceWith(other);
    spare.content.append(shown);
    spare.toggleAttribute("data-swapped");
  }
  all("svg[role=img]").forEach(enableTips);
}
