//! CSV, TSV and their like.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::{Cell, MAX_CELLS, SheetSource, too_large};
use crate::source::{Error, File, Place, Result};

/// A comma comes last, since it is also found inside numbers and sentences.
const SEPARATORS: [u8; 4] = *b"\t;|,";

fn records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records().flatten()
}

/// The separator under which most rows are of one length.
fn likeliest_separator(text: &str) -> u8 {
    let agreeing = |separator: &u8| {
        let mut lengths: HashMap<usize, usize> = HashMap::new();
        let split = records(text, *separator).take(200).filter(|record| record.len() > 1);
        split.for_each(|record| *lengths.entry(record.len()).or_default() += 1);
        lengths.into_values().max().unwrap_or(0)
    };
    let best = SEPARATORS.into_iter().rev().max_by_key(agreeing);
    best.filter(|best| agreeing(best) > 0).unwrap_or(b',')
}

/// Sets `used` to the separator.
pub fn read(
    path: &Path,
    bytes: &[u8],
    source: &SheetSource,
    place: &Place,
    used: &mut Option<u8>,
) -> Result<(Arc<File>, Vec<Vec<Cell>>)> {
    if let Some(sheet) = &source.sheet {
        return Err(Error::at(&sheet.key, "only an xlsx file has worksheets", "remove `sheet`"));
    }
    let encoding = source.encoding.as_ref().map_or(Ok(encoding_rs::UTF_8), |name| {
        encoding_rs::Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
            let hint = "use a name such as `gbk`, `big5`, `shift_jis`, `windows-1252` or `utf-16le`";
            Error::at(&name.place, format!("unknown encoding `{}`", name.value), hint)
        })
    })?;
    let hint = "name the file's encoding, as in `encoding = \"gbk\"` for Chinese Excel; or save it as UTF-8";
    let file = File::decode(path, bytes, encoding, hint)?;
    if file.text.contains('\0') {
        return Err(Error::at(place, format!("`{}` is not {} text", path.display(), encoding.name()), hint));
    }
    let first_line = file.text.split_inclusive(['\n', '\r']).next().unwrap_or_default();
    let declared = first_line.trim_start_matches('"').strip_prefix("sep=").and_then(|rest| rest.bytes().next());
    let start = if declared.is_some() { first_line.len() } else { 0 };
    let separator = match &source.separator {
        Some(mark) if mark.is_ascii() => mark.value as u8,
        Some(mark) => return Err(Error::at(&mark.place, "a separator is one ASCII character", "write `\";\"`")),
        None => declared.filter(u8::is_ascii).unwrap_or_else(|| likeliest_separator(&file.text[start..])),
    };
    *used = Some(separator);

    let (text, mut rows, mut cells, mut row) = (file.text.as_bytes(), Vec::new(), 0, 0);
    for record in records(&file.text[start..], separator) {
        let mut at = start + record.position().map_or(0, |position| position.byte() as usize);
        // The reader passes over empty lines, but a spreadsheet counts them.
        let empty_lines = text[at..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count();
        (at, row, cells) = (at + empty_lines, row + empty_lines, cells + record.len());
        if cells > MAX_CELLS {
            return Err(too_large(place));
        }
        let cell = |(column, field): (usize, &str)| {
            let quotes = if text.get(at) == Some(&b'"') { 2 + field.matches('"').count() } else { 0 };
            let span = at..at + field.len() + quotes;
            at = span.end + 1;
            let cell = Cell { text: super::names::tidy(field), is_stored_number: false, row, column, span };
            if quotes > 0 && cell.span.end > text.len() {
                let cause = format!("cell {}: this quote is never closed", cell.address());
                return Err(Error::at(&Place::new(&file, cell.span), cause, "close it, or remove it"));
            }
            Ok(cell)
        };
        rows.push(record.iter().enumerate().map(cell).collect::<Result<_>>()?);
        row += 1;
    }
    Ok((file, rows))
}
