use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Anchor, Canvas, GREY, INK, RED, Rect, Scale, clip, colour, legend, panels, picked_at};
use super::figure::take_named;
use super::table::sort_rows;
use super::{FigureData, FigurePlan, Format, Renderer};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::{Checked, Dims, Formula};
use crate::metric::DimensionName;
use crate::source::{Problem, Result};

/// Horizontal bars, with a whisker for each interval. Any further dimensions make panels.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bar {
    /// The numbers.
    of: Formula,
    /// The dimension down the side: the last by default.
    rows: Option<DimensionName>,
    /// A dimension that has a bar for each label in every row.
    series: Option<DimensionName>,
    /// Sorts the rows by this formula, highest first.
    sort: Option<Formula>,
    /// Sorts lowest first instead.
    #[serde(default)]
    ascending: bool,
    /// Keeps only this many rows.
    top: Option<usize>,
    /// Bars where this holds are marked in red.
    highlight: Option<Formula>,
    /// Where to draw a dashed vertical line.
    x_line: Option<Formula>,
    /// The words for each row, in place of its name.
    labels: Option<Formula>,
}

const WIDTH: f64 = 420.0;
const BAR_HEIGHT: f64 = 17.0;
const GAP: f64 = 7.0;
/// On a phone a row's name goes over its bars, on a line this high.
const NAME_HEIGHT: f64 = 17.0;

impl Renderer for Bar {
    const KIND: &'static str = "bar";

    fn plan(&self, plan: &mut FigurePlan) -> Result<()> {
        let dims = plan.numbers(&self.of)?;
        plan.named(&[&self.rows, &self.series], dims)?;
        let split = plan.named(&[&self.series], dims)?;
        self.sort.iter().chain(&self.labels).try_for_each(|sort| plan.within(sort, Ok, dims - split))?;
        self.highlight.iter().try_for_each(|highlight| plan.within(highlight, Checked::condition, dims))?;
        self.x_line.iter().try_for_each(|line| plan.within(line, Checked::number, Dims::NONE))?;
        plan.chart(dims, 1 + split.len())
    }

    fn render(&self, data: &FigureData, _: Format) -> Result<Vec<u8>, Problem> {
        let (series, sort, highlight) =
            (data.series(&self.of)?, data.optional(&self.sort)?, data.optional(&self.highlight)?);
        let mut rest = series.array.shape.clone();
        let split = Shape { axes: take_named(&mut rest, &self.series).into_iter().collect() };
        let down = Shape { axes: take_named(&mut rest, &self.rows).or_else(|| rest.axes.pop()).into_iter().collect() };
        let ([lines, _], notation, labels) =
            (data.lines([&self.x_line, &None])?, data.notation(series, false), data.optional(&self.labels)?);
        let width = data.width(WIDTH) * if data.is_narrow { 0.6 } else { 1.0 };
        let bars_in = |panel: &Position, row: usize| Vec::from_iter(split.positions(&down.position(row, panel)));
        let rows_in = |panel: &Position| {
            let has_a_bar = |row: &usize| bars_in(panel, *row).iter().any(|bar| series.number(bar).is_some());
            let mut rows = Vec::from_iter((0..down.cells()).filter(has_a_bar));
            sort_rows(&mut rows, &down, panel, sort, self.ascending);
            rows.truncate(self.top.unwrap_or(usize::MAX));
            rows
        };
        let rows_by_panel = BTreeMap::from_iter(rest.positions(&ORIGIN).map(|panel| (panel, rows_in(&panel))));
        let shown = rows_by_panel.iter().flat_map(|(panel, rows)| rows.iter().flat_map(|row| bars_in(panel, *row)));
        let scale = Scale::of(
            &data.axes.x_range,
            series.extent_at(shown).chain(lines.iter().map(|line| line.0)).chain([0.0]),
            width,
            false,
        );
        let name_height = if data.is_narrow { NAME_HEIGHT } else { 0.0 };
        panels(data, &rest, |panel| {
            let (rows, bars) = (&rows_by_panel[panel], |row: usize| bars_in(panel, row));
            let mut canvas = Canvas::default();
            if rows.is_empty() {
                return canvas;
            }
            let fitted = |height: u16| {
                ((f64::from(height) / rows.len() as f64 - GAP) / split.cells() as f64).max(BAR_HEIGHT - 4.0)
            };
            let bar_height = data.look.height.map_or(BAR_HEIGHT, fitted);
            let row_height = name_height + bar_height * split.cells() as f64 + GAP;
            let height = row_height * rows.len() as f64;
            scale.draw_across(&mut canvas, height, data.axes.x_title.as_ref().unwrap_or(&series.heading()));
            let draw_bar = |canvas: &mut Canvas, label: &str, index: usize, bar: &Position, middle: f64| {
                let Some(number) = series.number(bar) else { return };
                let (is_red, shown) = (
                    highlight.is_some_and(|highlight| highlight.array.at(bar).is_true()),
                    notation.show_cell(series, bar),
                );
                let (left, right) = (scale.at(number.min(0.0)), scale.at(number.max(0.0)));
                let area = Rect::new(left, middle - bar_height / 2.0 + 1.0, (right - left).max(0.8), bar_height - 2.0);
                let name = [vec![label.to_owned()], split.captioned(bar)].concat().join(", ");
                canvas.rect(
                    area,
                    if is_red && split.axes.is_empty() { RED } else { colour(index) },
                    &format!("{name}: {shown}"),
                );
                series
                    .interval(bar)
                    .inspect(|[low, high]| canvas.whisker([scale.at(*low), middle], [scale.at(*high), middle], INK));
                if !split.axes.is_empty() {
                    canvas.marker(width + 14.0, middle, index, colour(index), "");
                }
                if is_red {
                    canvas.bold(width + 24.0, middle, &shown, Anchor::Start, RED);
                } else {
                    canvas.text(width + 24.0, middle, &shown, Anchor::Start, INK);
                }
            };
            for (top, &row) in rows.iter().enumerate().map(|(index, row)| (index as f64 * row_height, row)) {
                let position = down.position(row, panel);
                let label = labels.map_or_else(
                    || down.shown(&position).concat(),
                    |labels| data.notation(labels, false).show_cell(labels, &position),
                );
                canvas.group(&picked_at(&down, &position), |canvas| {
                    match data.is_narrow {
                        true => canvas.text(3.0, top + GAP + name_height / 3.0, &clip(&label), Anchor::Start, INK),
                        false => canvas.text(-10.0, top + row_height / 2.0, &clip(&label), Anchor::End, INK),
                    }
                    for (index, bar) in bars(row).iter().enumerate() {
                        let middle = top + name_height + GAP / 2.0 + bar_height * (index as f64 + 0.5);
                        canvas.group(&picked_at(&split, bar), |canvas| draw_bar(canvas, &label, index, bar, middle));
                    }
                });
            }
            if !data.is_narrow {
                canvas.line(&[[scale.at(0.0), 0.0], [scale.at(0.0), height]], INK, 1.0);
                canvas.text(-10.0, -10.0, data.axes.y_title.as_ref().unwrap_or(&down.axes[0].title), Anchor::End, GREY);
            }
            scale.draw_lines(&mut canvas, height, &lines);
            if !split.axes.is_empty() {
                let name = |bar: Position| (split.captioned(&bar).concat(), picked_at(&split, &bar));
                legend(data, &mut canvas, &Vec::from_iter(split.positions(panel).map(name)));
            }
            canvas
        })
    }
}
