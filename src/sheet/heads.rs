//! The top of a table: heads that are absent, and the rows of types and remarks that studios put under them.

use super::glossary::{IDS, NAMES, is_among};
use super::trim::filled;
use super::{Cell, Sheet, SheetSource, fold};
use crate::source::{Error, Placed, Result};

const MOST_ANNOTATIONS: usize = 5;
const TYPES: [&str; 27] = [
    "int",
    "int32",
    "int64",
    "uint",
    "uint32",
    "long",
    "short",
    "byte",
    "integer",
    "float",
    "double",
    "number",
    "num",
    "str",
    "string",
    "text",
    "bool",
    "boolean",
    "list",
    "array",
    "enum",
    "json",
    "map",
    "整数",
    "整型",
    "字符串",
    "文本",
];
/// Who a column is exported to.
const EXPORTS: [&str; 9] = ["both", "client", "server", "all", "none", "c", "s", "cs", "c,s"];

fn is_types(row: &[Cell]) -> bool {
    // As in `int[]`, `list<int>` and `int?`.
    let is_type =
        |cell: &&Cell| fold(&cell.text).split(|mark: char| !mark.is_alphanumeric()).any(|word| TYPES.contains(&word));
    let (types, all) = (filled(row).filter(is_type).count(), filled(row).count());
    types >= 2 && 4 * types >= 3 * all && !filled(row).any(|cell| cell.is_number() || cell.text.contains(' '))
}

/// Gives a note if it dropped any. Where there is a row of types, the rows of mere words next to it are remarks.
pub fn drop_annotations(rows: &mut Vec<Vec<Cell>>) -> Option<String> {
    let worded = rows.iter().skip(1).take_while(|row| !row.iter().any(Cell::is_number)).count();
    let body = rows.get(1..)?;
    let is_export = |row: &[Cell]| filled(row).all(|cell| EXPORTS.contains(&&*fold(&cell.text)));
    let numeric = Vec::from_iter(body.get(worded).into_iter().flatten().map(Cell::is_number));
    // A first card whose numbers are all blank, or all rolls, is no remark.
    let is_remarks = |row: &[Cell]| {
        let over_numbers = || row.iter().zip(&numeric).filter(|(_, is_numeric)| **is_numeric).map(|(cell, _)| cell);
        over_numbers().next().is_some()
            && over_numbers().all(|cell| cell.text.chars().count() > 1 && !cell.text.contains(char::is_numeric))
    };
    let top = body.iter().take(worded.min(MOST_ANNOTATIONS));
    let count = top.take_while(|row| is_types(row) || is_export(row) || is_remarks(row)).count();
    (count < body.len() && body[..count].iter().any(|row| is_types(row))).then_some(())?;
    let numbers = Vec::from_iter(rows.drain(1..=count).map(|row| (row[0].row + 1).to_string()));
    Some(format!("These rows hold types or remarks, and were left out: {}.", numbers.join(", ")))
}

pub fn supply(rows: &mut Vec<Vec<Cell>>, heads: &Placed<Vec<String>>) -> Result<()> {
    let Some(widest) = rows.iter().rev().max_by_key(|row| row.len()) else { return Ok(()) };
    if widest.len() != heads.len() {
        let cause = format!("there are {} heads, and the table has {} columns", heads.len(), widest.len());
        return Err(Error::at(&heads.place, cause, "give one for each column that holds anything"));
    }
    let head = |(cell, name): (&Cell, &String)| Cell { text: name.clone(), is_stored_number: false, ..cell.clone() };
    rows.insert(0, widest.iter().zip(heads.iter()).map(head).collect());
    Ok(())
}

impl Sheet {
    /// A number in the first row, if that row looks like those below it.
    pub fn number_among_heads(&self) -> Option<&Cell> {
        let (top, below) = (&self.rows[0], self.rows.get(1)?);
        let is_alike =
            top.iter().zip(below).all(|(head, cell)| head.is_void() || !cell.is_number() || head.is_number());
        let starts_with_head = top[0].is_blank() || [IDS, NAMES].iter().any(|words| is_among(&top[0].text, words));
        top.iter().find(|cell| cell.is_number()).filter(|_| is_alike && !starts_with_head)
    }

    /// Refuses to take what may be the first record for the heads.
    pub(super) fn require_heads(&self, source: &SheetSource) -> Result<()> {
        let is_stated = source.first_row.is_some() || source.heads.is_some();
        self.number_among_heads().filter(|_| !is_stated).map_or(Ok(()), |cell| {
            let cause = format!("`{}` is a number, so this row may be a record, and not the heads", cell.text);
            let hint = format!(
                "give the heads, as in `heads = [\"id\", \"cost\"]`; or, if these are they, add `first_row = {}`",
                cell.row + 1
            );
            Err(self.error(cell, cause, hint))
        })
    }
}
