use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Anchor, Canvas, INK, RED, Rect, Scale, clip, colour, legend, panels};
use super::figure::take_named;
use super::table::sort_rows;
use super::{FigureData, FigurePlan, Format, Renderer};
use crate::array::{Position, Shape};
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
}

const WIDTH: f64 = 420.0;
const BAR_HEIGHT: f64 = 17.0;
const GAP: f64 = 7.0;

impl Renderer for Bar {
    const KIND: &'static str = "bar";

    fn plan(&self, plan: &mut FigurePlan) -> Result<()> {
        let dims = plan.numbers(&self.of)?;
        plan.named(&[&self.rows, &self.series], dims)?;
        let split = plan.named(&[&self.series], dims)?;
        self.sort.iter().try_for_each(|sort| plan.within(sort, Ok, dims - split))?;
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
        let (x_line, notation) = (data.constant(&self.x_line)?, data.notation(series, false));
        let scale = Scale::covering(series.extent().chain(x_line).chain([0.0]), WIDTH);
        let row_height = BAR_HEIGHT * split.cells() as f64 + GAP;
        panels(data, &rest, |panel| {
            let bars = |row: usize| split.positions(&down.position(row, panel)).collect::<Vec<Position>>();
            let mut rows: Vec<usize> =
                (0..down.cells()).filter(|&row| bars(row).iter().any(|bar| series.number(bar).is_some())).collect();
            sort_rows(&mut rows, &down, panel, sort, self.ascending);
            rows.truncate(self.top.unwrap_or(usize::MAX));
            let (mut canvas, height) = (Canvas::default(), row_height * rows.len() as f64);
            if rows.is_empty() {
                return canvas;
            }
            scale.draw_across(&mut canvas, height, &series.heading());
            for (top, &row) in rows.iter().enumerate().map(|(index, row)| (index as f64 * row_height, row)) {
                let label = down.shown(&down.position(row, panel)).concat();
                canvas.text(-10.0, top + row_height / 2.0, &clip(&label), Anchor::End, INK);
                for (index, bar) in bars(row).iter().enumerate() {
                    let Some(number) = series.number(bar) else { continue };
                    let is_red = highlight.is_some_and(|highlight| highlight.array.at(bar).is_true());
                    let (middle, shown) =
                        (top + GAP / 2.0 + BAR_HEIGHT * (index as f64 + 0.5), notation.show_cell(series, bar));
                    let (left, right) = (scale.at(number.min(0.0)), scale.at(number.max(0.0)));
                    let area =
                        Rect::new(left, middle - BAR_HEIGHT / 2.0 + 1.0, (right - left).max(0.8), BAR_HEIGHT - 2.0);
                    canvas.rect(
                        area,
                        if is_red && split.axes.is_empty() { RED } else { colour(index) },
                        &format!("{label}: {shown}"),
                    );
                    series.interval(bar).inspect(|[low, high]| {
                        canvas.whisker([scale.at(*low), middle], [scale.at(*high), middle], INK)
                    });
                    if !split.axes.is_empty() {
                        canvas.marker(WIDTH + 14.0, middle, index, colour(index), &split.shown(bar).concat());
                    }
                    if is_red {
                        canvas.bold(WIDTH + 24.0, middle, &shown, Anchor::Start, RED);
                    } else {
                        canvas.text(WIDTH + 24.0, middle, &shown, Anchor::Start, INK);
                    }
                }
            }
            canvas.line(&[[scale.at(0.0), 0.0], [scale.at(0.0), height]], INK, 1.0);
            x_line.inspect(|&line| canvas.dashed(&[[scale.at(line), 0.0], [scale.at(line), height]]));
            canvas.text(-10.0, -10.0, &down.axes[0].title, Anchor::End, "#666666");
            if !split.axes.is_empty() {
                let (names, left): (Vec<_>, _) =
                    (split.positions(panel).map(|bar| split.captioned(&bar).concat()).collect(), canvas.bounds().right);
                legend(&mut canvas, left + 20.0, 0.0, &names);
            }
            canvas
        })
    }
}
