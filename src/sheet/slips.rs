//! Cells that a spreadsheet has spoilt, or that mean something other than they seem to.

use super::{Cell, Sheet};
use crate::source::Error;

const ERRORS: [&str; 11] =
    ["#div/0!", "#n/a", "#name?", "#null!", "#num!", "#ref!", "#value!", "#spill!", "#calc!", "#error!", "#data!"];
const UNKNOWNS: [&str; 9] = ["n/a", "na", "nan", "null", "none", "?", "??", "tbd", "todo"];
/// As spreadsheets show a date. They show a roll such as `3-7` with no year.
const DATES: [&str; 14] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d.%m.%Y",
    "%d-%b-%Y",
    "%d-%b",
    "%d/%b",
    "%b-%d",
    "%b-%y",
    "%m月%d日",
    "%Y年%m月%d日",
];
/// An earlier year is more likely a number in a list, as in `3/4/5`.
const FIRST_YEAR: i16 = 1899;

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

    /// With or without a time after it.
    pub fn is_date(&self) -> bool {
        let day = self.text.split([' ', 'T']).next().unwrap_or_default();
        let fits = |format: &&str| {
            jiff::fmt::strtime::parse(format, day).is_ok_and(|date| date.year().is_none_or(|year| year >= FIRST_YEAR))
        };
        day.contains(['-', '/', '.', '月']) && DATES.iter().any(fits)
    }

    /// A number, or what stands for one in a rule, such as `2d6+1`, `3-7`, `4x2` or `2 * turn`.
    pub fn is_amount(&self) -> bool {
        let is_operator = |mark: char| "dDxX×*+-–~～/".contains(mark);
        let is_part = |mark: char| mark.is_ascii_digit() || is_operator(mark) || " ()".contains(mark);
        let is_roll = self.text.chars().all(is_part) && self.text.contains(is_operator) && !self.is_date();
        let is_product = self.text.contains(" * ") && self.text.split(' ').skip(1).step_by(2).all(|it| it.len() == 1);
        self.is_number() || self.text.contains(|mark: char| mark.is_ascii_digit()) && (is_roll || is_product)
    }

    /// Like `12/4` or `3/4/5`.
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
}
