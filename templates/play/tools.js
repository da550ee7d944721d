// The designer's tools, beside the table.

/** @param {string} label @param {HTMLElement} control */
const labelled = (label, control) => make("label", {}, label, control);

/** @param {string} name @param {Named} options @param {string} [chosen] */
function select(name, options, chosen) {
  const option = (/** @type {[string, string]} */ [value, label]) =>
    make("option", { value, selected: value === chosen }, label);
  return make("select", { name }, ...options.map(option));
}

/** @param {string} id @param {HTMLElement[]} fields @param {(read: (name: string) => string) => unknown} wish */
function form(id, fields, wish) {
  const element = make("form", { id }, ...fields, make("button", {}, say(id === "new" ? "start" : id)));
  element.onsubmit = event => {
    event.preventDefault();
    const data = new FormData(element);
    send(id, () => wish(name => String(data.get(name) ?? "")));
  };
  return element;
}

function newGameForm() {
  const { lists, setup } = game;
  const seats = [...Array(lists.players).keys()];
  const players = /** @type {Named} */ ([["", say("person")], ...lists.policies]);
  const seat = (/** @type {number} */ nth) =>
    select(`seat${nth}`, players, setup.seats[Math.min(nth, setup.seats.length - 1)] ?? "");
  const deck = (/** @type {number} */ nth) => select(`deck${nth}`, lists.decks, setup.decks?.[nth]);
  const encounter = select("encounter", lists.encounters, setup.encounter ?? "");
  const seed = make("input", {
    name: "seed",
    type: "number",
    min: "1",
    max: "2000000000",
    placeholder: say("any_seed"),
  });
  const fields = [
    ...(lists.encounters.length ? [labelled(say("encounter"), encounter)] : []),
    ...(lists.decks.length ? [0, 1] : []).map(nth => labelled(say("deck", nth + 1), deck(nth))),
    ...(seats.length > 1 ? seats : []).map(nth => labelled(say("player", nth + 1), seat(nth))),
    labelled(say("seed"), seed),
  ];
  return form("new", fields, read => ({
    seed: Number(read("seed")),
    encounter: read("encounter") || null,
    decks: lists.decks.length ? [read("deck0"), read("deck1")] : null,
    seats: seats.length > 1 ? seats.map(nth => read(`seat${nth}`) || null) : setup.seats,
  }));
}

function positionForms() {
  const cards = [...game.lists.cards].sort((one, other) => one[1].localeCompare(other[1]));
  const fields = [
    labelled(say("unit"), select("unit", game.lists.units)),
    labelled(say("number"), select("what", game.lists.numbers)),
    labelled(say("value"), make("input", { name: "value", type: "number", required: true })),
  ];
  return [
    form("give", [labelled(say("card"), select("card", cards))], read => read("card")),
    form("set", fields, read => ({ unit: Number(read("unit")), what: read("what"), value: Number(read("value")) })),
  ];
}

/** By id, what each part was last built from. It is left alone until that changes, so that it keeps what was typed. */
const builtFrom = new Map();

/** @param {string} id @param {unknown} from @param {() => (Node | string)[]} children */
function rebuild(id, from, children) {
  const key = JSON.stringify(from);
  if (builtFrom.get(id) !== key) byId(id).replaceChildren(...children());
  builtFrom.set(id, key);
}

function toolbox() {
  builtFrom.clear();
  const tool = (/** @type {string} */ id) => make("button", { id, onclick: () => send(id) }, say(id));
  const seeAll = make("input", { type: "checkbox", id: "see-all" });
  seeAll.onchange = () => send("see_all", () => seeAll.checked);
  /** @param {string} title @param {HTMLElement[]} children */
  const drawer = (title, ...children) => make("details", {}, make("summary", {}, say(title)), ...children);
  return [
    make("div", { className: "buttons" }, ...["undo", "hint", "restart", "save_test"].map(tool)),
    make("p", { id: "notice", role: "status" }),
    make("p", { id: "learning" }),
    make("p", { id: "unread" }),
    drawer("new_game", make("div", { id: "new-box" })),
    drawer("tools", make("div", { id: "position-box" }), make("label", {}, seeAll, say("see_all"))),
    make("h2", {}, say("log")),
    make("pre", { id: "log", tabIndex: 0 }),
  ];
}

function showTools() {
  const { lists, setup } = game;
  rebuild("tools", game.words.code, toolbox);
  rebuild("new-box", [lists.encounters, lists.decks, lists.policies, lists.players, setup], () => [newGameForm()]);
  rebuild("position-box", [lists.cards, lists.units, lists.numbers], positionForms);
  byId("undo").toggleAttribute("disabled", !game.can_undo);
  byId("hint").toggleAttribute("disabled", !game.moves.length);
  for (const submit of byId("position-box").querySelectorAll("button")) submit.disabled = !game.can_edit;
  /** @type {HTMLInputElement} */ (byId("see-all")).checked = game.sees_all;
  byId("unread").textContent = lists.unread.length ? say("unread", lists.unread.join(", ")) : "";
  rebuild("notice", game.notice, () => [game.notice]);
  byId("learning").textContent = game.learning;
  rebuild("log", game.log, () => {
    queueMicrotask(() => byId("log").scrollTo(0, byId("log").scrollHeight));
    return [game.log];
  });
}
