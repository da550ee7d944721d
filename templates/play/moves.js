// Making a move: a click on a card plays it, or asks for its target first.

/**
 * @typedef {{ from: string | null, to: string | null, label: string, position: number, index: number }} Move
 * @typedef {{ seed: number, encounter: string | null, decks: string[] | null, seats: (string | null)[] }} Setup
 * @typedef {[string, string][]} Named
 * @typedef {object} Shown
 * @property {string} server
 * @property {number} version
 * @property {number} position
 * @property {Row[]} rows
 * @property {Move[]} moves
 * @property {number[]} ranking
 * @property {string} title
 * @property {string} heading
 * @property {string} prompt
 * @property {boolean} is_over
 * @property {boolean} awaits_next_person
 * @property {boolean} can_undo
 * @property {boolean} can_edit
 * @property {boolean} sees_all
 * @property {string} log
 * @property {Setup} setup
 * @property {Record<"encounters" | "decks" | "policies" | "cards" | "units" | "numbers", Named> & { players: number, unread: string[] }} lists
 * @property {string} learning
 * @property {string} notice
 * @property {string} error
 */

/** @type {Shown & Lexicon} */
let game;
/** The key of the thing whose target is yet to be picked. */
let held = "";

/** @param {string} id */
const byId = id => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} key @param {string | number} [fill] */
const say = (key, fill = "") => game.words[key].replace("{}", () => String(fill));

/** @param {string} label @param {() => void} onclick */
const button = (label, onclick) => make("button", { type: "button", onclick }, label);

/** @param {Move} move */
function makeMove({ position, index }) {
  const made = { position, index };
  send("move", () => made);
}

/** @param {string} key */
function hold(key) {
  const before = held;
  held = key;
  showTable();
  const things = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("button.thing"))];
  things.find(thing => (key ? thing.classList.contains("target") : thing.dataset.key === before))?.focus();
}

/** @param {string} key */
function touch(key) {
  const aimed = game.moves.filter(move => move.from === held && move.to === key);
  const own = game.moves.filter(move => move.from === key);
  if (aimed.length === 1) makeMove(aimed[0]);
  else if (own.length === 1 && key !== held) makeMove(own[0]);
  else hold(own.length && key !== held ? key : "");
}

function barButtons() {
  if (game.awaits_next_person) return [button(say("sit"), () => send("sit"))];
  if (game.is_over) return [button(say("again"), () => send("new", () => ({ ...game.setup, seed: 0 })))];
  const onTable = new Set(game.rows.filter(row => !row.is_pile).flatMap(row => row.things.map(thing => thing.key)));
  const isLoose = (/** @type {Move} */ move) => !onTable.has(move.from ?? "");
  const hasOwnTarget = (/** @type {Move} */ move) =>
    onTable.has(move.to ?? "") && game.moves.filter(it => it.from === held && it.to === move.to).length === 1;
  const moves = game.moves.filter(move => (held ? move.from === held && !hasOwnTarget(move) : isLoose(move)));
  const cancel = held ? [button(say("cancel"), () => hold(""))] : [];
  return [...moves.map(move => button(move.label, () => makeMove(move))), ...cancel];
}

/** The focus stays where it was among the moves, so that a keyboard need not start again from the top. */
function showTable() {
  const controls = () => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("main button"))];
  const focused = document.activeElement;
  const place = focused === document.body ? 0 : controls().indexOf(/** @type {HTMLElement} */ (focused));
  const wasInBar = byId("bar").contains(focused);
  const openPiles = [...document.querySelectorAll("details.pile")].map(pile => pile.hasAttribute("open"));

  const targets = new Set(game.moves.filter(move => move.from === held).map(move => move.to));
  const table = drawTable(game.rows, game, key => targets.has(key) || game.moves.some(move => move.from === key));
  for (const thing of /** @type {NodeListOf<HTMLElement>} */ (table.querySelectorAll("button.thing"))) {
    const key = thing.dataset.key ?? "";
    thing.onclick = () => touch(key);
    thing.classList.toggle("target", targets.has(key));
    if (key === held) thing.ariaPressed = "true";
  }
  table.querySelectorAll("details.pile").forEach((pile, nth) => {
    pile.toggleAttribute("open", openPiles[nth] ?? false);
  });
  byId("table").replaceChildren(table);
  byId("prompt").textContent = held ? say("aim") : game.prompt;
  byId("moves").replaceChildren(...barButtons());
  const ranked = game.ranking.map((index, nth) =>
    button(`${nth + 1}. ${game.moves[index].label}`, () => makeMove(game.moves[index])),
  );
  byId("ranking").replaceChildren(...(ranked.length ? [say("ranking"), ...ranked] : []));
  const next = controls()[wasInBar ? 0 : Math.min(place, controls().length - 1)];
  if (place >= 0) next?.focus({ preventScroll: true });
}

addEventListener("keydown", event => event.key === "Escape" && held && hold(""));
