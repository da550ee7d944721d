// A replay steps forwards and back on the table.

/** @typedef {Lexicon & { rows: Row[], steps: { number: number, heading: string, news: string, rows: number[] }[] }} Steps */

/** @param {HTMLElement} box */
function showSteps(box) {
  const replay = /** @type {Steps} */ (JSON.parse(box.textContent ?? ""));
  const { words, steps } = replay;
  const slider = make("input", { type: "range", max: String(steps.length - 1), value: "0", ariaLabel: words.step });
  const [heading, table, command] = [make("b", {}), make("div", {}), make("code", {})];
  const news = make("pre", { className: "news", tabIndex: 0 });
  const show = () => {
    const step = steps[slider.valueAsNumber];
    [heading.textContent, news.textContent] = [step.heading, step.news];
    command.textContent = `${box.dataset.command} --step ${step.number}`;
    const rows = step.rows.map(row => replay.rows[row]);
    table.replaceChildren(drawTable(rows, replay));
  };
  const [back, next] = [-1, 1].map(change => {
    const onclick = () => {
      slider.valueAsNumber += change;
      show();
    };
    return make("button", { onclick }, change < 0 ? words.back : words.next);
  });
  slider.oninput = show;
  const takeOver = make("p", {}, words.take_over, " ", command);
  box.replaceChildren(make("p", { className: "stepper" }, back, slider, next, heading), table, news, takeOver);
  show();
}

function enableReplays() {
  all("[data-steps]:has(script)").forEach(showSteps);
}
