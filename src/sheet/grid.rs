//! A sheet as a matrix, with or without names down its side and along its top.

use std::collections::HashSet;

use super::names::{columns_of_rows, fold};
use super::number::looks_numeric;
use super::totals::{Fit, Tally, is_called_total};
use super::{Cell, Label, Sheet};
use crate::source::{Errors, Fraction, Result};

/// What the manifest says about a grid.
#[derive(Clone, Copy)]
pub struct GridHints<'a> {
    pub dimensions: [&'a str; 2],
    /// Whether the first row and column are labels, whatever they hold.
    pub labels: Option<bool>,
    /// Whether the columns are the rows in the same order, whatever their heads.
    pub by_position: bool,
}

pub struct Grid {
    /// Of the rows, and of the columns.
    pub labels: [Vec<Label>; 2],
    /// Row by row.
    pub cells: Vec<Option<Fraction>>,
    /// Whether the columns are the rows again, in the same order.
    pub is_matchup: bool,
    pub notes: Vec<String>,
}

fn is_text(cell: &Cell) -> bool {
    !cell.is_blank() && !looks_numeric(cell)
}

fn mostly_text<'a>(cells: impl Iterator<Item = &'a Cell>) -> bool {
    let (texts, numbers): (Vec<_>, Vec<_>) = cells.filter(|cell| !cell.is_blank()).partition(|cell| is_text(cell));
    texts.len() > numbers.len()
}

/// The length of a row, without the blanks at its end.
fn reach(row: &[Cell]) -> usize {
    row.iter().rposition(|cell| !cell.is_blank()).map_or(0, |last| last + 1)
}

/// The length that most rows have, or the greatest of several such.
fn commonest(lengths: impl Iterator<Item = usize>) -> usize {
    let mut counts = std::collections::BTreeMap::<usize, usize>::new();
    lengths.for_each(|length| *counts.entry(length).or_default() += 1);
    counts.into_iter().max_by_key(|(_, count)| *count).map_or(0, |(length, _)| length)
}

/// A grid's parts, as cells.
struct Layout<'a> {
    /// One for each column of numbers, as far as there are any.
    heads: Option<&'a [Cell]>,
    body: &'a [Vec<Cell>],
    /// 1 if the rows start with their names.
    side: usize,
    /// Of the numbers alone.
    width: usize,
}

impl Sheet {
    /// Whether the first row, and the first column, hold names.
    fn has_names(&self, hints: GridHints) -> Result<[bool; 2]> {
        let (top, corner) = (&self.rows[0], &self.rows[0][0]);
        if let Some(labelled) = hints.labels {
            return Ok([labelled; 2]);
        }
        let mut across = mostly_text(top[1..].iter());
        let down = mostly_text(self.rows.iter().skip(usize::from(across)).map(|row| &row[0]));
        let name = fold(&corner.text);
        let names_axes = name.contains(['\\', '/']) && is_text(corner) && name != "n/a"
            || name == "vs"
            || hints.dimensions.iter().any(|dimension| fold(dimension) == name);
        across |= names_axes || down && corner.is_blank();
        let diagonal = self.rows.iter().enumerate().skip(1).filter_map(|(index, row)| row.get(index));
        let alone_on_diagonal = diagonal.clone().next().is_some() && diagonal.clone().all(looks_numeric);
        if !across && !down && !looks_numeric(corner) && alone_on_diagonal {
            // A blank corner beside rising numbers that come again down the side is that of labels.
            let side = self.rows[1..].iter().map(|row| &row[0].text);
            let rises =
                top[1..].iter().map(|cell| self.number(cell).ok().flatten()).is_sorted_by(|one, next| one < next);
            if corner.is_blank() && rises && side.eq(top[1..].iter().map(|cell| &cell.text)) {
                return Ok([true; 2]);
            }
            let hint = "add `labels = true` if the first row and column are labels, or else `labels = false`";
            return Err(self.error(corner, "this is the corner of a grid of numbers, and is not one", hint));
        }
        Ok([across, down || across && (names_axes || corner.is_blank())])
    }

