//! Cells that a spreadsheet has spoilt, or that mean something other than they seem to.

use super::number::{Convention, DecimalMark};
use super::{Cell, Sheet, fold};
use crate::source::Error;

const ERRORS: [&str; 11] =
    ["#div/0!", "#n/a", "#name?", "#null!", "#num!", "#ref!", "#value!", "#spill!", "#calc!", "#error!", "#data!"];
const UNKNOWNS: [&str; 9] = ["n/a", "na", "nan", "null", "none", "?", "??", "tbd", "todo"];
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
pub const STORED_DATE: &str = "a date";

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Cell {
    pub fn is_error(&self) -> bool {
        self.text.starts_with('#') && ERRORS.contains(&&*self.text.to_lowercase())
            || self.text.strip_prefix("Err:").is_some_and(is_digits)
    }

    /// It says that there is no value.
    pub fn is_unknown(&self) -> bool {
        UNKNOWNS.iter().any(|word| self.text.eq_ignore_ascii_case(word))
    }

    pub fn is_date(&self) -> bool {
        let text = fold(&self.text);
        let is_year = |part: &str| part.len() == 4 && (part.starts_with("19") || part.starts_with("20"));
        match text.split(['-', '/']).collect::<Vec<_>>()[..] {
            [one, other] => is_digits(one) && MONTHS.contains(&other) || MONTHS.contains(&one) && is_digits(other),
            [one, middle, other] => [one, middle, other].into_iter().all(is_digits) && (is_year(one) || is_year(other)),
            _ => text.starts_with(STORED_DATE) || text.split_once('月').is_some_and(|(month, _)| is_digits(month)),
        }
    }

    /// Like `12/4`, which is read as one number divided by another.
    pub fn is_slashed(&self) -> bool {
        self.text.contains('/') && self.text.split('/').all(|part| is_digits(part.trim()))
    }

    /// Like `4, 4` or `(3, -1)`, which no country writes for one number.
    pub fn is_pair(&self) -> bool {
        let inner = self.text.trim_start_matches(['(', '[']).trim_end_matches([')', ']']);
        inner
            .split_once([',', ';'])
            .is_some_and(|pair| [pair.0, pair.1].iter().all(|it| it.trim().parse::<f64>().is_ok()))
    }
}

impl Sheet {
    /// Why a cell that should hold a number does not, where that is a known slip.
    pub fn slip(&self, cell: &Cell) -> Option<Error> {
        let (cause, hint) = match () {
            _ if cell.is_error() => {
                ("is a spreadsheet's error", "mend the formula behind it, and save the sheet again")
            }
            _ if cell.is_unknown() => ("is not a number", "write a number, or leave the cell blank"),
            _ if cell.is_date() => (
                "is not a number: it looks like a roll such as `3-7` that a spreadsheet has turned into a date",
                "format the cell as text, and type it again; or write `3~7`",
            ),
            _ if cell.is_pair() && !cell.is_number() => (
                "is two numbers",
                "give one number a cell; a game with a payoff for each player can be solved only if it is zero-sum, from the row player's",
            ),
            _ => return None,
        };
        Some(self.error(cell, format!("`{}` {cause}", cell.text), hint))
    }

    /// The first number, if commas part the cells and every number is like `4,4`, and so could as well be a pair.
    pub fn possible_pairs(&self) -> Option<&Cell> {
        let mut numbers = self.rows.iter().skip(1).flat_map(|row| row.iter().skip(1)).filter(|cell| cell.is_number());
        let first =
            numbers.next().filter(|cell| self.convention == Convention(Some(DecimalMark::Comma)) && cell.is_pair());
        first.filter(|_| self.separator == Some(b',') && numbers.all(Cell::is_pair))
    }
}
