//! Cards and enemies from a spreadsheet. Each row becomes the entry that could have been written in the spec.

use schemars::JsonSchema;

use super::card::{BUILT_IN_FIELDS, CardFace};
use super::entries::COLLECTIONS;
use super::order::{effect_keys, order_as_usual};
use super::{ActionSpec, EnemySpec, Passives, RESERVED_CARD_KEYS, SOURCES, TARGET_WORDS, is_current};
use crate::sheet::{Answers, Cell, Column, Sheet, SheetSource, fold};
use crate::source::{Data, Error, Errors, Node, Place, Problem, Result, Table, parse_key_path, suggest};

/// Sheets to take entries from. An entry of the same id in the spec adds to its row, or overrides it.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct SheetsSpec {
    /// A row for each card.
    #[schemars(rename = "cards")]
    _cards: Option<EntrySheet>,
    /// A row for each enemy.
    #[schemars(rename = "enemies")]
    _enemies: Option<EntrySheet>,
}

/// A table with an `id` column. Each other column is a key, such as `cost`, `apply.poison` or `moves.bite.damage`.
/// A blank cell leaves the key out, and `40-44` and `2d6+1` are rolls. A column of plain text that is no key is skipped.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct EntrySheet {
    #[schemars(flatten)]
    _source: SheetSource,
    /// For cards: the column that says how many copies of each the player starts with. `player.deck` overrides it.
    #[schemars(rename = "copies")]
    _copies: Option<String>,
}

/// Elsewhere `6/9` is more likely a card's number and its upgrade's.
const FRACTIONS: [&str; 2] = ["chance", "times"];
const TEXTS: [&str; 5] = ["name", "type", "like", "target", "text"];
const LISTS: [&str; 3] = ["tags", "one_of", "keywords"];
/// Before format 2, a column under one of these was remarks.
pub const WORDED: [&str; 2] = ["text", "keywords"];
pub const FLAGS: [&str; 5] = ["ethereal", "retain", "innate", "unplayable", "vanish"];

/// It may stand for a cost.
pub const UNPLAYABLE: &str = "unplayable";

/// A section of a spec, as a sheet gives it.
struct Rows {
    entries: Node,
    deck: Option<Node>,
    notes: Vec<String>,
}

/// The spec with its `sheets` written in, and notes on how they were read.
pub fn with_sheets(mut spec: Node) -> Result<(Node, Vec<String>)> {
    let Some(sheets) = spec.remove("sheets") else { return Ok((spec, Vec::new())) };
    let read = sheets.entries().map(|(section, keys)| Ok((section, rows(&spec, section, keys)?)));
    let mut all_notes = Vec::new();
    for (section, Rows { mut entries, deck, notes }) in Errors::all(read)? {
        all_notes.extend(notes.into_iter().map(|note| format!("{section}: {note}")));
        if let Some((mut deck, player)) = deck.zip(spec.get_mut("player")) {
            if let Some(written) = player.get("deck") {
                all_notes.push(format!("{section}: the deck is the sheet's `copies`, changed by `player.deck`"));
                deck.overlay(written, &[]);
            }
            player.insert("deck", deck);
        }
        for (id, written) in spec.get(section).into_iter().flat_map(Node::entries) {
            match entries.get_mut(id) {
                Some(row) => row.overlay(written, &COLLECTIONS),
                None => entries.insert(id, written.clone()),
            }
        }
        if section == "cards" {
            for (id, card) in entries.table_mut().into_iter().flatten() {
                order_as_usual(card, &spec.at([section, id]).map(effect_keys).unwrap_or_default());
            }
        }
        spec.insert(section, entries);
    }
    Ok((spec, all_notes))
}

/// The heads that make a column a key.
struct Heads<'a> {
    always: Vec<&'a str>,
    /// A column of remarks under one of these is skipped.
    unless_remarks: Vec<&'a str>,
}

