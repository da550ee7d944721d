//! Lines of text under a table. One is dropped only if it cannot be a record, since a card may have a name and no numbers.

use std::collections::HashSet;

use super::trim::filled;
use super::{Cell, Sheet, fold};
use crate::source::Result;

/// A line that starts with one of these and a colon is no name.
const LEADS: &str = "source sources note notes nb legend key data updated exported generated created printed version \
    date author credit credits 注 注释 备注 说明 来源 数据来源";
const MARKS: [char; 6] = ['#', '*', '(', '†', '/', '©'];
/// No name has as many words.
const SENTENCE: usize = 8;
/// It takes so much evidence to drop a line. With less, but some, the sheet is refused.
const ENOUGH: usize = 2;
/// A longer run of bare names is a list of records.
const MOST_LINES: usize = 100;

/// How much its words read as a remark.
fn wording(text: &str) -> usize {
    let lead = text.split_once([':', '：']).and_then(|(lead, _)| lead.split_whitespace().last()).map(fold);
    let words = Vec::from_iter(text.split_whitespace());
    let has_lead = lead.is_some_and(|lead| LEADS.split_whitespace().any(|known| known == lead));
    if has_lead || text.contains("://") || words[0].chars().all(|mark| MARKS.contains(&mark)) {
        return ENOUGH;
    }
    let is_sentence = words.len() >= SENTENCE || words.len() > 2 && text.ends_with('.') || text.ends_with('。');
    usize::from(is_sentence || text.starts_with(MARKS))
}

/// How sure it is that a row of one cell is no part of the table above it.
fn evidence(table: &[Vec<Cell>], row: &[Cell], cell: &Cell, is_apart: bool) -> usize {
    let heads = HashSet::<String>::from_iter(table[0].iter().map(|head| fold(&head.text)));
    let column = Vec::from_iter(table[1..].iter().filter_map(|row| row.iter().find(|it| it.column == cell.column)));
    let names = Vec::from_iter(column.iter().filter(|it| !it.is_blank()).map(|it| fold(&it.text)));
    if 2 * names.iter().filter(|name| heads.contains(*name)).count() > names.len() {
        // In a table of matchups, every row has its column.
        return if heads.contains(&fold(&cell.text)) { 0 } else { ENOUGH };
    }
    let seeming = wording(&cell.text) + usize::from(is_apart);
    let names_rows = HashSet::<&String>::from_iter(&names).len() == column.len();
    let is_among_numbers = column.iter().all(|it| it.is_blank() || it.is_number());
    let is_short = table.iter().all(|other| other.len() > row.len());
    match seeming {
        0 => 0,
        _ => seeming + usize::from(!names_rows || is_among_numbers || is_short),
    }
}

impl Sheet {
    pub(super) fn drop_footnote(&mut self) -> Result<()> {
        let rows = &self.rows;
        let is_lone_text = |row: &&Vec<Cell>| filled(row).count() == 1 && !filled(row).any(Cell::is_number);
        let first_lone = rows.len() - rows.iter().rev().take_while(is_lone_text).count();
        if first_lone < 2 {
            return Ok(());
        }
        let follows_gap = |row: usize| rows[row][0].row > rows[row - 1][0].row + 1;
        let has_gaps = (2..first_lone).any(follows_gap);
        for index in first_lone..rows.len().min(first_lone + MOST_LINES) {
            let Some(cell) = filled(&rows[index]).next() else { continue };
            match evidence(&rows[..first_lone], &rows[index], cell, follows_gap(index) && !has_gaps) {
                0 => {}
                ENOUGH.. => {
                    self.notes.push(format!("The footnote from row {} on was left out.", cell.row + 1));
                    self.rows.truncate(index);
                    break;
                }
                _ => {
                    let (above, last) = (rows[index - 1][0].row + 1, rows[rows.len() - 1][0].row + 1);
                    let hint = format!("add `last_row = {above}` to leave it out, or `last_row = {last}` to read it");
                    return Err(self.error(cell, format!("`{}` may be a footnote, or a row", cell.text), hint));
                }
            }
        }
        Ok(())
    }
}
