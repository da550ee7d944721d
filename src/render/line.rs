use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Anchor, Canvas, INK, Plot, Scale, clip, colour, legend, panels, picked_at};
use super::figure::take_named;
use super::{FigureData, FigurePlan, Format, Renderer, Series};
use crate::array::{ORIGIN, Position, Shape};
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
    /// Words over each point. One where this is missing has none.
    labels: Option<Formula>,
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
        self.labels.iter().try_for_each(|labels| plan.within(labels, Ok, dims))?;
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
        let has_any = |stop: &(usize, f64)| {
            all.iter().any(|series| {
                series
                    .array
                    .shape
                    .positions(&ORIGIN)
                    .any(|cell| cell[along.id] == stop.0 && series.number(&cell).is_some())
            })
        };
        if self.x_log && numeric {
            stops.truncate(stops.iter().rposition(has_any).unwrap_or(0) + 1);
        }
        let ([width, height], lines, labels) =
            (Plot::size(data), data.lines([&None, &self.y_line])?, data.optional(&self.labels)?);
        let places = |side: usize| lines[side].iter().map(|line| line.0);
        let mut x = match numeric {
            true => Scale::of(&data.axes.x_range, stops.iter().map(|stop| stop.1).chain(places(0)), width, self.x_log),
            false => Scale::of_labels((0..along.len()).map(|index| along.shown(index)).collect(), width),
        };
        x.tick_at(stops.iter().map(|&(index, at)| (at, along.shown(index))).collect());
        let y = Scale::of(
            &data.axes.y_range,
            all.iter().flat_map(|series| series.extent()).chain(places(1)),
            height,
            self.y_log,
        );
        let (plot, along_alone) = (Plot { x, y }, Shape { axes: vec![along.clone()] });
        let is_inside = |at: f64, number: f64| {
            (data.axes.x_range.is_none() || plot.x.holds(at)) && (data.axes.y_range.is_none() || plot.y.holds(number))
        };
        // Gives how many of its points lie outside the ranges.
        let draw_line = |canvas: &mut Canvas, series: &Series, start: &Position, name: &str, nth: usize| {
            let cell = |&(index, at): &(usize, f64)| {
                let position = along_alone.position(index, start);
                (position, at, series.number(&position))
            };
            let (cells, notation) = (Vec::from_iter(stops.iter().map(cell)), data.notation(series, false));
            // A missing cell breaks the line.
            for run in cells.split(|(_, at, number)| number.is_none_or(|number| !is_inside(*at, number))) {
                let edge = |end: usize| {
                    run.iter().filter_map(move |(position, at, _)| Some((*at, series.interval(position)?[end])))
                };
                canvas.band(
                    &Vec::from_iter(edge(0).chain(edge(1).rev()).map(|(at, end)| plot.point(at, end))),
                    colour(nth),
                );
                let points = Vec::from_iter(run.iter().map(|(_, at, number)| plot.point(*at, number.unwrap_or(0.0))));
                if data.look.greyscale {
                    canvas.patterned(&points, nth)
                } else {
                    canvas.line(&points, colour(nth), 2.0)
                }
                for (step, ((position, ..), [left, top])) in run.iter().zip(points).enumerate() {
                    let hover =
                        format!("{name} {}: {}", along.shown(position[along.id]), notation.show_cell(series, position));
                    canvas.group(&picked_at(&along_alone, position), |canvas| {
                        match step % stops.len().div_ceil(MAX_MARKED_POINTS) {
                            0 => canvas.marker(left, top, nth, colour(nth), hover.trim()),
                            _ => canvas.spot([left, top], hover.trim()),
                        }
                        if let Some(labels) = labels.filter(|labels| !labels.array.at(position).is_missing()) {
                            canvas.text(
                                left,
                                top - 14.0,
                                &clip(&data.notation(labels, false).show_cell(labels, position)),
                                Anchor::Middle,
                                INK,
                            );
                        }
                    });
                }
            }
            cells.iter().filter(|(_, at, number)| number.is_some_and(|number| !is_inside(*at, number))).count()
        };
        panels(data, &rest, |panel| {
            let heading = if let [only] = all[..] { only.heading() } else { String::new() };
            let (mut canvas, mut names, mut outside) =
                (plot.canvas(data, [&along.title, &heading], &lines), Vec::new(), 0);
            for series in &all {
                let own = split.only(series.array.shape.dims());
                for start in own.positions(panel) {
                    let name = Vec::from_iter(
                        (all.len() > 1).then(|| series.heading()).into_iter().chain(own.captioned(&start)),
                    )
                    .join(", ");
                    let picked_by = picked_at(&own, &start);
                    canvas.group(&picked_by, |canvas| outside += draw_line(canvas, series, &start, &name, names.len()));
                    names.push((name, picked_by));
                }
            }
            Plot::note_outside(data, &mut canvas, outside);
            if names.len() > 1 {
                legend(data, &mut canvas, &names);
            }
            canvas
        })
    }
}