fn heads_of(section: &str, place: &Place) -> Result<Heads<'static>> {
    let blank = Node::new_table(Table::new(), place);
    if section != "cards" {
        return Ok(Heads { always: blank.read_part::<EnemySpec>()?.1.into(), unless_remarks: Vec::new() });
    }
    let all = [blank.read_part::<CardFace>()?.1, &ActionSpec::read_part(&blank)?.1, blank.read_part::<Passives>()?.1];
    let (always, unless_remarks) =
        all.concat().into_iter().partition(|key| RESERVED_CARD_KEYS.contains(key) || WORDED.contains(key));
    Ok(Heads { always, unless_remarks })
}

/// The keys that a column of this section's sheet may fill.
pub fn sheet_keys(section: &str, place: &Place) -> Result<Vec<&'static str>> {
    heads_of(section, place).map(|heads| heads.always)
}

/// Whether a field of one's own can have this name, and hide no key of a card.
pub fn is_free_for_a_field(name: &str, place: &Place) -> Result<bool> {
    let Heads { always, unless_remarks } = heads_of("cards", place)?;
    Ok(![&always[..], &unless_remarks, &BUILT_IN_FIELDS].concat().contains(&name))
}

/// Whether a column that is no key would be refused, and not skipped as remarks, in a spec with these fields of its own.
pub fn is_refused_column(section: &str, sheet: &Sheet, column: &Column, fields: &[String]) -> Result<bool> {
    let mut known: Heads = heads_of(section, &sheet.place(&column.head))?;
    known.always.extend(fields.iter().map(String::as_str));
    Ok(!matches!(path_of(sheet, column, &known).as_deref(), Ok([])))
}

fn deck_of(sheet: &Sheet, ids: &Column, copies: &Column) -> Result<Node> {
    let count = |(id, cell): (&Cell, &Cell)| match sheet.number(cell)?.filter(|count| count.to_i64() >= Some(0)) {
        Some(count) => Ok((
            id.text.as_str().into(),
            Node { key: Some(sheet.place(id)), ..Node::new_number(count, &sheet.place(cell)) },
        )),
        None => Err(sheet.error(cell, format!("`{}` is no count of copies", cell.text), "write a whole number")),
    };
    let counts = Errors::all(ids.cells.iter().zip(&copies.cells).filter(|(_, cell)| !cell.is_void()).map(count))?;
    Ok(Node::new_table(counts.into_iter().collect(), &sheet.place(&copies.head)))
}

