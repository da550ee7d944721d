use schemars::JsonSchema;
use serde::Deserialize;

use super::figure::{Notation, take_named};
use super::tabular::Tabular;
use super::{FigureData, FigurePlan, Format, Renderer, Series};
use crate::array::{Dimension, MAX_CELLS, ORIGIN, Position, Shape};
use crate::expr::{Dims, Formula, Value};
use crate::metric::DimensionName;
use crate::source::{Errors, Many, Problem, Result, either, from_node};

/// A row for each cell, and a column for each formula: for the terminal, and as Markdown, HTML, LaTeX, Typst, CSV and xlsx.
/// Estimates show their intervals. Rows that are wholly missing are left out, and so are such labels of `columns`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Table {
    /// The columns: each a formula, or a table with `of`, `name`, `digits`, `signed` and `exact`.
    of: Many<Column>,
    /// A dimension to spread across the columns.
    columns: Option<DimensionName>,
    /// Rows under the table, such as column maxima. They may vary only along `columns`.
    #[serde(default)]
    footer: Many<Column>,
    /// Sorts the rows by this formula, highest first.
    sort: Option<Formula>,
    /// Sorts lowest first instead.
    #[serde(default)]
    ascending: bool,
    /// Keeps only this many rows.
    top: Option<usize>,
    /// Writes `+` before positive numbers.
    #[serde(default)]
    signed: bool,
    /// Writes fractions as they are, such as `7/12`.
    #[serde(default)]
    exact: bool,
    /// True leaves out every column that is wholly missing, in CSV and xlsx too. False keeps them all, and such rows too.
    drop_empty: Option<bool>,
    /// Words under the table, except in CSV and xlsx.
    caption: Option<String>,
    /// Also writes an xlsx file.
    #[serde(default)]
    xlsx: bool,
}

/// A column of a table.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StyledColumn {
    /// What it shows.
    of: Formula,
    /// Its heading: the metric's `name` by default.
    name: Option<String>,
    /// Decimals shown: the metric's `digits` by default.
    #[schemars(range(max = 30))]
    digits: Option<u8>,
    /// Writes `+` before positive numbers: as the table does, by default.
    signed: Option<bool>,
    /// Writes fractions as they are: as the table does, by default.
    exact: Option<bool>,
}

struct Column(StyledColumn);

from_node!(Column, either::<Formula, StyledColumn>, |node| match node.table() {
    Some(_) => node.read().map(Column),
    None => Ok(Column(StyledColumn { of: node.read()?, name: None, digits: None, signed: None, exact: None })),
});

/// The rows and columns that fit a format. Files for spreadsheets get them all.
fn room(format: Format) -> [usize; 2] {
    match format {
        Format::Text => [40, 20],
        Format::Markdown | Format::Html => [1000, 60],
        Format::Latex | Format::Typst => [usize::MAX, 60],
        _ => [usize::MAX; 2],
    }
}

/// A formula, ready to fill cells.
struct Source<'a> {
    series: &'a Series,
    heading: String,
    notation: Notation,
}

/// One column of the output: a source, at a label of the spread dimension if it has that.
struct Slot<'a> {
    source: &'a Source<'a>,
    label: Option<usize>,
}

impl Renderer for Table {
    const KIND: &'static str = "table";

    fn plan(&self, plan: &mut FigurePlan) -> Result<()> {
        plan.require(!self.of.is_empty(), "this table has no columns", "list at least one formula in `of`")?;
        let dims: Dims =
            Errors::all(self.of.iter().map(|column| plan.checked(&column.0.of, Ok)))?.into_iter().collect();
        let spread = plan.named(&[&self.columns], dims)?;
        plan.require(plan.shape(dims).cells() <= MAX_CELLS, "this table is past the limit of cells", "split it")?;
        plan.require(
            self.footer.is_empty() || dims != spread && !spread.is_empty(),
            "a footer needs `columns`, and rows above it",
            "add `columns`",
        )?;
        self.footer.iter().try_for_each(|row| plan.within(&row.0.of, Ok, spread))?;
        self.sort.iter().try_for_each(|sort| plan.within(sort, Ok, dims - spread))
    }

    fn formats(&self) -> Vec<Format> {
        [Format::Text, Format::Markdown, Format::Html, Format::Latex, Format::Typst, Format::Csv]
            .into_iter()
            .chain(self.xlsx.then_some(Format::Xlsx))
            .collect()
    }

