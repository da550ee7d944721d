//! What the charts share: a canvas that grows to fit, axes, legends and panels.

mod axes;
mod canvas;
mod look;

pub use axes::{Plot, Scale};
pub use canvas::{Anchor, Canvas, FAINT, GREY, INK, Rect, SVG_START, clip, text_width};
pub use look::{Axes, Chart, Look};

use super::{FigureData, FigurePlan};
use crate::array::{ORIGIN, Position, Shape};
use crate::expr::{Dims, Formula};
use crate::source::{Problem, Result};

/// Okabe and Ito's colours, which stay apart under colour blindness.
const COLOURS: [&str; 7] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#555555"];
pub const RED: &str = "#c62828";
pub const GREEN: &str = "#2e7d32";

const NARROW_WIDTH: f64 = 280.0;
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
        let height = panel.bounds().bottom - panel.bounds().top + 24.0;
        page.place(panel, top, &format!(" data-height=\"{height:.0}\"{}", picked_at(rest, &position)));
        top += height;
    }
    if page.is_empty() {
        page.text(0.0, 0.0, data.lang.word("nothing"), Anchor::Start, INK);
    }
    let area = page.bounds();
    if data.look.show_title {
        page.bold(area.left, area.top - 22.0, data.title(), Anchor::Start, INK);
    }
    let lines =
        data.look.caption.iter().flat_map(|caption| wrapped(caption, (area.right - area.left).max(NARROW_WIDTH)));
    for (nth, line) in lines.enumerate() {
        page.group(" class=\"caption\"", |page| {
            page.text(area.left, area.bottom + 22.0 + 18.0 * nth as f64, &line, Anchor::Start, GREY)
        });
    }
    let svg = page.finish(data.title());
    Ok(if data.look.greyscale { look::in_grey(&svg) } else { svg }.into_bytes())
}

/// A line breaks at a space, or after any wide character.
fn wrapped(text: &str, width: f64) -> Vec<String> {
    let mut lines = vec![String::new()];
    for word in text.split_inclusive(|mark: char| mark.is_whitespace() || mark.len_utf8() > 2) {
        let last = lines.len() - 1;
        if text_width(&lines[last]) + text_width(word) > width && !word.starts_with(['，', '。', '；', '）'])
            || lines[last].ends_with('\n')
        {
            lines.push(word.into());
        } else {
            lines[last] += word;
        }
    }
    lines
}

/// The attribute by which a page's pickers find what belongs to a cell.
pub fn picked_at(shape: &Shape, position: &Position) -> String {
    super::escape::picked_by(
        shape.axes.iter().zip(shape.shown(position)).map(|(axis, label)| [axis.title.clone(), label]),
    )
}

impl FigureData<'_> {
    /// Of the area that the marks are in.
    pub(super) fn width(&self, usual: f64) -> f64 {
        let width = self.look.width.map_or(usual, f64::from);
        if self.is_narrow { width.min(NARROW_WIDTH) } else { width }
    }

    /// Where each vertical line stands and each horizontal one lies, with its name. `own` are the chart's `x_line` and `y_line`.
    pub(super) fn lines(&self, own: [&Option<Formula>; 2]) -> Result<[Vec<(f64, &str)>; 2], Problem> {
        let mut found = [Vec::new(), Vec::new()];
        let named = self.axes.lines.iter().map(|line| ([&line.x, &line.y], line.name.as_str()));
        for (sides, name) in named.chain([(own, "")]) {
            for (side, at) in sides.into_iter().enumerate() {
                found[side].extend(self.constant(at)?.map(|at| (at, name)));
            }
        }
        Ok(found)
    }
}

/// Names down the page, each beside its colour and marker, and with what a picker finds it by. On a phone they go underneath.
pub fn legend(data: &FigureData, canvas: &mut Canvas, names: &[(String, String)]) {
    let area = canvas.bounds();
    let (left, top) = if data.is_narrow { (area.left, area.bottom + 8.0) } else { (area.right + 20.0, 0.0) };
    for (series, (name, picked_by)) in names.iter().enumerate() {
        let y = top + 8.0 + 20.0 * series as f64;
        canvas.group(picked_by, |canvas| {
            canvas.marker(left + 5.0, y, series, colour(series), "");
            canvas.text(left + 16.0, y, &clip(name), Anchor::Start, INK);
        });
    }
}