fn rows(spec: &Node, section: &str, keys: &Node) -> Result<Rows> {
    let (source, _): (SheetSource, _) = keys.read_part()?;
    let sheet = Sheet::read(&source, keys.key_place(), section)?;
    let mut table = sheet.table(&source)?;
    let copies = keys.get("copies").map(|head| table.take(&head.read()?)).transpose()?;
    if table.columns.is_empty() {
        return Err(Error::at(&keys.place, "no column is left to name the rows", "give the sheet an `id` column"));
    }
    let own_fields = spec.get("card_fields").filter(|_| section == "cards");
    let mut known = heads_of(section, &keys.place)?;
    known.always.retain(|key| is_current(spec) || !WORDED.contains(key));
    known.always.extend(own_fields.into_iter().flat_map(Node::keys));

    let ids = table.take_ids();
    let is_external = spec.get("kind").and_then(Node::text) == Some("external");
    if is_external {
        known.always = table.columns.iter().map(|column| column.name.as_str()).collect();
    }
    sheet.distinct_labels(ids.cells.iter(), "rename one")?;
    let paths = Errors::all(table.columns.iter().map(|column| path_of(&sheet, column, &known)))?;
    let is_text =
        |path: &[String]| path == ["text"] && !is_external && own_fields.is_none_or(|it| it.get("text").is_none());
    let texts = paths.iter().position(|path| is_text(path)).map(|index| &table.columns[index].cells);
    let text_at = |row: usize| texts.map_or("", |cells| &cells[row].text);
    let row = |(row, id): (usize, &Cell)| {
        let mut entry = Node { key: Some(sheet.place(id)), ..Node::new_table(Table::new(), &sheet.place(id)) };
        // A blank text is kept, so that its card is known to have none.
        let is_said = |(column, path): &(&Column, &Vec<String>)| !column.cells[row].is_void() || is_text(path);
        for (column, path) in table.columns.iter().zip(&paths).filter(is_said) {
            let Some((mut last, above)) = path.split_last().map(|(last, above)| (last.as_str(), above)) else {
                continue;
            };
            let cell = &column.cells[row];
            let default = own_fields.and_then(|fields| fields.get(last)).map(|field| &field.data);
            if above == ["n"]
                && let Some(numbers) = listed_numbers(last, cell, text_at(row))
            {
                let own = Node::from_json(&serde_json::json!({ "n": numbers }), &sheet.place(cell));
                entry.overlay(&own, &COLLECTIONS);
                continue;
            }
            let value = match last {
                _ if cell.is_void() => Node::new_text("", &sheet.place(cell)),
                "cost" if fold(&cell.text) == UNPLAYABLE && !is_external => {
                    last = UNPLAYABLE;
                    Node::new(Data::Bool(true), &sheet.place(cell))
                }
                // The text may not need it.
                "target" if default.is_none() && !is_external => match target_of(spec, &sheet, cell) {
                    Err(_) if texts.is_some() => Node::new_text(&cell.text, &sheet.place(cell)),
                    target => target?,
                },
                _ if above == ["keywords"] => value_of(&sheet, column, cell, "keywords", None)?,
                _ => value_of(&sheet, column, cell, last, default)?,
            };
            let mut table = &mut entry;
            for key in above {
                if table.get(key).is_none() {
                    table.insert(key, Node::new_table(Table::new(), &value.place));
                }
                table = table.get_mut(key).filter(|inner| inner.table().is_some()).ok_or_else(|| {
                    sheet.error(&column.head, format!("another column gives `{key}` whole"), "keep one of the two")
                })?;
            }
            table.insert(last, Node { key: Some(sheet.place(&column.head)), ..value });
        }
        Ok((id.text.as_str().into(), entry))
    };
    let entries = Errors::all(ids.cells.iter().enumerate().map(row))?;
    Ok(Rows {
        entries: Node { key: keys.key.clone(), ..Node::new_table(entries.into_iter().collect(), &keys.place) },
        deck: copies.filter(|_| section == "cards").map(|copies| deck_of(&sheet, &ids, &copies)).transpose()?,
        notes: table.notes,
    })
}

/// A cell such as `3,5` is a list where its row's text asks for the items: as `{value1}`, or as `{0}` from `n.v`.
fn listed_numbers(name: &str, cell: &Cell, text: &str) -> Option<serde_json::Value> {
    let first = usize::from(name != "v");
    let is_asked_for = if name == "v" { text.contains("{0}") } else { fold(text).contains(&format!("{name}1")) };
    let numbers = is_asked_for.then(|| cell.numbers())??;
    Some(numbers.into_iter().zip(first..).map(|(number, nth)| (format!("{name}{nth}"), number)).collect())
}

/// The keys that a column fills, or none if it only holds remarks.
fn path_of(sheet: &Sheet, column: &Column, known: &Heads) -> Result<Vec<String>> {
    let mut path =
        parse_key_path(&column.name, &sheet.place(&column.head)).unwrap_or_else(|_| vec![column.name.clone()]);
    let answers = Answers::of(&column.cells);
    let holds_values = column.cells.iter().any(|cell| answers.flag(&cell.text).is_some() || cell.is_amount());
    let unless_remarks = known.unless_remarks.iter().filter(|_| holds_values || column.is_renamed);
    if let Some(key) =
        known.always.iter().chain(unless_remarks).find(|key| fold(key) == fold(&path[0]).replace(' ', "_"))
    {
        path[0] = (*key).into();
        return Ok(path);
    }
    let nearest = suggest(&path[0], &known.always);
    let is_slip = nearest.starts_with("did you mean") && !["note", "notes", "text"].contains(&fold(&path[0]).as_str());
    if !holds_values && !column.is_renamed && !is_slip {
        return Ok(Vec::new());
    }
    let head = &column.head.text;
    let hint = match column.is_renamed && !is_slip {
        true => {
            format!("to give cards a field of your own, add `card_fields.{} = \"\"`, or `= 0` for a number", path[0])
        }
        false => {
            format!("{nearest} Map the column with `columns.KEY = {head:?}`, or skip it with `ignore = [{head:?}]`")
        }
    };
    Err(Problem::new(format!("cell {}: the column `{}` is no key", column.head.address(), column.name), hint)
        .at(&sheet.place(&column.head)))
}

