use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Anchor, Canvas, GREY, INK, Rect, clip, panels, picked_at, text_width};
use super::figure::take_named;
use super::{FigureData, FigurePlan, Format, Renderer, Series};
use crate::array::{Position, Shape};
use crate::expr::{Formula, Value};
use crate::metric::DimensionName;
use crate::source::{Fraction, Many, Problem, Result};

/// A grid of coloured cells, each with its number. Any further dimensions make panels. Wholly missing rows and columns are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Heatmap {
    /// The numbers.
    of: Formula,
    /// The dimension down the side: the last but one by default.
    rows: Option<DimensionName>,
    /// The dimension along the top: the last by default.
    columns: Option<DimensionName>,
    /// The number that is grey, with red below it and green above. It is 0 if any number is negative; with none, the cells are blue.
    center: Option<Fraction>,
    /// Formulas to show in the margins. One that varies down the side gets a column at the right, and one that varies along the top a row underneath.
    #[serde(default)]
    margins: Many<Formula>,
    /// The words in each cell, in place of its number.
    labels: Option<Formula>,
}

const ROW_HEIGHT: f64 = 28.0;
const NEUTRAL: [f64; 3] = [232.0, 232.0, 232.0];

/// The colour at a depth from 0 to 1 between two, and an ink that reads on it.
fn shade(from: [f64; 3], to: [f64; 3], depth: f64) -> (String, &'static str) {
    let [red, green, blue] = std::array::from_fn(|part| (from[part] + (to[part] - from[part]) * depth).round() as u8);
    (format!("#{red:02x}{green:02x}{blue:02x}"), if depth > 0.7 { "#ffffff" } else { "#111111" })
}

impl Renderer for Heatmap {
    const KIND: &'static str = "heatmap";

    fn plan(&self, plan: &mut FigurePlan) -> Result<()> {
        let dims = plan.numbers(&self.of)?;
        plan.named(&[&self.rows, &self.columns], dims)?;
        self.margins.iter().chain(&self.labels).try_for_each(|formula| plan.within(formula, Ok, dims))?;
        plan.chart(dims, 2)
    }

