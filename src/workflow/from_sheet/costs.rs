//! A manifest that prices the stats of a sheet's cards.

use super::heads::{self, CARD_KEYS, as_amounts, distinct, find, is_numeric};
use super::{Reading, Subject, formula_name, key, listed, quoted};
use crate::sheet::{Column, fold};
use crate::source::Result;

const COSTS: &str = include_str!("../../../templates/new/cost-curve.toml.in");
const STATS: [&str; 4] = ["damage", "block", "draw", "heal"];

pub(super) fn curve(subject: &Subject) -> Result<Reading> {
    let (mut reading, table) = (Reading::new("a table of costs and stats"), subject.table()?);
    let (ids, cost) = (
        heads::ids(&table).unwrap_or(0),
        find(&table, &format!("{} energy 能量 price 价格", heads::COSTS), is_numeric),
    );
    let known = CARD_KEYS.iter().filter(|(meaning, _)| STATS.contains(meaning)).map(|(_, words)| *words);
    let known = as_amounts(&Vec::from_iter(known.chain([heads::POWERS, heads::HEALTHS])).join(" "));
    let is_stat =
        |column: &Column| heads::is_among(&column.name, &known) && is_numeric(column) && distinct(column).len() > 1;
    let (mut stats, mut ignored) = (Vec::new(), Vec::new());
    for (index, column) in table.columns.iter().enumerate() {
        let fate = if index == ids {
            "the ids"
        } else if Some(index) == cost {
            "the cost"
        } else if fold(&column.name) == "name" {
            "the names"
        } else if is_stat(column) {
            stats.push((key(&column.name), formula_name("item", &column.name)));
            "a stat"
        } else {
            ignored.extend(Some(&column.head.text).filter(|head| !head.is_empty()));
            "left out"
        };
        reading.tell(column, fate);
    }

    let has_a_stat = Vec::from_iter(stats.iter().map(|(_, stat)| format!("default({stat}, 0) != 0"))).join(" or ");
    let of = match cost.map(|index| formula_name("item", &table.columns[index].name)) {
        Some(cost) if stats.is_empty() => quoted(&cost),
        Some(cost) => quoted(&format!("{cost} where {has_a_stat}")),
        None => reading.choose("which column has the costs".into(), "item.HEAD, and take that head out of `ignore`"),
    };
    let stats = if stats.is_empty() {
        let choice = reading.choose("which columns are stats".into(), "item.HEAD, and take that head out of `ignore`");
        format!("stat = {choice}")
    } else {
        Vec::from_iter(stats.iter().map(|(id, stat)| format!("{id} = {}", quoted(stat)))).join("\n")
    };
    let mut source = subject.keys.clone();
    if ids != table.ids() && !table.columns[ids].is_renamed {
        source += &format!("\ncolumns.id = {}", quoted(&table.columns[ids].name));
    }
    if !ignored.is_empty() && subject.source.ignore.is_empty() {
        source += &format!("\nignore = {}", listed(ignored));
    }
    Ok(reading.with_file("cost-curve.toml", COSTS, &[("SOURCE", &source), ("OF", &of), ("STATS", &stats)]))
}
