// Sliders try any number of the spec. Nothing is written until the button is pressed.

/** @type {string[]} */
let sliderPaths = JSON.parse(sessionStorage.getItem("ashlab sliders") ?? "[]");
/** @type {Record<string, number>} */
let wanted = {};
let builtFor = "";
let touchedAt = 0;
const settledMilliseconds = 1500;

const chooser = make("select", { id: "live-chooser" });
const chooserName = make("span", {});
const sliderRows = make("div", {});
const diffBox = make("pre", { id: "live-diff", tabIndex: 0 });
const writeButton = make("button", { id: "live-write", onclick: () => send("write", () => wanted) });
const resetButton = make("button", { onclick: resetSliders });
// In a `fieldset`, Chromium drops a drag whenever another child is shown or hidden.
const controls = make(
  "div",
  {},
  make("label", {}, chooserName, chooser),
  sliderRows,
  writeButton,
  resetButton,
  diffBox,
);
const lockedLine = make("p", { id: "live-locked" });
sliderBox.append(lockedLine, controls);

function resetSliders() {
  [wanted, touchedAt] = [{}, Date.now()];
  send("try", () => wanted);
  buildSliders();
}

/** @param {string} path */
function sliderRow(path) {
  const own = state.numbers[path];
  const [step, reach] = Number.isInteger(own) ? [1, Math.max(5, Math.abs(own))] : [0.01, Math.max(1, Math.abs(own))];
  const value = String(wanted[path] ?? own);
  const range = make("input", {
    type: "range",
    min: String(own < 0 ? own - reach : 0),
    max: String(own + 2 * reach),
    step: String(step),
    value,
    ariaLabel: path,
  });
  const typed = make("input", { type: "number", step: String(step), value, ariaLabel: `${path} =` });
  for (const [input, twin] of [
    [range, typed],
    [typed, range],
  ]) {
    input.oninput = () => {
      if (Number.isNaN(input.valueAsNumber)) return;
      [twin.value, touchedAt] = [input.value, Date.now()];
      if (input.valueAsNumber === own) delete wanted[path];
      else wanted[path] = input.valueAsNumber;
      send("try", () => wanted);
    };
  }
  return make("p", {}, make("code", {}, path), range, typed);
}

function buildSliders() {
  const focused = document.activeElement?.ariaLabel;
  chooser.replaceChildren(
    make("option", {}),
    ...Object.keys(state.numbers).map(path => make("option", { value: path }, path)),
  );
  sliderRows.replaceChildren(...sliderPaths.filter(path => path in state.numbers).map(sliderRow));
  [...sliderRows.querySelectorAll("input")].find(input => input.ariaLabel === focused)?.focus();
}

chooser.onchange = () => {
  sliderPaths = [...new Set([...sliderPaths, chooser.value])];
  sessionStorage.setItem("ashlab sliders", JSON.stringify(sliderPaths));
  buildSliders();
};

function showSliders() {
  sliderBox.hidden = !Object.keys(state.numbers).length;
  lockedLine.textContent = state.has_token ? "" : say("locked");
  // A save, a restart or a reload starts from what the server has.
  const game = JSON.stringify([state.server, state.may_try, state.numbers]);
  // So does a tab in which nothing was touched, once another has moved a slider.
  const isBehind =
    JSON.stringify(state.tried) !== JSON.stringify(wanted) && Date.now() - touchedAt > settledMilliseconds;
  if (game !== builtFor || isBehind) {
    [builtFor, wanted] = [game, { ...state.tried }];
    sliderPaths = [...new Set([...sliderPaths, ...Object.keys(wanted)])];
    buildSliders();
  }
  for (const control of controls.querySelectorAll("input, select, button")) {
    control.toggleAttribute("disabled", !state.has_token || (!state.may_try && control !== chooser));
  }
  [chooserName.textContent, writeButton.textContent, resetButton.textContent] = ["try", "write", "reset"].map(key =>
    say(key),
  );
  diffBox.textContent = state.diff;
  diffBox.hidden = writeButton.hidden = resetButton.hidden = !Object.keys(state.tried).length;
}