    fn render(&self, data: &FigureData, _: Format) -> Result<Vec<u8>, Problem> {
        let series = data.series(&self.of)?;
        let mut rest = series.array.shape.clone();
        let (rows, columns) = (take_named(&mut rest, &self.rows), take_named(&mut rest, &self.columns));
        let (Some(across), Some(down)) = (columns.or_else(|| rest.axes.pop()), rows.or_else(|| rest.axes.pop())) else {
            return Ok(Vec::new());
        };
        let numbers = || series.array.values().iter().filter_map(Value::to_f64);
        let (least, most) = (numbers().fold(f64::MAX, f64::min), numbers().fold(f64::MIN, f64::max));
        let center = self.center.as_ref().map(Fraction::to_f64).or((least < 0.0).then_some(0.0));
        // Red and green are the same grey, so without colour the scale runs one way.
        let colours = |number: f64| match center.filter(|_| !data.look.greyscale) {
            Some(center) if number == center => shade(NEUTRAL, NEUTRAL, 0.0),
            Some(center) => {
                let depth = (number - center).abs() / (most - center).max(center - least);
                shade(
                    NEUTRAL,
                    if number < center { [178.0, 24.0, 43.0] } else { [27.0, 120.0, 55.0] },
                    0.15 + 0.85 * depth,
                )
            }
            None => shade(
                [240.0, 246.0, 252.0],
                [8.0, 81.0, 156.0],
                if most > least { (number - least) / (most - least) } else { 0.3 },
            ),
        };
        let notation = data.notation(series, center == Some(0.0));
        let (labels, plane) = (data.optional(&self.labels)?, Shape { axes: vec![down.clone(), across.clone()] });
        let words = |position: &Position| {
            labels.map_or_else(
                || notation.show(series.array.at(position)),
                |labels| clip(&data.notation(labels, false).show(&labels.named(position))),
            )
        };
        let number_width = series
            .array
            .shape
            .positions(&crate::array::ORIGIN)
            .map(|cell| text_width(&words(&cell)))
            .fold(30.0, f64::max);
        let margins = self.margins.iter().map(|margin| data.series(margin)).collect::<Result<Vec<_>, _>>()?;
        let (below, beside): (Vec<_>, Vec<_>) =
            margins.into_iter().partition(|margin| margin.array.shape.dims().has(across.id));
        if below.iter().any(|margin| margin.array.shape.dims().has(down.id)) {
            return Err(Problem::new(
                "a margin varies along both the rows and the columns",
                "reduce it over one, as in `min(x over d)`",
            ));
        }
        panels(data, &rest, |panel| {
            let at = |row: usize, column: usize| -> Position {
                let mut position = *panel;
                (position[down.id], position[across.id]) = (row, column);
                position
            };
            let present = |row, column| series.number(&at(row, column)).is_some();
            let rows: Vec<usize> =
                (0..down.len()).filter(|&row| (0..across.len()).any(|column| present(row, column))).collect();
            let columns: Vec<usize> =
                (0..across.len()).filter(|&column| rows.iter().any(|&row| present(row, column))).collect();
            let mut canvas = Canvas::default();
            if columns.is_empty() {
                return canvas;
            }
            let head_width = columns.iter().map(|&column| text_width(&across.shown(column))).fold(0.0, f64::max);
            let slant = head_width > number_width && (head_width + 14.0) * columns.len() as f64 > data.width(720.0);
            let least_width = if data.is_narrow { 6.0 } else { 14.0 }
                + if slant { number_width } else { number_width.max(head_width) };
            let width = (data.look.width.map_or(0.0, |_| data.width(0.0)) / columns.len() as f64).max(least_width);
            let height =
                data.look.height.map_or(ROW_HEIGHT, |height| (f64::from(height) / rows.len() as f64).max(18.0));
            let [lefts, tops] = [(&columns, width), (&rows, height)]
                .map(|(all, size)| Vec::from_iter(all.iter().enumerate().map(|(nth, at)| (nth as f64 * size, *at))));
            for &(x, column) in &lefts {
                if slant {
                    canvas.slanted(x + width / 2.0, -8.0, &clip(&across.shown(column)), Anchor::Start);
                } else {
                    canvas.text(x + width / 2.0, -12.0, &across.shown(column), Anchor::Middle, INK);
                }
                for &(y, row) in &tops {
                    let position = at(row, column);
                    let (fill, ink) = series.number(&position).map_or(("none".into(), INK), colours);
                    let hover = format!(
                        "{}, {}: {}",
                        down.shown(row),
                        across.shown(column),
                        notation.show_cell(series, &position)
                    );
                    canvas.group(&picked_at(&plane, &position), |canvas| {
                        canvas.rect(Rect::new(x + 1.0, y + 1.0, width - 2.0, height - 2.0), &fill, &hover);
                        canvas.text(x + width / 2.0, y + height / 2.0, &words(&position), Anchor::Middle, ink);
                    });
                }
            }
            let (mut right, mut bottom) = (width * columns.len() as f64, height * rows.len() as f64);
            canvas.text(right / 2.0, canvas.bounds().top - 12.0, &across.title, Anchor::Middle, GREY);
            canvas.text(-8.0, -12.0, &down.title, Anchor::End, GREY);
            tops.iter()
                .for_each(|&(y, row)| canvas.text(-8.0, y + height / 2.0, &clip(&down.shown(row)), Anchor::End, INK));
            let in_margin = |margin: &Series, position: Position| {
                let is_signed = notation.signed && margin.extent().any(|number| number < 0.0);
                data.notation(margin, is_signed).show_cell(margin, &position)
            };
            for margin in &beside {
                let cells = tops.iter().map(|&(y, row)| (y + height / 2.0, in_margin(margin, at(row, 0))));
                let cells = Vec::from_iter(cells.chain([(-12.0, margin.heading())]));
                right += 14.0 + cells.iter().map(|(_, text)| text_width(text)).fold(0.0, f64::max);
                cells.iter().for_each(|(y, text)| canvas.text(right, *y, text, Anchor::End, INK));
            }
            for margin in &below {
                canvas.text(-8.0, bottom + 14.0, &margin.heading(), Anchor::End, INK);
                lefts.iter().for_each(|&(x, column)| {
                    canvas.text(x + width / 2.0, bottom + 14.0, &in_margin(margin, at(0, column)), Anchor::Middle, INK)
                });
                bottom += 24.0;
            }
            // An interval near 0 or 1 reaches further one way than the other.
            let reach = |cell: Position| {
                series.interval(&cell).zip(series.number(&cell)).map(|([low, high], own)| (high - own).max(own - low))
            };
            let reach = rows
                .iter()
                .flat_map(|&row| columns.iter().map(move |&column| at(row, column)))
                .filter_map(reach)
                .reduce(f64::max);
            let (plain, grain) = (data.notation(series, false), 10_f64.powi(notation.digits as i32));
            let doubt = reach.map_or(String::new(), |reach| {
                format!(", ± ≤ {}", plain.show(&((reach * grain - 1e-6).ceil() / grain).into()))
            });
            canvas.text(0.0, bottom + 16.0, &(series.heading() + &doubt), Anchor::Start, GREY);
            canvas
        })
    }
}
