//! Numbers as people type them, and as spreadsheets write them in each country.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cell, Sheet};
use crate::source::{Fraction, Result, ascii_twin};

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
pub enum DecimalMark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

use DecimalMark::{Comma, Point};

/// What a cell would be under each decimal mark.
fn readings(cell: &Cell) -> [Option<Fraction>; 2] {
    if cell.is_stored_number || cell.text.bytes().all(|byte| byte.is_ascii_digit()) {
        let number =
            if cell.text.ends_with('%') { read(&cell.text, '.', ',') } else { Fraction::from_decimal(&cell.text) };
        return [number.clone(), number];
    }
    let plain = |mark: char| match mark {
        '\u{2009}' | '\u{202f}' | '\'' | '’' => ' ',
        '‐' | '‑' | '‒' | '﹣' => '-',
        _ => ascii_twin(mark).unwrap_or(mark),
    };
    let text: String = cell.text.chars().map(plain).collect();
    [('.', ','), (',', '.')].map(|(decimal, group)| read(text.trim(), decimal, group))
}

fn read(text: &str, decimal: char, group: char) -> Option<Fraction> {
    let (text, scale) = match (text.strip_suffix('%'), text.strip_suffix('‰')) {
        (Some(text), _) => (text, 100),
        (_, Some(text)) => (text, 1000),
        _ => (text, 1),
    };
    let bracketed = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'));
    let (text, sign) = bracketed.or(text.strip_prefix('-')).map_or((text, 1), |rest| (rest, -1));
    let unsigned = |text: &str| {
        let (whole, decimals) = text.split_once(decimal).unwrap_or((text, ""));
        let groups: Vec<&str> = whole.split([group, ' ']).collect();
        let leads = (1..=3).contains(&groups[0].len()) && !groups[0].starts_with('0');
        let is_grouped = groups.len() == 1 || leads && groups[1..].iter().all(|group| group.len() == 3);
        let point = if text.contains(decimal) { "." } else { "" };
        let digits = format!("{}{point}{decimals}", groups.concat());
        Fraction::from_decimal(&digits).filter(|_| is_grouped && !digits.starts_with(['-', '+']))
    };
    let text = text.strip_prefix('+').unwrap_or(text).trim();
    let number = match text.split_once('/') {
        Some((top, bottom)) => unsigned(top.trim())?.checked_div(&unsigned(bottom.trim())?)?,
        None => unsigned(text)?,
    };
    Some(&number * &Fraction::ratio(sign, scale))
}

pub fn looks_numeric(cell: &Cell) -> bool {
    readings(cell).iter().any(Option::is_some)
}

/// How a sheet writes its numbers.
#[derive(Clone, Copy, PartialEq)]
pub struct Convention(pub Option<DecimalMark>);

impl Convention {
    /// The cells that can be read only one way decide for those, like `1,234`, that can be read two.
    pub fn of<'a>(cells: impl Iterator<Item = &'a Cell>, given: Option<DecimalMark>, separator: Option<u8>) -> Self {
        let (mut seen, mut open_comma) = ([false; 2], false);
        for cell in cells.filter(|cell| cell.text.contains([',', '.', '，', '．'])) {
            match readings(cell) {
                [Some(_), None] => seen[0] = true,
                [None, Some(_)] => seen[1] = true,
                [Some(a), Some(b)] => open_comma |= a != b && !cell.text.contains('.'),
                [None, None] => {}
            }
        }
        Convention(given.or(match seen {
            [true, false] => Some(Point),
            [false, true] => Some(Comma),
            // Semicolons between cells are a sign of a country where `1.234` is a thousand and more.
            [false, false] if !open_comma && separator != Some(b';') => Some(Point),
            _ => None,
        }))
    }
}

impl Sheet {
    /// `None` if the cell is blank or holds text.
    pub fn number(&self, cell: &Cell) -> Result<Option<Fraction>> {
        match (readings(cell), self.convention.0) {
            ([Some(a), Some(b)], None) if a != b => {
                let cause = format!("`{}` could be {} or {}", cell.text, a.to_plain(), b.to_plain());
                Err(self.error(cell, cause, "name the decimal mark, with `decimal = \".\"` or `decimal = \",\"`"))
            }
            ([point, comma], Some(Comma)) => Ok(comma.or(point)),
            ([point, comma], _) => Ok(point.or(comma)),
        }
    }

    /// Refuses `60%` among numbers such as `40`, since one of the two is out by a factor of 100.
    pub fn refuse_mixed_scales<'a>(&self, cells: impl Iterator<Item = &'a Cell> + Clone) -> Result<()> {
        let is_marked = |cell: &&Cell| cell.text.ends_with(['%', '％', '‰']);
        let size = |cell: &Cell| self.number(cell).ok().flatten().map(|number| number.abs());
        let Some(marked) = cells.clone().filter(is_marked).max_by_key(|cell| size(cell)) else { return Ok(()) };
        let line = size(marked).map(|largest| (&largest * &2.into()).max(Fraction::ONE));
        match cells.filter(|cell| !is_marked(cell) && line.is_some()).find(|cell| size(cell) > line) {
            Some(bare) => {
                let cause = format!("`{}` has no per cent sign, but `{}` has", bare.text, marked.text);
                let error = self.error(bare, cause, "give every number the sign, or none");
                Err(error.also(&self.place(marked), "this is a share of 1"))
            }
            None => Ok(()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_readings() {
        let cases = [
            ("52,5 %", "- 21/40"),
            ("−1.5", "-3/2 -"),
            ("1,234", "1234 617/500"),
            ("0,125", "- 1/8"),
            ("1.234,5", "- 2469/2"),
            ("1\u{202f}234", "1234 1234"),
            ("(7)", "-7 -7"),
            ("1/3", "1/3 1/3"),
            ("５５‰", "11/200 11/200"),
            ("1E-3", "1/1000 1/1000"),
            ("1,2,3", "- -"),
            ("6-4", "- -"),
            ("--1", "- -"),
            ("1/0", "- -"),
            ("5 5", "- -"),
            ("-", "- -"),
            ("", "- -"),
        ];
        for (text, expected) in cases {
            let found = readings(&Cell { text: text.into(), ..Cell::default() });
            assert_eq!(found.map(|one| one.map_or("-".into(), |one| one.to_string())).join(" "), expected, "{text}");
        }
    }
}