    fn render(&self, data: &FigureData, format: Format) -> Result<Vec<u8>, Problem> {
        let (sources, footer) = (self.sources(&self.of, data)?, self.sources(&self.footer, data)?);
        let mut down = Shape::union(sources.iter().map(|source| &source.series.array.shape));
        let across = take_named(&mut down, &self.columns);
        let (raw, [most_rows, most_columns]) = (matches!(format, Format::Csv | Format::Xlsx), room(format));
        if down.axes.is_empty() && across.is_none() {
            return Tabular { caption: self.caption.clone(), ..scalars(&sources, data, raw) }.write(format, data.lang);
        }
        let spreads = |source: &Source| across.as_ref().filter(|axis| source.series.array.shape.dims().has(axis.id));
        let mut slots: Vec<Slot> = Vec::new();
        for source in &sources {
            slots.extend(
                (0..spreads(source).map_or(1, |axis| axis.len()))
                    .map(|label| Slot { source, label: spreads(source).map(|_| label) }),
            );
        }
        let at = |slot: &Slot, mut position: Position| {
            across.iter().zip(slot.label).for_each(|(axis, label)| position[axis.id] = label);
            position
        };
        let has_any = |row: &usize| {
            slots.iter().any(|slot| !slot.source.series.array.at(&at(slot, down.position(*row, &ORIGIN))).is_missing())
        };
        let mut rows: Vec<usize> =
            (0..down.cells()).filter(|row| self.drop_empty == Some(false) || has_any(row)).collect();
        sort_rows(&mut rows, &down, &ORIGIN, data.optional(&self.sort)?, self.ascending);
        rows.truncate(self.top.unwrap_or(usize::MAX));
        slots.retain(|slot| {
            let is_filled =
                |row: &usize| !slot.source.series.array.at(&at(slot, down.position(*row, &ORIGIN))).is_missing();
            !self.drop_empty.unwrap_or(!raw && slot.label.is_some()) || rows.is_empty() || rows.iter().any(is_filled)
        });
        let left_out = [rows.len().saturating_sub(most_rows), slots.len().saturating_sub(most_columns)];
        let slots = &slots[..slots.len() - left_out[1]];

        let labels = down.axes.len();
        let mut table = Tabular {
            heads: down.axes.iter().map(|axis| axis.title.clone()).collect(),
            numeric: vec![false; labels],
            labels,
            rows: Vec::new(),
            left_out,
            footer: footer.len(),
            spread: vec![None; labels],
            caption: self.caption.clone(),
        };
        let several = sources.iter().filter(|source| spreads(source).is_some()).count() > 1;
        for Slot { source, label } in slots {
            let head = match across.as_ref().zip(*label).map(|(axis, label)| axis.captioned(label)) {
                Some(label) if several => format!("{}: {label}", source.heading),
                label => label.unwrap_or_else(|| source.heading.clone()),
            };
            let ends: &[&str] = if raw && source.series.is_estimate() { &["", " low", " high"] } else { &[""] };
            table.heads.extend(ends.iter().map(|end| format!("{head}{end}")));
            table.spread.resize(
                table.heads.len(),
                across.as_ref().zip(*label).map(|(axis, label)| [axis.title.clone(), axis.shown(label)]),
            );
            table.numeric.resize(table.heads.len(), source.series.array.ty.is_number());
        }
        for position in rows.iter().take(most_rows).map(|&row| down.position(row, &ORIGIN)) {
            let label = |axis: &std::sync::Arc<Dimension>| match &axis.labels()[position[axis.id]] {
                number @ Value::Exact(_) if raw => number.clone(),
                _ => axis.shown(position[axis.id]).as_str().into(),
            };
            let values = slots.iter().flat_map(|slot| cells(slot.source, slot.source, &at(slot, position), raw));
            table.rows.push(down.axes.iter().map(label).chain(values).collect());
        }
        for source in &footer {
            let blank = || if raw { Value::Missing } else { "".into() };
            let mut row = vec![Value::from(source.heading.as_str())];
            row.resize_with(labels, blank);
            for slot in slots {
                row.extend(
                    cells(source, slot.source, &at(slot, ORIGIN), raw)
                        .into_iter()
                        .map(|cell| slot.label.map_or_else(blank, |_| cell)),
                );
            }
            table.rows.push(row);
        }
        table.write(format, data.lang)
    }
}

impl Table {
    fn sources<'a>(&self, columns: &[Column], data: &'a FigureData) -> Result<Vec<Source<'a>>, Problem> {
        let source = |Column(column): &Column| {
            let series = data.series(&column.of)?;
            let usual = data.notation(series, column.signed.unwrap_or(self.signed));
            let is_exact = column.exact.unwrap_or(self.exact) && !series.is_estimate();
            let notation = Notation { digits: column.digits.map_or(usual.digits, usize::from), is_exact, ..usual };
            Ok(Source { series, notation, heading: column.name.clone().unwrap_or_else(|| series.heading()) })
        };
        columns.iter().map(source).collect()
    }
}

/// One cell for people. For a spreadsheet, the plain value, and the ends of its interval if `column` has those.
fn cells(source: &Source, column: &Source, position: &Position, raw: bool) -> Vec<Value> {
    if !raw {
        return vec![source.notation.show_cell(source.series, position).as_str().into()];
    }
    let ends =
        column.series.is_estimate().then(|| source.series.interval(position).map_or([None; 2], |ends| ends.map(Some)));
    std::iter::once(source.series.array.at(position).clone())
        .chain(ends.into_iter().flatten().map(Value::from))
        .collect()
}

/// Single values read better down the page than across it.
fn scalars(sources: &[Source], data: &FigureData, raw: bool) -> Tabular {
    let widest = sources.iter().find(|source| source.series.is_estimate()).unwrap_or(&sources[0]);
    let row = |source: &Source| [vec![source.heading.as_str().into()], cells(source, widest, &ORIGIN, raw)].concat();
    let rows: Vec<Vec<Value>> = sources.iter().map(row).collect();
    let heads =
        ["metric", "value", "low", "high"][..rows[0].len()].iter().map(|head| data.lang.word(head).into()).collect();
    Tabular {
        heads,
        numeric: (0..rows[0].len()).map(|column| column > 0).collect(),
        labels: 1,
        rows,
        ..Tabular::default()
    }
}

/// Sorts indices into a shape. Missing keys go last, and ties keep their order.
pub fn sort_rows(rows: &mut [usize], shape: &Shape, others: &Position, key: Option<&Series>, ascending: bool) {
    let Some(key) = key else { return };
    let of = |row: usize| key.array.at(&shape.position(row, others));
    rows.sort_by(|&a, &b| {
        let (a, b) = (of(a), of(b));
        a.is_missing().cmp(&b.is_missing()).then(if ascending { a.cmp(b) } else { b.cmp(a) })
    });
}
