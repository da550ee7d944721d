use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Anchor, INK, Plot, RED, Rect, Scale, clip, colour, panels, picked_at};
use super::figure::take_named;
use super::{FigureData, FigurePlan, Format, Renderer};
use crate::array::{Position, Shape};
use crate::expr::{Checked, Dims, Formula};
use crate::metric::DimensionName;
use crate::source::{Problem, Result};

/// A labelled point for each cell. A label that has no room shows on hover.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scatter {
    /// The numbers along the bottom.
    x: Formula,
    /// The numbers up the side.
    y: Formula,
    /// The dimension of the points. The others then make panels; by default every cell is a point.
    points: Option<DimensionName>,
    /// Points where this holds are red squares.
    highlight: Option<Formula>,
    /// Where to draw a dashed vertical line.
    x_line: Option<Formula>,
    /// Where to draw a dashed horizontal line.
    y_line: Option<Formula>,
    /// The words beside each point, in place of its name.
    labels: Option<Formula>,
}

/// Past this, labels would only hide the points.
const MAX_LABELLED: usize = 400;

impl Renderer for Scatter {
    const KIND: &'static str = "scatter";

    fn plan(&self, plan: &mut FigurePlan) -> Result<()> {
        let dims = plan.numbers(&self.x)? | plan.numbers(&self.y)?;
        plan.named(&[&self.points], dims)?;
        self.highlight.iter().try_for_each(|highlight| plan.within(highlight, Checked::condition, dims))?;
        self.x_line.iter().chain(&self.y_line).try_for_each(|line| plan.within(line, Checked::number, Dims::NONE))?;
        self.labels.iter().try_for_each(|labels| plan.within(labels, Ok, dims))?;
        plan.chart(dims, 1)
    }

    fn render(&self, data: &FigureData, _: Format) -> Result<Vec<u8>, Problem> {
        let (x, y, highlight) = (data.series(&self.x)?, data.series(&self.y)?, data.optional(&self.highlight)?);
        let (lines, labels, [width, height]) =
            (data.lines([&self.x_line, &self.y_line])?, data.optional(&self.labels)?, Plot::size(data));
        let places = |side: usize| lines[side].iter().map(|line| line.0);
        let mut rest = Shape::union([&x.array.shape, &y.array.shape]);
        let points = take_named(&mut rest, &self.points)
            .map_or_else(|| std::mem::take(&mut rest), |axis| Shape { axes: vec![axis] });
        let plot = Plot {
            x: Scale::of(&data.axes.x_range, x.extent().chain(places(0)), width, false),
            y: Scale::of(&data.axes.y_range, y.extent().chain(places(1)), height, false),
        };
        let notations = [x, y].map(|series| data.notation(series, false));
        panels(data, &rest, |panel| {
            let mut canvas = plot.canvas(data, [&x.heading(), &y.heading()], &lines);
            let located = |position: Position| Some((position, x.number(&position)?, y.number(&position)?));
            let (inside, outside): (Vec<_>, Vec<_>) = points
                .positions(panel)
                .filter_map(located)
                .partition(|(_, across, up)| plot.x.holds(*across) && plot.y.holds(*up));
            let mut marks = Vec::new();
            for (position, across, up) in inside {
                let is_red = highlight.is_some_and(|highlight| highlight.array.at(&position).is_true());
                let (ink, name) = (if is_red { RED } else { colour(0) }, points.shown(&position).join(", "));
                let label = labels.map(|labels| {
                    (!labels.array.at(&position).is_missing())
                        .then(|| data.notation(labels, false).show_cell(labels, &position))
                });
                let label = label.unwrap_or(Some(name.clone()));
                let hover = format!(
                    "{}: {} = {}; {} = {}",
                    label.as_ref().unwrap_or(&name),
                    data.axes.x_title.as_ref().unwrap_or(&x.heading()),
                    notations[0].show_cell(x, &position),
                    data.axes.y_title.as_ref().unwrap_or(&y.heading()),
                    notations[1].show_cell(y, &position)
                );
                let ([left, top], picked_by) = (plot.point(across, up), picked_at(&points, &position));
                canvas.group(&picked_by, |canvas| {
                    x.interval(&position)
                        .inspect(|[low, high]| canvas.whisker(plot.point(*low, up), plot.point(*high, up), ink));
                    y.interval(&position).inspect(|[low, high]| {
                        canvas.whisker(plot.point(across, *low), plot.point(across, *high), ink)
                    });
                    canvas.marker(left, top, is_red.into(), ink, &hover);
                });
                marks.push((!is_red, left, top, clip(&label.unwrap_or_default()), picked_by));
            }
            Plot::note_outside(data, &mut canvas, outside.len());
            // Highlighted points get the first pick of room for their labels.
            marks.sort_by_key(|mark| mark.0);
            let mut taken: Vec<Rect> = marks.iter().map(|mark| Rect::around(mark.1, mark.2, 4.5)).collect();
            for (is_plain, left, top, label, picked_by) in
                marks.iter().filter(|mark| !mark.3.is_empty()).take(MAX_LABELLED)
            {
                let sides = [
                    (8.0, 0.0, Anchor::Start),
                    (-8.0, 0.0, Anchor::End),
                    (0.0, -13.0, Anchor::Middle),
                    (0.0, 13.0, Anchor::Middle),
                ];
                let corners = [
                    (5.0, -12.0, Anchor::Start),
                    (-5.0, -12.0, Anchor::End),
                    (5.0, 12.0, Anchor::Start),
                    (-5.0, 12.0, Anchor::End),
                ];
                let mut spots = sides.into_iter().chain(corners).map(|(dx, dy, anchor)| (left + dx, top + dy, anchor));
                let is_free = |area: Rect| {
                    area.left >= -6.0 && area.bottom <= height + 8.0 && !taken.iter().any(|other| other.overlaps(&area))
                };
                if let Some((left, top, anchor)) =
                    spots.find(|&(left, top, anchor)| is_free(Rect::of_text(left, top, label, anchor)))
                {
                    taken.push(Rect::of_text(left, top, label, anchor));
                    canvas.group(picked_by, |canvas| {
                        canvas.text(left, top, label, anchor, if *is_plain { INK } else { RED })
                    });
                }
            }
            canvas
        })
    }
}
