//! The stand-in deck of a spec that is made from a sheet.

use super::key;
use crate::sheet::Column;
use crate::source::Node;

pub(super) fn deck<'a>(ids: impl Iterator<Item = &'a str>, copies: usize) -> String {
    Vec::from_iter(ids.map(|id| format!("{} = {copies}", key(id)))).join(", ")
}

pub(super) fn number_of(card: &Node, key: &str) -> Option<f64> {
    card.get(key)?.number().map(|number| number.to_f64())
}

/// The rows that are cards of a spec, which one that is not wholly read is not.
pub(super) fn cards_in<'a>(spec: &'a Node, ids: &'a Column) -> Vec<(&'a str, &'a Node)> {
    ids.cells.iter().filter_map(|id| Some((&*id.text, spec.at(["cards", &id.text])?))).collect()
}

/// Of those above 0.
pub(super) fn median(numbers: &[Option<f64>]) -> Option<f64> {
    let mut numbers = Vec::from_iter(numbers.iter().flatten().copied().filter(|number| *number > 0.0));
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len().saturating_sub(1) / 2).copied()
}
