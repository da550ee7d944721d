// The live page's own panel, which always says what state the numbers are in.

/**
 * @typedef {object} State
 * @property {number} version
 * @property {string} server
 * @property {boolean} has_token
 * @property {string} phase
 * @property {string} progress
 * @property {string} error
 * @property {number} edition
 * @property {boolean} is_saved
 * @property {boolean} is_simulated
 * @property {boolean} may_try
 * @property {Record<string, number>} numbers
 * @property {Record<string, number>} tried
 * @property {string} diff
 * @property {string[]} edits
 * @property {string[]} why_still
 * @property {Record<string, string>} words
 */

/** @type {State} */
let state;

/** @param {string} key @param {string | number} [fill] */
const say = (key, fill = "") => state.words[key].replace("{}", () => String(fill));

const statusLine = make("p", { id: "live-status", role: "status" });
const progressLine = make("p", { id: "live-progress" });
const errorBox = make("pre", { id: "error", role: "alert", tabIndex: 0 });
const changeList = make("ul", { id: "live-changes" });
const sliderBox = make("div", { id: "live-sliders" });
// The sliders come before all that changes in size, so that they stay under the pointer.
const panel = make("aside", { id: "live", ariaLabel: "ashlab watch" }, statusLine, sliderBox, progressLine, changeList);
document.body.prepend(panel);

/** @param {string} phase */
function showPhase(phase) {
  document.documentElement.dataset.live = phase;
  sliderBox.inert = phase === "disconnected";
  statusLine.textContent = say(phase);
  progressLine.textContent = phase === "running" || phase === "rough" ? state.progress : "";
  errorBox.textContent = state.error;
  if (state.error) progressLine.after(errorBox);
  else errorBox.remove();
}
