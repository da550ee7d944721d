// A game's table, for a replay and for play.

/**
 * @typedef {{ source: string[], name: string, value: number }} Chip
 * @typedef {object} Thing
 * @property {string} key
 * @property {string[]} source
 * @property {string} name
 * @property {number} [cost]
 * @property {number} [copies]
 * @property {[number, number]} [hp]
 * @property {number} [block]
 * @property {Chip[]} [numbers]
 * @property {Chip} [intent]
 * @property {boolean} [is_rolled]
 * @property {boolean} [is_active]
 * @typedef {{ place: string, is_pile: boolean, title: string, size: number, things: Thing[] }} Row
 * @typedef {{ text: string, cost?: string, kind?: string, fields?: [string, number][] }} Face
 * @typedef {{ glossary: Record<string, Face>, words: Record<string, string> }} Lexicon
 */

const tablePlaces = ["far_side", "far_board", "middle", "offer", "near_board", "near_side", "hand"];

/** A hero or an enemy with more statuses than this shows only their names. */
const mostExplained = 3;

/** Where a thing has no name, this is its id. @param {string} name */
const spaced = name => name.replaceAll("_", " ");

/** @param {string} className @param {(Node | string)[]} children */
const part = (className, ...children) => make("span", { className }, ...children, " ");

/** @param {Lexicon} lexicon @param {string[]} source @returns {Face} */
const faceOf = (lexicon, source) => lexicon.glossary[JSON.stringify(source)] ?? { text: "" };

/** Each type of card has a colour of its own. @param {string} name */
const hueOf = name => [...name].reduce((hue, mark) => (hue * 31 + (mark.codePointAt(0) ?? 0) * 7) % 360, 215);

/** @param {Thing} thing @param {Lexicon} lexicon */
function unitParts({ hp, block, intent, is_rolled }, lexicon) {
  const parts = [];
  if (hp) {
    const bar = part("hp", `${hp[0]} / ${hp[1]} ${lexicon.words.hp}`);
    bar.style.setProperty("--full", `${(100 * hp[0]) / Math.max(1, hp[1])}%`);
    parts.push(bar);
  }
  if (block) parts.push(part("chip block", `${block} ${lexicon.words.block}`));
  if (intent) {
    const head = make("b", {}, intent.name, intent.value ? ` ⚔ ${is_rolled ? "≈" : ""}${intent.value}` : "");
    const { text } = faceOf(lexicon, intent.source);
    // The damage that it shows says more than the formula for it.
    parts.push(part("intent", head, " ", intent.value && /^[^.]*`[^`]*`[^.]*\.$/.test(text) ? "" : text));
  }
  return parts;
}

/** @param {Thing} thing @param {Lexicon} lexicon @param {boolean} isButton */
function drawThing(thing, lexicon, isButton) {
  const face = faceOf(lexicon, thing.source);
  const isLeader = ["enemies", "decks"].includes(thing.source[0]);
  const cost = thing.hp || face.cost === undefined ? undefined : (thing.cost ?? face.cost);
  const fields = (thing.hp ? [] : (face.fields ?? [])).map(([name, value]) => part("chip", `${name} ${value}`));
  const chips = (thing.numbers ?? []).map(chip => ({ ...chip, text: faceOf(lexicon, chip.source).text }));
  const hasRoom = !thing.hp || (isLeader && chips.filter(chip => chip.text).length <= mostExplained);
  const numbers = chips.map(({ name, value, text }) => {
    const gist = hasRoom ? ` ${text.split(/(?<=\. |。)/)[0]}` : "";
    const chip = part(text ? "chip status" : "chip", make("b", {}, `${spaced(name)} ${value}`), gist);
    return Object.assign(chip, { title: text });
  });
  const element = make(
    isButton ? "button" : "div",
    { className: `thing ${isLeader ? "leader" : "card"}${thing.is_active ? " active" : ""}` },
    part(
      "head",
      ...(cost === undefined ? [] : [make("span", { className: "cost", title: lexicon.words.cost }, `${cost}`), " "]),
      make("b", {}, spaced(thing.name)),
      ...(thing.copies === undefined ? [] : [" ", part("copies", `×${thing.copies}`)]),
    ),
    ...(face.kind ? [part("kind", face.kind)] : []),
    ...(face.text ? [Object.assign(part("text", make("span", {}, face.text)), { title: face.text })] : []),
    part("facts", ...unitParts(thing, lexicon), ...fields, ...numbers),
  );
  element.dataset.key = thing.key;
  if (!isLeader) element.style.setProperty("--hue", String(hueOf(face.kind ?? "")));
  return element;
}

/** @param {Row} row @param {Lexicon} lexicon */
function drawPile({ title, size, things }, lexicon) {
  const label = [make("b", {}, String(size)), ` ${title}`];
  if (!things.length) return make("div", { className: "pile" }, make("span", {}, ...label));
  const line = (/** @type {Thing} */ { name, copies, source }) =>
    make("li", {}, make("b", {}, `${spaced(name)} ×${copies}`), ` ${faceOf(lexicon, source).text}`);
  return make("details", { className: "pile" }, make("summary", {}, ...label), make("ul", {}, ...things.map(line)));
}

/** The whole rule of each status on the table, and of each card that may have no room for it. @param {Row[]} rows @param {Lexicon} lexicon */
function drawRules(rows, lexicon) {
  const wares = rows.filter(row => row.place === "middle" && !row.is_pile).flatMap(row => row.things);
  const chips = [...rows.flatMap(row => row.things.flatMap(thing => thing.numbers ?? [])), ...wares];
  const rules = [...new Map(chips.map(chip => [chip.name, faceOf(lexicon, chip.source).text]))].filter(it => it[1]);
  const lines = rules.map(([name, text]) => make("li", {}, make("b", {}, spaced(name)), ` ${text}`));
  const summary = make("summary", {}, lexicon.words.rules);
  return lines.length ? [make("details", { className: "pile" }, summary, make("ul", {}, ...lines))] : [];
}

/** The things whose keys `isLive` takes are buttons. @param {Row[]} rows @param {Lexicon} lexicon */
function drawTable(rows, lexicon, isLive = (/** @type {string} */ _key) => false) {
  const drawRow = (/** @type {Row} */ row) => {
    if (row.is_pile) return drawPile(row, lexicon);
    const things = row.things.map(thing => drawThing(thing, lexicon, isLive(thing.key)));
    return make("div", { className: "zone" }, ...(row.title ? [part("title", row.title)] : []), ...things);
  };
  const places = tablePlaces.map(place =>
    make("div", { className: `place ${place}` }, ...rows.filter(row => row.place === place).map(drawRow)),
  );
  places[tablePlaces.indexOf("near_side")].append(...drawRules(rows, lexicon));
  return make("div", { className: "tabletop" }, ...places.filter(place => place.children.length));
}
