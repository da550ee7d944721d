//! Whether a last row or column that is called a total is one. Its numbers decide, since a card may be called `Mean`.

use super::{Cell, Sheet, Table, fold};
use crate::source::{Error, Result};

const SUMS: &str = "total,totals,grand total,row total,subtotal,sum,σ,∑,gesamt,summe,somme,合计,总计,总和,合計";
const MEANS: &str = "average,avg,avg.,mean,overall,平均,均值";
/// The parts of a total are often rounded too.
const SLACK: f64 = 0.002;

fn is_one_of(words: &str, label: &Cell) -> bool {
    let name = fold(&label.text);
    words.split(',').any(|word| word == name.trim_end_matches(':'))
}

pub fn is_called_total(label: &Cell) -> bool {
    is_one_of(SUMS, label) || is_one_of(MEANS, label)
}

/// The cells that a total may be of.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    sum: f64,
    numbers: usize,
    filled: usize,
}

impl Tally {
    pub fn with(self, sheet: &Sheet, cell: &Cell, times: usize) -> Tally {
        let number = sheet.real(cell);
        Tally {
            sum: self.sum + number.unwrap_or(0.0) * times as f64,
            numbers: self.numbers + if number.is_some() { times } else { 0 },
            filled: self.filled + if cell.is_void() { 0 } else { times },
        }
    }

    pub fn with_each<'a>(self, sheet: &Sheet, cells: impl Iterator<Item = &'a Cell>) -> Tally {
        cells.fold(self, |tally, cell| tally.with(sheet, cell, 1))
    }
}

/// What a number is to the cells before it.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Sum,
    Mean,
    Neither,
}

/// Half a unit of the last digit shown.
fn rounding(cell: &Cell) -> f64 {
    let decimals = cell.text.rsplit_once(['.', ',']).map_or(0, |(_, rest)| rest.matches(char::is_numeric).count());
    0.5 * 0.1_f64.powi(decimals as i32 + if cell.text.ends_with('%') { 2 } else { 0 })
}

impl Sheet {
    fn real(&self, cell: &Cell) -> Option<f64> {
        Some(self.number(cell).ok()??.to_f64())
    }

    /// There is none for a cell that holds no number.
    pub(super) fn fit(&self, cell: &Cell, tally: Tally) -> Option<Fit> {
        let claimed = self.real(cell)?;
        let is = |actual: f64| (claimed - actual).abs() <= rounding(cell).max(SLACK * actual.abs());
        Some(match tally.numbers {
            // Under a column of words, a total counts them.
            0 if is(tally.filled as f64) => Fit::Sum,
            0 => Fit::Neither,
            _ if tally.sum != 0.0 && is(tally.sum) => Fit::Sum,
            count if is(tally.sum / count as f64) => Fit::Mean,
            _ => Fit::Neither,
        })
    }

    pub(super) fn doubtful_total(&self, label: &Cell, why: &str) -> Error {
        let hint = "add `totals = true` to leave it out, or `totals = false` to read it like the others";
        self.error(label, format!("`{}` may or may not be a total: {why}", label.text), hint)
    }

    /// Whether the line under this label holds totals. One that holds some and not others is refused.
    pub(super) fn holds_totals(&self, label: &Cell, fits: &[Fit]) -> Result<bool> {
        let fitting = fits.iter().filter(|fit| **fit != Fit::Neither).count();
        // A card's cost is often the mean cost by chance, and hardly ever the sum.
        let is_likely = 2 * fitting > fits.len() || is_one_of(SUMS, label) && fits.contains(&Fit::Sum);
        match self.totals {
            Some(stated) => Ok(stated),
            None if fitting == fits.len() => Ok(fitting > 0),
            None if is_likely => Err(self.doubtful_total(label, "only some of its numbers are the totals")),
            None => Ok(false),
        }
    }
}

impl Table {
    fn label(&self, row: usize) -> Option<&Cell> {
        self.columns.iter().map(|column| &column.cells[row]).find(|cell| !cell.is_blank())
    }

    /// Where the last rows that are called totals start.
    pub(super) fn first_called_total(&self) -> usize {
        let rows = self.columns[0].cells.len();
        (1..rows).rev().take_while(|row| self.label(*row).is_some_and(is_called_total)).last().unwrap_or(rows)
    }

    /// Drops the last rows that hold totals. `tally_of` gives a column's cells above those that are called so.
    pub(super) fn drop_totals(&mut self, sheet: &Sheet, tally_of: impl Fn(&Table, usize) -> Tally) -> Result<()> {
        let first = self.first_called_total();
        let mut row = first;
        while row < self.columns[0].cells.len() {
            let fit = |(index, column): (usize, &super::Column)| {
                let cell = Some(&column.cells[row]).filter(|cell| cell.is_number())?;
                sheet.fit(cell, tally_of(self, index).with_each(sheet, column.cells[first..row].iter()))
            };
            let fits = Vec::from_iter(self.columns.iter().enumerate().filter_map(fit));
            match self.label(row).cloned() {
                Some(label) if sheet.holds_totals(&label, &fits)? => {
                    self.notes.push(format!("Row {} holds totals, and was left out.", label.row + 1));
                    self.columns.iter_mut().for_each(|column| _ = column.cells.remove(row));
                }
                _ => row += 1,
            }
        }
        Ok(())
    }
}
