use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Plot, Scale, colour, legend, panels};
use super::figure::take_named;
use super::{FigureData, FigurePlan, Format, Renderer, Series};
use crate::array::Shape;
use crate::expr::{Checked, Dims, Formula};
use crate::metric::DimensionName;
use crate::source::{Errors, Many, Problem, Result};

/// Lines along a dimension, with a band for each interval. Any further dimensions make panels.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Line {
    /// The numbers: one formula, or several that share a scale.
    of: Many<Formula>,
    /// The dimension along the bottom: the first by default.
    x: Option<DimensionName>,
    /// The dimension that has a line for each label: the last of the others by default.
    series: Option<DimensionName>,
    /// Where to draw a dashed horizontal line.
    y_line: Option<Formula>,
    /// Makes the scale along the bottom logarithmic.
    #[serde(default)]
    x_log: bool,
    /// Makes the scale up the side logarithmic.
    #[serde(default)]
    y_log: bool,
}

/// Seven colours and five markers make this many different looks.
const MAX_LINES: usize = 35;
const MAX_MARKED_POINTS: usize = 60;

impl Renderer for Line {
    const KIND: &'static str = "line";

    fn plan(&self, plan: &mut FigurePlan) -> Result<()> {
        let dims: Dims = Errors::all(self.of.iter().map(|formula| plan.numbers(formula)))?.into_iter().collect();
        let named = plan.named(&[&self.x, &self.series], dims)?;
        plan.require(
            self.x.is_some() || named != dims || dims.is_empty(),
            "no dimension is left for the bottom",
            "remove `series`",
        )?;
        self.y_line.iter().try_for_each(|line| plan.within(line, Checked::number, Dims::NONE))?;
        plan.chart(dims, 1)
    }

    fn render(&self, data: &FigureData, _: Format) -> Result<Vec<u8>, Problem> {
        let all = self.of.iter().map(|formula| data.series(formula)).collect::<Result<Vec<&Series>, _>>()?;
        let mut rest = Shape::union(all.iter().map(|series| &series.array.shape));
        let named_series = take_named(&mut rest, &self.series);
        let along = take_named(&mut rest, &self.x).unwrap_or_else(|| rest.axes.remove(0));
        let split = Shape { axes: named_series.or_else(|| rest.axes.pop()).into_iter().collect() };
        if all.len() * split.cells() > MAX_LINES {
            return Err(Problem::new(
                format!("this chart is past the limit of {MAX_LINES} lines"),
                "pick fewer, or use a heatmap",
            ));
        }
        let numeric = along.ty.is_number();
        let mut stops: Vec<(usize, f64)> = along
            .labels()
            .iter()
            .enumerate()
            .map(|(index, label)| (index, label.to_f64().unwrap_or(index as f64)))
            .collect();
        stops.sort_by(|a, b| a.1.total_cmp(&b.1));
        let scale = |is_logarithmic: bool, numbers: Vec<f64>, length| {
            if is_logarithmic { Scale::logarithmic(numbers, length) } else { Scale::covering(numbers, length) }
        };
        let has_any = |stop: &(usize, f64)| {
            all.iter().any(|series| {
                series
                    .array
                    .shape
                    .positions(&crate::array::ORIGIN)
                    .any(|cell| cell[along.id] == stop.0 && series.number(&cell).is_some())
            })
        };
        if self.x_log && numeric {
            stops.truncate(stops.iter().rposition(has_any).unwrap_or(0) + 1);
        }
        let mut x = match numeric {
            true => scale(self.x_log, stops.iter().map(|stop| stop.1).collect(), Plot::WIDTH),
            false => Scale::of_labels((0..along.len()).map(|index| along.shown(index)).collect(), Plot::WIDTH),
        };
        x.tick_at(stops.iter().map(|&(index, at)| (at, along.shown(index))).collect());
        let y_line = data.constant(&self.y_line)?;
        let plot = Plot {
            x,
            y: scale(self.y_log, all.iter().flat_map(|series| series.extent()).chain(y_line).collect(), Plot::HEIGHT),
        };
        panels(data, &rest, |panel| {
            let mut canvas =
                plot.canvas(&along.title, &if let [only] = all[..] { only.heading() } else { String::new() });
            plot.reference_lines(&mut canvas, None, y_line);
            let mut names = Vec::new();
            for series in &all {
                let (own, notation) = (split.only(series.array.shape.dims()), data.notation(series, false));
                for start in own.positions(panel) {
                    let name = (all.len() > 1)
                        .then(|| series.heading())
                        .into_iter()
                        .chain(own.captioned(&start))
                        .collect::<Vec<_>>()
                        .join(", ");
                    let cells: Vec<_> = stops
                        .iter()
                        .map(|&(index, at)| {
                            let mut position = start;
                            position[along.id] = index;
                            (position, at, series.number(&position))
                        })
                        .collect();
                    // A missing cell breaks the line.
                    for run in cells.split(|cell| cell.2.is_none()) {
                        let edge = |end: usize| {
                            run.iter().filter_map(move |(position, at, _)| Some((*at, series.interval(position)?[end])))
                        };
                        let outline: Vec<_> =
                            edge(0).chain(edge(1).rev()).map(|(at, end)| plot.point(at, end)).collect();
                        canvas.band(&outline, colour(names.len()));
                        let points: Vec<_> =
                            run.iter().map(|(_, at, number)| plot.point(*at, number.unwrap_or(0.0))).collect();
                        canvas.line(&points, colour(names.len()), 2.0);
                        for ((position, ..), [left, top]) in
                            run.iter().zip(points).step_by(stops.len().div_ceil(MAX_MARKED_POINTS))
                        {
                            let hover = format!(
                                "{name} {}: {}",
                                along.shown(position[along.id]),
                                notation.show_cell(series, position)
                            );
                            canvas.marker(left, top, names.len(), colour(names.len()), hover.trim());
                        }
                    }
                    names.push(name);
                }
            }
            if names.len() > 1 {
                legend(&mut canvas, Plot::WIDTH + 24.0, 0.0, &names);
            }
            canvas
        })
    }
}
