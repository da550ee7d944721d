//! Finding the table in a sheet: what stands round it is dropped.

use super::number::looks_numeric;
use super::{Cell, SheetSource};

pub fn filled(row: &[Cell]) -> impl Iterator<Item = &Cell> {
    row.iter().filter(|cell| !cell.is_blank())
}

/// Drops the rows that start with `##`, as game studios' sheets have, but for the one that holds the heads.
fn drop_comments(rows: &mut Vec<Vec<Cell>>) {
    let is_comment = |row: &[Cell]| row[0].text.starts_with("##");
    let marks_only = rows.iter().all(|row| is_comment(row) || row[0].is_blank());
    let named = rows.iter().position(|row| row[0].text.eq_ignore_ascii_case("##var"));
    let is_bare_mark = rows[0][0].text == "##";
    let lacks_heads = rows.iter().find(|row| !is_comment(row)).is_some_and(|row| row.iter().any(looks_numeric));
    let is_first = is_comment(&rows[0]) && filled(&rows[0]).count() > 2 && (marks_only || is_bare_mark && lacks_heads);
    if let Some(heads) = named.or(is_first.then_some(0)) {
        rows[heads][0].text.clear();
    }
    rows.retain(|row| !is_comment(row));
    // What stands under the mark names the rows only if it tells them apart.
    let marks = std::collections::HashSet::<&str>::from_iter(rows.iter().map(|row| &*row[0].text));
    if is_first && marks.len() < rows.len() {
        rows.iter_mut().for_each(|row| row[0].text.clear());
    }
}

/// How many rows at the top are titles. They start with text, and are much shorter than the table or set apart from it.
fn titles(rows: &[Vec<Cell>]) -> usize {
    let width = rows.iter().map(|row| filled(row).count()).max().unwrap_or(0);
    let starts_with_text = |row: &[Cell]| filled(row).next().is_some_and(|cell| !looks_numeric(cell));
    let is_short = |row: &&Vec<Cell>| starts_with_text(row) && filled(row).count() < width && filled(row).count() <= 3;
    let short = rows.iter().take_while(is_short).count();
    let is_set_apart = |count: &usize| {
        let (last, next) = (&rows[count - 1], &rows[*count]);
        let could_be_heads = filled(last).count() + 1 == width && width > 2 && filled(next).any(looks_numeric);
        next[0].row > last[0].row + 1 && !could_be_heads
    };
    let apart = (1..=short).rev().find(is_set_apart).unwrap_or(0);
    let is_title = |row: &&Vec<Cell>| match filled(row).count() {
        1 => width > 2 || !row[0].is_blank(),
        count => 2 * count <= width && !filled(row).any(looks_numeric),
    };
    apart + rows[apart..short].iter().take_while(is_title).count()
}

/// Those that hold anything, from `first_row` to `last_row`.
pub fn keep_rows(rows: &mut Vec<Vec<Cell>>, source: &SheetSource) {
    rows.retain(|row| filled(row).next().is_some_and(|cell| source.wants_row(cell.row)));
}

pub fn drop_comments_and_titles(rows: &mut Vec<Vec<Cell>>, source: &SheetSource) {
    if rows.is_empty() {
        return;
    }
    drop_comments(rows);
    rows.retain(|row| filled(row).next().is_some());
    if source.first_row.is_none() && source.heads.is_none() {
        rows.drain(..titles(rows));
    }
}

pub fn drop_empty_columns(rows: &mut Vec<Vec<Cell>>) {
    let mut is_used = vec![false; rows.iter().map(Vec::len).max().unwrap_or(0)];
    rows.iter().flat_map(|row| row.iter().enumerate()).for_each(|(column, cell)| is_used[column] |= !cell.is_blank());
    keep_columns(rows, |column| is_used[column]);
}

pub fn keep_columns(rows: &mut Vec<Vec<Cell>>, is_kept: impl Fn(usize) -> bool) {
    for row in rows.iter_mut() {
        let mut columns = 0..;
        row.retain(|_| columns.next().is_some_and(&is_kept));
    }
    rows.retain(|row| filled(row).next().is_some());
}
