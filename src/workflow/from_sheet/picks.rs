//! The manifest for a row for each pick among offers.

use std::collections::HashSet;

use super::heads::{self, distinct, find, is_numeric, with_any_of};
use super::{Reading, Subject, TableKind, listed, quoted};
use crate::sheet::lists::{BARS, COMMAS};
use crate::sheet::{Table, fold};
use crate::source::Result;

const PICKS: &str = include_str!("../../../templates/new/picks.toml.in");
const PICKED: &str = "picked pick chosen choice taken selected 选择 所选";
const OFFERED: [&str; 7] = ["offer", "option", "choices", "notpicked", "pack", "候选", "可选"];
const SKIPS: &str = "skip skipped pass none 跳过";

fn offers(table: &Table) -> Option<(usize, Vec<usize>)> {
    let picked = find(table, PICKED, |column| !is_numeric(column))?;
    Some((picked, with_any_of(table, &OFFERED, |column| !is_numeric(column))))
        .filter(|(_, offered)| !offered.is_empty())
}

pub(super) fn recognise(table: &Table) -> Option<(TableKind, String)> {
    let (picked, offered) = offers(table)?;
    let [picked, offered] = [picked, offered[0]].map(|index| &table.columns[index].head.text);
    Some((TableKind::Picks, format!("it has `{picked}` and `{offered}`")))
}

/// The picks that mean taking none of the offer: a word such as `skip`; and, beside one, whatever is never on offer
/// and leaves as many behind as a skip does.
fn skips<'a>(table: &'a Table, picked: usize, offered: &[usize]) -> Vec<&'a str> {
    let (picks, marks) = (&table.columns[picked], [&BARS[..], &COMMAS].concat());
    let listed = |row: usize| Vec::from_iter(offered.iter().flat_map(|it| table.columns[*it].cells[row].names(&marks)));
    let offers = Vec::from_iter((0..picks.cells.len()).map(listed));
    let on_offer = HashSet::<String>::from_iter(offers.iter().flatten().map(|name| fold(name)));
    let left_behind = |pick: &str| {
        let sizes = picks.cells.iter().zip(&offers).filter(|(cell, _)| cell.text == pick).map(|(_, offer)| offer.len());
        let mut sizes = Vec::from_iter(sizes);
        sizes.sort_unstable();
        (sizes.len(), sizes.get(sizes.len() / 2).copied())
    };
    let (mut skips, others): (Vec<_>, Vec<_>) = distinct(picks).into_iter().partition(|it| heads::is_among(it, SKIPS));
    if let Some((_, after_skip)) = skips.first().map(|skip| left_behind(skip)) {
        let (strangers, cards): (Vec<_>, Vec<_>) = others.into_iter().partition(|it| !on_offer.contains(&fold(it)));
        let is_told_apart = 2 * cards.iter().filter(|card| left_behind(card).1 < after_skip).count() > cards.len();
        let is_skip = |pick: &&str| matches!(left_behind(pick), (3.., left) if is_told_apart && left >= after_skip);
        skips.extend(strangers.into_iter().filter(is_skip));
    }
    skips
}

/// `name` is that of the list that the picks are in, if they are inside other records.
pub(super) fn manifest(subject: &Subject, name: Option<&str>) -> Result<Reading> {
    let (mut reading, table) = (Reading::new("a log of picks"), subject.table()?);
    let head = |index: &usize| &table.columns[*index].name;
    let keys = match offers(&table) {
        Some((picked, offered)) => {
            let roles = offered.iter().map(|index| (*index, "what was on offer")).chain([(picked, "what was picked")]);
            reading.tell_roles(&table, &Vec::from_iter(roles));
            let skip = match &skips(&table, picked, &offered)[..] {
                [] => "# skip = \"nothing\"   # if a blank pick means that nothing was taken".into(),
                [only] => format!("skip = {}", quoted(only)),
                several => format!("skip = {}   # the ways of taking none of the offer", listed(several)),
            };
            format!("picked = {}\noffered = {}\n{skip}", quoted(head(&picked)), listed(offered.iter().map(head)))
        }
        None => {
            let [picked, offered] = ["picked", "on offer"]
                .map(|what| reading.choose(format!("which column says what was {what}"), "a head"));
            format!("picked = {picked}\noffered = {offered}")
        }
    };
    let title = quoted(&name.map_or("Picks".into(), |name| format!("Picks: {name}")));
    let stem =
        name.map_or(String::new(), |name| format!("-{}", name.replace(|mark: char| !mark.is_alphanumeric(), "-")));
    let fills = [("SOURCE", &*subject.keys), ("KEYS", &keys), ("TITLE", &title)];
    Ok(reading.with_file(&format!("picks{stem}.toml"), PICKS, &fills))
}