    fn layout(&self, hints: GridHints) -> Result<Layout<'_>> {
        let [across, down] = self.has_names(hints)?;
        let (top, body, side) = (&self.rows[0], &self.rows[usize::from(across)..], usize::from(down));
        let longest = body.iter().map(|row| reach(row)).max().unwrap_or(0);
        if longest <= side {
            return Err(self.error(&top[0], "this grid has no numbers", "check the separator, or set `first_row`"));
        }
        // R and pandas can leave out the corner.
        let lacks_corner = top.len() < longest && body.iter().any(|row| fold(&row[0].text) == fold(&top[0].text));
        let heads = across.then(|| &top[if lacks_corner { 0 } else { side }..reach(top).max(side)]);
        let usual = commonest(body.iter().map(|row| reach(row)));
        let width = match heads {
            Some(heads) => heads.len().max(usual.saturating_sub(side)),
            // A few rows that reach past a square are too long. Elsewhere, the others end in blanks.
            None if usual == body.len() + side => body.len(),
            None => commonest(body.iter().map(Vec::len)).min(longest) - side.min(longest),
        };
        Ok(Layout { heads, body, side, width })
    }

    /// How each cell of a last row or column fits those before it. `lines` gives those, and the cell, for each.
    /// A mean of matchups may leave out the mirror, which is on the diagonal.
    fn fits<'a>(&self, lines: impl Iterator<Item = (Vec<Option<&'a Cell>>, Option<&'a Cell>)>) -> Vec<Fit> {
        let fit = |(nth, (before, last)): (usize, (Vec<Option<&Cell>>, Option<&Cell>))| {
            let without = |skipped: usize| {
                let cells =
                    before.iter().enumerate().filter(|(index, _)| *index != skipped).filter_map(|(_, cell)| *cell);
                self.fit(last?, Tally::default().with_each(self, cells))
            };
            without(usize::MAX).filter(|fit| *fit != Fit::Neither).or_else(|| without(nth))
        };
        lines.enumerate().filter_map(fit).collect()
    }

    /// `others` are the names on its own side, and `across` those on the other.
    fn is_total(&self, label: &Cell, fits: &[Fit], [others, across]: [Vec<&Cell>; 2]) -> Result<bool> {
        let has_twin = |cell: &Cell| across.iter().any(|other| fold(&other.text) == fold(&cell.text));
        let is_matchup = 2 * others.iter().filter(|cell| has_twin(cell)).count() > others.len();
        match self.holds_totals(label, fits)? {
            false if self.totals.is_none() && is_matchup && !has_twin(label) => {
                Err(self.doubtful_total(label, "its numbers are not the totals, and it is no deck"))
            }
            holds => Ok(holds),
        }
    }

    fn drop_totals(&self, layout: &mut Layout, notes: &mut Vec<String>) -> Result<()> {
        let mut note = |what: &str, cell: &Cell| {
            notes.push(format!("The {what} of cell {} holds totals, and was left out.", cell.address()))
        };
        let (side, heads) = (layout.side, layout.heads.unwrap_or_default());
        let names = Vec::from_iter(layout.body.iter().filter(|_| side == 1).map(|row| &row[0]));
        while let ([body @ .., last], 1) = (layout.body, side)
            && is_called_total(&last[0])
            && !body.is_empty()
        {
            let parts = || body.iter().filter(|row| !is_called_total(&row[0]));
            let down = |column: usize| (parts().map(|row| row.get(column)).collect(), last.get(column));
            let fits = self.fits((side..side + layout.width).map(down));
            if !self.is_total(&last[0], &fits, [names[..body.len()].into(), heads.iter().collect()])? {
                break;
            }
            note("row", &last[0]);
            layout.body = body;
        }
        while layout.width > 1 {
            let last = layout.width - 1;
            let parts = || (0..last).filter(|column| !heads.get(*column).is_some_and(is_called_total));
            let fits = || {
                self.fits(
                    layout
                        .body
                        .iter()
                        .map(|row| (parts().map(|it| row.get(side + it)).collect(), row.get(side + last))),
                )
            };
            let is_extra = layout.heads.is_some() && heads.len() <= last || side == 1 && last == layout.body.len();
            let is_total = match heads.get(last) {
                Some(head) if is_called_total(head) => {
                    self.is_total(head, &fits(), [heads[..last].iter().collect(), names.clone()])?
                }
                _ if !is_extra || last < 2 || self.totals == Some(false) => false,
                _ => [Fit::Sum, Fit::Mean].iter().any(|fit| fits() == vec![*fit; layout.body.len()]),
            };
            if !is_total {
                break;
            }
            layout.width = last;
            heads.get(last).or(layout.body[0].get(side + last)).inspect(|cell| note("column", cell));
        }
        Ok(())
    }

    /// Under a row of heads, brings the column of names to the front, and drops any other column of words as remarks.
    fn settle_text_columns(&mut self) {
        let (heads, body) = (&self.rows[0], &self.rows[1..]);
        let cells = |column: usize| body.iter().filter_map(move |row| row.get(column)).filter(|cell| !cell.is_void());
        let is_words = |&column: &usize| cells(column).next().is_some() && !cells(column).any(Cell::is_amount);
        let worded: Vec<usize> = (0..heads.len()).filter(is_words).collect();
        let names: HashSet<String> = heads.iter().map(|head| fold(&head.text)).collect();
        let matches = |column: &&usize| cells(**column).filter(|cell| names.contains(&fold(&cell.text))).count();
        let Some(&side) = worded.iter().rev().max_by_key(matches).filter(|_| mostly_text(heads[1..].iter())) else {
            return;
        };
        if side > 0 && matches(&&side) == 0 || body.iter().any(|row| row.len() <= side) {
            return;
        }
        let is_deck = |column: usize| cells(side).any(|cell| fold(&cell.text) == fold(&heads[column].text));
        let is_remarks = |column: &usize| *column != side && !heads[*column].is_blank() && !is_deck(*column);
        let remarks: Vec<usize> = worded.iter().copied().filter(is_remarks).collect();
        let note = |column: &usize| format!("The column `{}` holds only text, and was left out.", heads[*column].text);
        self.notes.extend(remarks.iter().map(note).collect::<Vec<_>>());
        self.rows.iter_mut().for_each(|row| row[..=side].rotate_right(1));
        super::trim::keep_columns(&mut self.rows, |column| {
            column == 0 || !remarks.contains(&(column - usize::from(column <= side)))
        });
    }

    pub fn grid(mut self, hints: GridHints) -> Result<Grid> {
        self.settle_text_columns();
        self.convention = self.convention.for_grid().settled_by(self.rows.iter().flatten());
        let (mut layout, mut notes) = (self.layout(hints)?, self.notes.clone());
        let (all_rows, full_width) = (layout.body, layout.width);
        self.drop_totals(&mut layout, &mut notes)?;
        let Layout { heads, body, side, width } = layout;
        let named_width = heads.map_or(width, <[Cell]>::len);
        let bound = side + if width > named_width { named_width } else { full_width };
        Errors::all(all_rows.iter().map(|row| self.refuse_overhang(row, bound)))?;

        let is_square = body.len() == width;
        let numbered = |count: usize| {
            (1..=count).map(|number| Label { value: number.into(), place: self.place(&self.rows[0][0]) }).collect()
        };
        let hint = "rename one; if the sheet has a row for each pair, add `long = [\"row head\", \"column head\"]`";
        let rows = (side == 1).then(|| self.distinct_labels(body.iter().map(|row| &row[0]), hint));
        let heads = heads.filter(|_| !(hints.by_position && is_square && side == 1));
        let columns = heads.map(|heads| self.distinct_labels(heads[..width].iter(), "rename one"));
        let (rows, columns) = Errors::both(rows.transpose(), columns.transpose())?;
        let in_order = || (0..width).collect::<Vec<usize>>();
        let (labels, order, is_matchup): ([Vec<Label>; 2], _, _) = match (rows, columns) {
            (Some(rows), Some(columns)) => match columns_of_rows(&rows, &columns) {
                Some(order) => ([rows.clone(), rows], order, true),
                None => ([rows, columns], in_order(), false),
            },
            (Some(names), None) | (None, Some(names)) if is_square => ([names.clone(), names], in_order(), true),
            (rows, columns) => {
                let rows = rows.unwrap_or_else(|| numbered(body.len()));
                ([rows, columns.unwrap_or_else(|| numbered(width))], in_order(), is_square)
            }
        };

        let mut errors = Errors::default();
        let mut cells = Vec::with_capacity(body.len() * width);
        for (index, row) in body.iter().enumerate() {
            let name = &labels[0][index].value;
            let is_diagonal = |column: usize| is_square && column == index;
            if (0..width).any(|column| side + order[column] >= row.len() && !is_diagonal(column)) {
                let cause = format!("the row `{name}` is too short: it has {} of {width} cells", row.len() - side);
                errors.add(self.error(&row[row.len() - 1], cause, "give it a cell, blank if need be, for each column"));
            }
            cells.extend((0..width).map(|column| {
                let cell = row.get(side + order[column])?;
                let number = errors.keep(self.number(cell))?;
                if number.is_none() && !cell.is_blank() && !is_diagonal(column) {
                    let cause =
                        format!("`{}` is not a number (`{name}` against `{}`)", cell.text, labels[1][column].value);
                    let slip = self.slip(cell).filter(|_| !cell.is_unknown());
                    errors.add(
                        slip.unwrap_or_else(|| self.error(cell, cause, "write a number, or leave the cell blank")),
                    );
                }
                number
            }));
        }
        let has_number = |row: usize, column: usize| cells[row * width + column].is_some();
        let is_unplayed =
            |deck: &usize| is_matchup && !(0..width).any(|other| has_number(*deck, other) || has_number(other, *deck));
        for deck in (0..body.len()).filter(is_unplayed) {
            let cause = format!("every matchup of `{}` is missing", labels[0][deck].value);
            errors.add(self.error(&body[deck][0], cause, "fill them in, or delete its row and column"));
        }
        errors.keep(self.refuse_mixed_scales(body.iter().flat_map(|row| row.iter().skip(side).take(width))));
        errors.check().map(|()| Grid { labels, cells, is_matchup, notes })
    }
}
