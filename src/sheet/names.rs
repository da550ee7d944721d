//! The names of rows and columns: when two are the same, and which column stands for which row.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::{Cell, Sheet};
use crate::expr::Value;
use crate::source::{Errors, Place, Result};

/// Without the space and the invisible marks round it.
pub fn tidy(text: &str) -> String {
    text.trim_matches(|mark: char| mark.is_whitespace() || matches!(mark, '\u{200b}'..='\u{200f}' | '\u{feff}')).into()
}

/// Two names are the same if they fold alike.
pub fn fold(name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_graphic()) {
        return name.to_ascii_lowercase();
    }
    name.nfkc().collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase()
}

#[derive(Clone, Debug)]
pub struct Label {
    pub value: Value,
    pub place: Place,
}

impl Sheet {
    /// They are numbers if all of them are, and otherwise text.
    pub fn labels<'a>(&self, cells: impl Iterator<Item = &'a Cell>) -> Result<Vec<Label>> {
        let cells: Vec<&Cell> = cells.collect();
        // A leading zero makes it a code.
        let is_plain = |cell: &Cell| !cell.text.starts_with('0') || !cell.text[1..].starts_with(char::is_numeric);
        let numbers = cells.iter().map(|cell| self.number(cell).ok().flatten().filter(|_| is_plain(cell)));
        let numbers: Option<Vec<_>> = numbers.collect();
        Errors::all(cells.iter().enumerate().map(|(index, cell)| {
            if cell.is_blank() {
                return Err(self.error(cell, "this row or column has no name", "name it, or delete it"));
            }
            let value = numbers.as_ref().map_or(cell.text.as_str().into(), |numbers| numbers[index].clone().into());
            Ok(Label { value, place: self.place(cell) })
        }))
    }

    pub fn distinct_labels<'a>(&self, cells: impl Iterator<Item = &'a Cell> + Clone, hint: &str) -> Result<Vec<Label>> {
        let (labels, mut seen) = (self.labels(cells.clone())?, HashMap::new());
        Errors::all(labels.iter().zip(cells).map(|(label, cell)| {
            seen.insert(fold(&label.value.to_string()), &label.place).map_or(Ok(()), |first| {
                Err(self.error(cell, format!("duplicate name `{}`", cell.text), hint).also(first, "it is also here"))
            })
        }))?;
        Ok(labels)
    }
}

/// Whether a head could be short for a name, as `CTL` is for `Control`.
fn abbreviates(head: &str, name: &str) -> bool {
    let (mut wanted, mut letters) = (head.chars().filter(|mark| mark.is_alphanumeric()), name.chars());
    head.starts_with(char::is_alphabetic)
        && head.chars().next() == name.chars().next()
        && wanted.all(|mark| letters.any(|letter| letter == mark))
}

/// For each row, the column of the same name or its abbreviation, if they all pair off.
pub fn columns_of_rows(rows: &[Label], heads: &[Label]) -> Option<Vec<usize>> {
    let [rows, heads] =
        [rows, heads].map(|labels| labels.iter().map(|label| fold(&label.value.to_string())).collect::<Vec<_>>());
    let by_name: HashMap<&str, usize> = heads.iter().map(String::as_str).zip(0..).collect();
    let mut columns: Vec<Option<usize>> = rows.iter().map(|row| by_name.get(row.as_str()).copied()).collect();
    let mut open: Vec<usize> = (0..heads.len()).filter(|head| !columns.contains(&Some(*head))).collect();
    if rows.len() != heads.len() {
        return None;
    }
    let in_order = |row: usize| {
        let fits = |name: &str| abbreviates(&heads[row], name) || abbreviates(name, &heads[row]);
        columns[row].map_or_else(|| fits(&rows[row]), |column| column == row)
    };
    if (0..rows.len()).all(in_order) {
        return Some((0..rows.len()).collect());
    }
    // Out of order, a head is placed only once there is one row left that it can stand for.
    while !open.is_empty() {
        let only_row = |head: usize| {
            let mut fits =
                (0..rows.len()).filter(|&row| columns[row].is_none() && abbreviates(&heads[head], &rows[row]));
            fits.next().filter(|_| fits.next().is_none())
        };
        let (index, row) = open.iter().enumerate().find_map(|(index, &head)| Some((index, only_row(head)?)))?;
        columns[row] = Some(open.remove(index));
    }
    columns.into_iter().collect()
}
