//! `ashlab new --from`: the experiment that suits a sheet.

use std::path::Path;

use indexmap::IndexMap;

use super::scaffold::{fill, path_from, pricing, quoted};
use crate::expr::{Type, Value};
use crate::game::battle::spec::{unknown_card_columns, with_sheets};
use crate::sheet::{GridHints, Sheet, SheetSource, Table};
use crate::source::{File, Place, Placed, Result, parse_toml};

const METAGAME: &str = include_str!("../../templates/new/metagame.toml.in");
const NASH: &str = include_str!("../../templates/new/nash.toml.in");
const TABLE: &str = include_str!("../../templates/new/table.toml.in");
const CARDS: &str = include_str!("../../templates/new/cards.spec.toml.in");
const STARTING_CARDS: usize = 6;

fn listed<'a>(words: impl Iterator<Item = &'a str>) -> String {
    format!("[{}]", words.map(quoted).collect::<Vec<_>>().join(", "))
}

/// Each file's name and text.
pub fn files(folder: &Path, path: &Path, encoding: Option<&str>) -> Result<Vec<(String, String)>> {
    let typed = |flag: &str, text: &str| Placed::at(text.to_owned(), &Place::of_text(flag, text));
    let (file, encoding) = (typed("--from", &path.to_string_lossy()), encoding.map(|name| typed("--encoding", name)));
    let keys = |file: String| {
        format!(
            "file = {file}{}",
            encoding.as_ref().map_or(String::new(), |name| format!("\nencoding = {}", quoted(name)))
        )
    };
    let source = SheetSource { file: Some(file.clone()), encoding: encoding.clone(), ..SheetSource::default() };
    let (sheet, from_here, written) =
        (Sheet::read(&source, &file.place)?, keys(quoted(&file)), keys(path_from(folder, path)));
    let one = |name: &str, template, fills: &[(&str, &str)]| {
        Ok(vec![(name.to_owned(), fill(template, &[fills, &[("SOURCE", &written)]].concat()))])
    };

    let table = sheet.table(&IndexMap::new()).ok();
    if let Some(table) = table.as_ref().filter(|table| table.position("cost").is_some()) {
        let ignored = unknown_card_columns(&sheet, table)?;
        let ignore =
            if ignored.is_empty() { String::new() } else { format!("\nignore = {}", listed(ignored.into_iter())) };
        let ids = table.columns[table.position("id").unwrap_or(0)].cells.iter().take(STARTING_CARDS);
        let deck = ids.map(|id| format!("{} = 3", quoted(&id.text))).collect::<Vec<_>>().join(", ");
        let spec = |source: &str| fill(CARDS, &[("SOURCE", source), ("IGNORE", &ignore), ("DECK", &deck)]);
        let whole = with_sheets(parse_toml(&File::new("game.spec.toml", spec(&from_here)))?)?;
        let manifest = pricing(&whole, &quoted("game.spec.toml"), &super::scaffold::each_enemy_alone(&whole))?;
        return Ok(vec![("game.spec.toml".into(), spec(&written)), ("pricing.toml".into(), manifest)]);
    }
    if let Some((long, of)) = table.as_ref().and_then(|table| as_long_table(&sheet, table)) {
        return one("metagame.toml", METAGAME, &[("LONG", &format!("\nlong = {long}")), ("OF", &of)]);
    }
    let hints = GridHints { dimensions: ["deck", "opponent"], labels: None, by_position: false };
    let is_words = |column| sheet.values(column).is_ok_and(|values| Type::of_all(&values) == Some(Type::Text));
    let has_words = table.as_ref().is_some_and(|table| table.columns[1..].iter().any(is_words));
    match (sheet.clone().grid(hints), table.as_ref()) {
        (Ok(grid), _) if grid.is_matchup && grid.labels[0][0].value.text().is_some() => {
            one("metagame.toml", METAGAME, &[("LONG", ""), ("OF", "of = \"matchup\"")])
        }
        (Ok(grid), _) if grid.cells.iter().all(Option::is_some) && !has_words => one("nash.toml", NASH, &[]),
        (Err(error), _) if !has_words => Err(error),
        (_, Some(table)) => {
            let names =
                table.columns.iter().enumerate().filter(|(index, _)| *index != table.position("id").unwrap_or(0));
            let formulas: Vec<String> = names.map(|(_, column)| format!("item.`{}`", column.name)).collect();
            one("table.toml", TABLE, &[("COLUMNS", &listed(formulas.iter().map(String::as_str)))])
        }
        (grid, None) => grid.and_then(|_| one("nash.toml", NASH, &[])),
    }
}

/// If its first two columns name the same decks: their heads, and the keys of a `metagame` on the rest.
fn as_long_table(sheet: &Sheet, table: &Table) -> Option<(String, String)> {
    let [first, second, third, ..] = &table.columns[..] else { return None };
    let [decks, opponents] = [first, second].map(|column| sheet.values(column).unwrap_or_default());
    let is_name = |value: &&Value| value.text().is_some();
    decks.iter().filter(is_name).find(|deck| opponents.contains(deck))?;
    let of = match ["wins", "games", "losses"].map(|name| table.position(name).is_some()) {
        [true, true, _] => {
            "of = \"matchup.wins / matchup.games where matchup.games > 0\"\ngames = \"matchup.games\"".into()
        }
        [true, _, true] => {
            let games = "matchup.wins + matchup.losses";
            format!("of = \"matchup.wins / ({games}) where {games} > 0\"\ngames = \"{games}\"")
        }
        _ => format!(
            "of = {}\n# even = 50 # needed if each pair is listed one way only",
            quoted(&format!("matchup.`{}`", third.name))
        ),
    };
    Some((listed([first, second].iter().map(|column| column.name.as_str())), of))
}
