//! CSV, TSV and their like.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Cell, Contents, FileType, MAX_CELLS, Saved, SheetSource, too_large};
use crate::source::{Error, File, Place, Result};

/// A comma comes last, since it is also found inside numbers and sentences.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const SAMPLED_ROWS: usize = 200;

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records().flatten()
}

/// The separator under which most rows are of one length, if any splits a row.
/// General sniffers take the decimal commas of `0,5;0,6` for separators.
fn likeliest_separator(text: &str) -> Option<u8> {
    let agreeing = |separator: &u8| {
        let mut lengths: HashMap<usize, usize> = HashMap::new();
        let split = records(text, *separator).take(SAMPLED_ROWS).filter(|record| record.len() > 1);
        split.for_each(|record| *lengths.entry(record.len()).or_default() += 1);
        lengths.into_values().max().unwrap_or(0)
    };
    SEPARATORS.into_iter().rev().max_by_key(agreeing).filter(|best| agreeing(best) > 0)
}

/// Whether it is numbers with spaces between, as numpy and R save them, and not one column of numbers like `1 234`.
fn is_spaced_matrix(text: &str) -> bool {
    let lines = text.lines().take(SAMPLED_ROWS).filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let rows = Vec::from_iter(lines.skip(1).map(|line| Vec::from_iter(line.split_whitespace())));
    let numbers = || rows.iter().flat_map(|row| &row[1..]);
    rows.iter().all(|row| row.len() > 1 && row.len() == rows[0].len())
        && numbers().all(|word| word.parse::<f64>().is_ok())
        && numbers().any(|word| word.len() != 3 || word.contains('.'))
}

/// How a text is cut into cells.
#[derive(Clone, Copy)]
pub struct Dialect {
    separator: u8,
    /// After any `sep=` line.
    start: usize,
    /// Whether any run of spaces parts the cells.
    is_spaced: bool,
    /// Whether it was written from records, with quotes round all but numbers.
    is_typed: bool,
}

impl Dialect {
    pub const TYPED: Dialect = Dialect { separator: b',', start: 0, is_spaced: false, is_typed: true };

    pub(super) fn of(file: &File, file_type: FileType, source: &SheetSource) -> Result<Dialect> {
        if let Some(sheet) = &source.sheet {
            return Err(Error::at(&sheet.key, "only an xlsx or ods file has worksheets", "remove `sheet`"));
        }
        let first_line = file.text.split_inclusive(['\n', '\r']).next().unwrap_or_default();
        let declared = first_line.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        let start = if declared.is_some() { first_line.len() } else { 0 };
        let found = match &source.separator {
            Some(mark) if mark.is_ascii() => Some(mark.value as u8),
            Some(mark) => return Err(Error::at(&mark.place, "a separator is one ASCII character", "write `\";\"`")),
            None if declared.is_none() && file_type == FileType::Tabbed => Some(b'\t'),
            None => declared.filter(u8::is_ascii).or_else(|| likeliest_separator(&file.text[start..])),
        };
        let is_spaced = found.is_none() && is_spaced_matrix(&file.text);
        Ok(Dialect {
            separator: found.unwrap_or(if is_spaced { b' ' } else { b',' }),
            start,
            is_spaced,
            is_typed: false,
        })
    }
}

/// A table as text.
pub struct Lines {
    pub file: Arc<File>,
    pub dialect: Dialect,
    pub contents: Contents,
}

impl Lines {
    pub fn rows(&self) -> impl Iterator<Item = Result<Vec<Cell>>> {
        let Dialect { separator, start, is_spaced, is_typed } = self.dialect;
        let (text, mut row) = (self.file.text.as_bytes(), 0);
        records(&self.file.text[start..], separator).map(move |record| {
            let mut at = start + record.position().map_or(0, |position| position.byte() as usize);
            // The reader passes over empty lines, but a spreadsheet counts them.
            let empty_lines = text[at..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
            (at, row) = (at + empty_lines, row + empty_lines + 1);
            let mut cells = Vec::with_capacity(record.len());
            for field in &record {
                let quotes = if text.get(at) == Some(&b'"') { 2 + field.matches('"').count() } else { 0 };
                let span = at..at + field.len() + quotes;
                at = span.end + 1;
                let is_stored_number = is_typed && quotes == 0 && !field.is_empty();
                let cell =
                    Cell { text: super::names::tidy(field), is_stored_number, row: row - 1, column: cells.len(), span };
                if quotes > 0 && cell.span.end > text.len() {
                    let cause = format!("cell {}: this quote is never closed", cell.address());
                    return Err(Error::at(&Place::new(&self.file, cell.span), cause, "close it, or remove it"));
                }
                cells.extend((!is_spaced || !cell.is_blank()).then_some(cell));
            }
            Ok(cells)
        })
    }

    /// With some of its rows.
    pub(super) fn saved(&self, rows: Vec<Vec<Cell>>) -> Saved {
        let Dialect { separator, is_typed, .. } = self.dialect;
        let (file, contents) = (self.file.clone(), self.contents.clone());
        Saved {
            file,
            rows,
            separator: (!is_typed).then_some(separator),
            is_laid_out: !is_typed,
            contents,
            notes: Vec::new(),
        }
    }

    pub(super) fn read(&self, place: &Place) -> Result<Saved> {
        let mut cells = 0;
        let within_limit = |row: Result<Vec<Cell>>| {
            cells += row.as_ref().map_or(0, Vec::len);
            if cells > MAX_CELLS { Err(too_large(place, MAX_CELLS)) } else { row }
        };
        Ok(self.saved(self.rows().map(within_limit).collect::<Result<_>>()?))
    }
}
