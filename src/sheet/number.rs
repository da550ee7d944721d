//! Numbers as people type them, and as spreadsheets write them in each country.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Cell, Sheet, SheetSource};
use crate::source::{Error, Fraction, Result, ascii_twin};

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

/// The two whole numbers of a cell such as `12/4`.
fn slashed(cell: &Cell) -> Option<[u64; 2]> {
    let (top, bottom) = cell.text.split_once('/')?;
    Some([top.trim().trim_start_matches('-').parse().ok()?, bottom.trim().parse().ok()?])
}

/// Like `4,4`, and unlike `0,05`, `4,125` or `4,4%`.
fn may_be_pair(cell: &Cell) -> bool {
    let is_plain = |part: &str| part.parse::<i64>().is_ok_and(|whole| whole.to_string() == part);
    cell.text.split_once(',').is_some_and(|(first, second)| is_plain(first) && is_plain(second) && second.len() < 3)
}

/// How a sheet writes its numbers, and which of them it leaves open.
#[derive(Clone, Default)]
pub struct Convention {
    stated_mark: Option<DecimalMark>,
    pub has_fractions: bool,
    separator: Option<u8>,
    is_grid: bool,
    mark: Option<DecimalMark>,
    /// The columns in which `1.200` may be a thousand and more, though nothing else is against a decimal point.
    open_points: HashSet<usize>,
    /// The columns in which `1/3` may be two numbers.
    open_slashes: HashSet<usize>,
    has_open_pairs: bool,
}

/// What a sheet's cells show of its ways. Each set is of columns.
#[derive(Default)]
struct Evidence {
    /// Cells that can be read only with a decimal point, and only with a decimal comma.
    has_point: bool,
    has_comma: bool,
    has_open_comma: bool,
    has_comma_in_no_pair: bool,
    /// A number with no comma, away from the first row and column.
    has_single_number: bool,
    wholes: HashSet<usize>,
    above_one: HashSet<usize>,
    hundreds: HashSet<usize>,
    /// Such as `1.200`, which no program writes beside a bare `850`.
    padded_points: HashSet<usize>,
    slashes: HashSet<usize>,
    /// Such as `12/4` or `6/9`, which nobody writes for a fraction.
    unreduced: HashSet<usize>,
}

impl Evidence {
    fn add(&mut self, cell: &Cell, corner: &Cell) {
        let note = |columns: &mut HashSet<usize>, holds: bool| columns.extend(holds.then_some(cell.column));
        let is_inside = cell.row > corner.row && cell.column > corner.column;
        if let Ok(whole) = cell.text.parse::<i64>() {
            self.has_single_number |= is_inside;
            note(&mut self.wholes, true);
            note(&mut self.above_one, whole > 1);
            note(&mut self.hundreds, whole >= 100);
        } else if let Some([top, bottom]) = slashed(cell) {
            note(&mut self.slashes, true);
            note(&mut self.above_one, top > bottom);
            note(&mut self.unreduced, bottom == 1 || num_integer::gcd(top, bottom) > 1);
        } else if cell.text.contains([',', '.', '，', '．']) {
            match readings(cell) {
                [Some(_), None] => self.has_point = true,
                [None, Some(_)] => {
                    self.has_comma = true;
                    self.has_comma_in_no_pair |= !may_be_pair(cell);
                }
                [Some(one), Some(other)] if one != other => {
                    self.has_open_comma |= !cell.text.contains('.');
                    note(&mut self.padded_points, cell.text.ends_with('0'));
                }
                _ => {}
            }
        }
    }
}

impl Convention {
    pub fn stated(source: &SheetSource, separator: Option<u8>) -> Convention {
        Convention { stated_mark: source.decimal, has_fractions: source.fractions, separator, ..Convention::default() }
    }

    /// A grid's cells are all of one kind, so one that is plainly a single number speaks for the rest.
    pub fn for_grid(&self) -> Convention {
        Convention { is_grid: true, ..self.clone() }
    }

    /// The cells that can be read only one way decide for those, like `1,234`, that can be read two.
    pub fn settled_by<'a>(&self, cells: impl Iterator<Item = &'a Cell>) -> Convention {
        let (mut seen, mut corner) = (Evidence::default(), None);
        cells.for_each(|cell| seen.add(cell, corner.get_or_insert(cell)));
        // Where the decimal mark is a comma, programs put semicolons or tabs between cells.
        let is_comma_country = matches!(self.separator, Some(b';' | b'\t' | b'|'));
        let is_point_country = matches!(self.separator, Some(b',' | b' '));
        let shown = match (seen.has_point, seen.has_comma) {
            (true, false) => Some(Point),
            (false, true) => Some(Comma),
            _ => None,
        };
        let is_assumed = is_point_country && !seen.has_point && !seen.has_comma && !seen.has_open_comma;
        let open_points = seen.padded_points.intersection(&seen.wholes).chain(&seen.hundreds);
        let are_decimals = is_comma_country || seen.has_comma_in_no_pair || self.is_grid && seen.has_single_number;
        let is_open = |column: &&usize| match self.is_grid {
            true => !seen.unreduced.is_empty(),
            false => seen.unreduced.contains(column) || seen.above_one.contains(column),
        };
        Convention {
            mark: self.stated_mark.or(shown).or(is_assumed.then_some(Point)),
            open_points: open_points.copied().filter(|_| is_assumed && self.stated_mark.is_none()).collect(),
            open_slashes: seen.slashes.iter().filter(is_open).copied().filter(|_| !self.has_fractions).collect(),
            has_open_pairs: self.stated_mark.map_or(seen.has_point || !are_decimals, |mark| mark == Point),
            ..self.clone()
        }
    }
}

impl Sheet {
    /// `None` if the cell is blank or holds text.
    pub fn number(&self, cell: &Cell) -> Result<Option<Fraction>> {
        if self.convention.open_slashes.contains(&cell.column) && slashed(cell).is_some() {
            return Err(self.open_slash(cell));
        }
        self.number_or_fraction(cell)
    }

    /// For a cell in which a slash can only divide, as in a chance.
    pub fn number_or_fraction(&self, cell: &Cell) -> Result<Option<Fraction>> {
        let Convention { mark, open_points, has_open_pairs, .. } = &self.convention;
        match (readings(cell), mark.filter(|_| !open_points.contains(&cell.column))) {
            ([Some(a), Some(b)], None) if a != b => {
                let cause = format!("`{}` could be {} or {}", cell.text, a.to_plain(), b.to_plain());
                Err(self.error(cell, cause, "name the decimal mark, with `decimal = \".\"` or `decimal = \",\"`"))
            }
            ([None, Some(number)], _) if *has_open_pairs && may_be_pair(cell) => {
                let cause = format!("`{}` could be {}, or two numbers", cell.text, number.to_plain());
                Err(self.error(
                    cell,
                    cause,
                    "add `decimal = \",\"` if it is one number; or else give each its own cell",
                ))
            }
            ([point, comma], Some(Comma)) => Ok(comma.or(point)),
            ([point, comma], _) => Ok(point.or(comma)),
        }
    }

    /// Refuses a cell such as `6/9`, unless the user has said that a slash divides.
    pub fn refuse_slash(&self, cell: &Cell) -> Result<()> {
        if cell.is_slashed() && !self.convention.has_fractions { Err(self.open_slash(cell)) } else { Ok(()) }
    }

    fn open_slash(&self, cell: &Cell) -> Error {
        let hint = "give each number a column of its own, or `ignore` this one; or add `fractions = true` to divide";
        self.error(cell, format!("`{}` could be a fraction, or several numbers", cell.text), hint)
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