fn target_of(spec: &Node, sheet: &Sheet, cell: &Cell) -> Result<Node> {
    let (word, place) = (fold(&cell.text), sheet.place(cell));
    if ["selectors", "zones"].iter().any(|section| spec.at([section, &*cell.text]).is_some()) {
        return Ok(Node::new_text(&cell.text, &place));
    }
    if TARGET_WORDS.iter().chain(&SOURCES).any(|known| *known == word) {
        return Ok(Node::new_text(&word, &place));
    }
    let (known, text) = (TARGET_WORDS.join(", "), &cell.text);
    let hint = format!("say which of {known} it means, as in `words.target = {{ {text:?} = \"all\" }}`");
    Err(sheet.error(cell, format!("unknown target `{text}`"), hint))
}

/// `default` is that of the card field, if it is one of the spec's own.
fn value_of(sheet: &Sheet, column: &Column, cell: &Cell, key: &str, default: Option<&Data>) -> Result<Node, Error> {
    let (place, word) = (sheet.place(cell), fold(&cell.text));
    if TEXTS.contains(&key) || matches!(default, Some(Data::Text(_))) {
        return Ok(Node::new_text(&cell.text, &place));
    }
    if LISTS.contains(&key) {
        let is_a_sentence = WORDED.contains(&key) && cell.text.ends_with(['.', '。']);
        let words = if is_a_sentence { vec![cell.text.clone()] } else { cell.items() };
        return Ok(Node::new(
            Data::List(words.iter().map(|word| Node::new_text(word, &place)).collect::<Vec<_>>().into()),
            &place,
        ));
    }
    let is_flag = FLAGS.contains(&key) || matches!(default, Some(Data::Bool(_)));
    let is_count = |cell: &Cell| cell.is_number() && !["0", "1"].contains(&&*cell.text);
    let ticked = match word.as_str() {
        "1" if key == "exhaust" && column.cells.iter().any(is_count) => {
            let hint = "write `yes` for the card itself; exhausting another is written in the spec";
            return Err(sheet.error(cell, "`1` could mean this card, or one card from the hand", hint));
        }
        mark @ ("1" | "0" | "x" | "y" | "n" | "t" | "f" | "✓") if is_flag || key == "exhaust" => {
            Some(!matches!(mark, "0" | "n" | "f"))
        }
        _ => cell.flag(),
    };
    let ends = cell.text.split_once(['-', '–', '~', '～']).map(<[&str; 2]>::from);
    let roll = ends.and_then(|ends| Some([ends[0].trim().parse::<u32>().ok()?, ends[1].trim().parse().ok()?]));
    if !FRACTIONS.contains(&key) && !cell.is_date() {
        sheet.refuse_slash(cell)?;
    }
    Ok(match (ticked, sheet.number_or_fraction(cell)?, roll) {
        (Some(flag), ..) => Node::new(Data::Bool(flag), &place),
        (_, Some(number), _) => Node::new_number(number, &place),
        (.., Some([from, to])) => Node::from_json(&serde_json::json!({ "from": from, "to": to }), &place),
        _ => sheet.slip(cell).map_or_else(|| Ok(Node::new_text(&cell.text, &place)), Err)?,
    })
}
