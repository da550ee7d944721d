//! What the charts share: a canvas that grows to fit, axes, legends and panels.

mod axes;
mod canvas;

pub use axes::{Plot, Scale};
pub use canvas::{Anchor, Canvas, FAINT, INK, Rect, SVG_START, clip, text_width};

use super::{FigureData, FigurePlan};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::Dims;
use crate::source::{Problem, Result};

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [&str; 7] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555"];
pub const RED: &str = "#c62828";
pub const GREEN: &str = "#2e7d32";

const MAX_MARKS: usize = 50_000;
const MAX_PANELS: usize = 64;

pub fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

impl FigurePlan<'_> {
    /// Checks that a chart has the dimensions that it needs, and is small enough to read.
    pub(crate) fn chart(&self, dims: Dims, least: usize) -> Result<()> {
        let cause = format!("this chart needs an array with at least {least} dimension(s), and has {}", dims.len());
        self.require(dims.len() >= least, &cause, "a table can show it")?;
        let cause = format!("this chart has {} marks, past the limit of {MAX_MARKS}", self.shape(dims).cells());
        self.require(
            self.shape(dims).cells() <= MAX_MARKS,
            &cause,
            "pick a label with `x[d = ...]`, reduce over a dimension, or use a table",
        )
    }
}

/// One panel for each cell of the dimensions that a chart does not draw, stacked.
pub fn panels(data: &FigureData, rest: &Shape, draw: impl Fn(&Position) -> Canvas) -> Result<Vec<u8>, Problem> {
    if rest.cells() > MAX_PANELS {
        let cause = format!("this chart would have {} panels, past the limit of {MAX_PANELS}", rest.cells());
        return Err(Problem::new(
            cause,
            format!("pick a label of `{}`, or reduce over it", rest.names().join("` or `")),
        ));
    }
    let (mut page, mut top) = (Canvas::default(), 0.0);
    for position in rest.positions(&ORIGIN) {
        let mut panel = draw(&position);
        if panel.is_empty() {
            continue;
        }
        if !rest.axes.is_empty() {
            let labels =
                rest.axes.iter().zip(rest.shown(&position)).map(|(axis, label)| format!("{} = {label}", axis.title));
            let bounds = panel.bounds();
            panel.bold(bounds.left, bounds.top - 14.0, &labels.collect::<Vec<_>>().join(", "), Anchor::Start, INK);
        }
        let labels = rest.axes.iter().zip(rest.shown(&position)).map(|(axis, label)| [axis.title.clone(), label]);
        top = page.place(panel, top, &super::escape::picked_by(labels)) + 24.0;
    }
    if page.is_empty() {
        page.text(0.0, 0.0, data.lang.word("nothing"), Anchor::Start, INK);
    }
    Ok(page.finish(data.title()).into_bytes())
}

/// Names down the page, each beside its colour and marker.
pub fn legend(canvas: &mut Canvas, left: f64, top: f64, names: &[String]) {
    for (series, name) in names.iter().enumerate() {
        let y = top + 8.0 + 20.0 * series as f64;
        canvas.marker(left + 5.0, y, series, colour(series), name);
        canvas.text(left + 16.0, y, &clip(name), Anchor::Start, INK);
    }
}
