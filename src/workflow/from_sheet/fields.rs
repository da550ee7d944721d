//! The columns that say how cards differ, though not what that does. Left out, they would let an audit call two cards the same.

use super::heads::{self, distinct, filled, is_numeric, squeezed};
use super::mapping::{Mapping, is_bookkeeping};
use super::prose;
use crate::game::battle::spec::is_free_for_a_field;
use crate::sheet::Column;
use crate::source::Result;

/// A column with more distinct words than this holds names or remarks.
const MOST_SORTS: usize = 12;
const LONGEST_SORT: usize = 24;
/// Names that already mean something: to a stand-in game, to the audit, or for a column with no head.
const TAKEN: &str = "power health price upgradable nohead";

/// Such as an element, a faction or a rarity.
fn sorts_cards(column: &Column) -> bool {
    let (sorts, count) = (distinct(column), filled(column).count());
    let is_short = |sort: &&str| sort.chars().count() <= LONGEST_SORT;
    sorts.len() <= MOST_SORTS && sorts.iter().all(is_short) && (sorts.len() < count || count < column.cells.len())
}

fn tells_cards_apart(column: &Column, text: Option<&Column>, asks: bool) -> bool {
    let is_all_alike = column.cells.windows(2).all(|pair| pair[0].text == pair[1].text);
    let is_telling = match is_numeric(column) {
        true => !heads::names_each_row(column) && text.map_or(!asks, |text| !prose::repeats(column, text)),
        false => sorts_cards(column) && text.is_none_or(|text| !prose::may_say_more(column, text)),
    };
    is_telling && !is_all_alike
}

impl Mapping<'_> {
    /// Keeps each such column as a field of the cards, whose values are text. With no text, numbers are left to one who `asks` about them.
    pub fn keep_as_fields(&mut self, asks: bool) -> Result<()> {
        let may_be_chosen = self.awaits_a_column;
        for (index, column) in self.free_columns().into_iter().filter(|(_, it)| !(may_be_chosen && is_numeric(it))) {
            let (name, place) = (squeezed(&column.name), self.subject.sheet.place(&column.head));
            // As `heal target` is of `heal`.
            let is_a_detail = column.name.contains('.')
                || column.name.split_once(' ').is_some_and(|(first, _)| self.table.position(first).is_some());
            let has_a_free_name = name.starts_with(char::is_alphabetic)
                && !heads::is_among(&name, TAKEN)
                && !self.uses.contains(&Some(name.clone()))
                && is_free_for_a_field(&name, &place)?;
            let is_about_play = name == "rarity" || !is_bookkeeping(&column.head.text) && !prose::is_other(column);
            if has_a_free_name && is_about_play && !is_a_detail && tells_cards_apart(column, self.text, asks) {
                self.assign(index, &name, &format!("`{name}`, a field that no rule reads yet"));
                self.fields.push(name);
            }
        }
        Ok(())
    }
}
