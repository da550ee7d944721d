use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Anchor, Canvas, INK, Rect, clip, panels, text_width};
use super::figure::take_named;
use super::{FigureData, FigurePlan, Format, Renderer};
use crate::array::Position;
use crate::expr::{Formula, Value};
use crate::metric::DimensionName;
use crate::source::{Fraction, Problem, Result};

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
}

const ROW_HEIGHT: f64 = 28.0;
const GREY: [f64; 3] = [232.0, 232.0, 232.0];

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
        let colours = |number: f64| match center {
            Some(center) if number == center => shade(GREY, GREY, 0.0),
            Some(center) => {
                let depth = (number - center).abs() / (most - center).max(center - least);
                shade(
                    GREY,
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
        let number_width =
            series.array.values().iter().map(|value| text_width(&notation.show(value))).fold(30.0, f64::max);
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
            let head_width = columns.iter().map(|&column| text_width(&across.shown(column))).fold(0.0, f64::max);
            let slant = head_width > number_width && (head_width + 14.0) * columns.len() as f64 > 720.0;
            let width = 14.0 + if slant { number_width } else { number_width.max(head_width) };
            for (x, &column) in columns.iter().enumerate().map(|(index, column)| (index as f64 * width, column)) {
                if slant {
                    canvas.slanted(x + width / 2.0, -8.0, &clip(&across.shown(column)), Anchor::Start);
                } else {
                    canvas.text(x + width / 2.0, -12.0, &across.shown(column), Anchor::Middle, INK);
                }
                for (y, &row) in rows.iter().enumerate().map(|(index, row)| (index as f64 * ROW_HEIGHT, row)) {
                    let position = at(row, column);
                    let (fill, ink) = series.number(&position).map_or(("none".into(), INK), colours);
                    let hover = format!(
                        "{}, {}: {}",
                        down.shown(row),
                        across.shown(column),
                        notation.show_cell(series, &position)
                    );
                    canvas.rect(Rect::new(x + 1.0, y + 1.0, width - 2.0, ROW_HEIGHT - 2.0), &fill, &hover);
                    canvas.text(
                        x + width / 2.0,
                        y + ROW_HEIGHT / 2.0,
                        &notation.show(series.array.at(&position)),
                        Anchor::Middle,
                        ink,
                    );
                }
            }
            if canvas.is_empty() {
                return canvas;
            }
            canvas.text(
                width * columns.len() as f64 / 2.0,
                canvas.bounds().top - 12.0,
                &across.title,
                Anchor::Middle,
                "#666666",
            );
            canvas.text(-8.0, -12.0, &down.title, Anchor::End, "#666666");
            for (index, &row) in rows.iter().enumerate() {
                canvas.text(-8.0, (index as f64 + 0.5) * ROW_HEIGHT, &clip(&down.shown(row)), Anchor::End, INK);
            }
            let margins = rows
                .iter()
                .flat_map(|&row| columns.iter().filter_map(move |&column| series.interval(&at(row, column))));
            let margin = margins.map(|[low, high]| (high - low) / 2.0).reduce(f64::max);
            let doubt = margin
                .map_or(String::new(), |margin| format!(", ± ≤ {}", data.notation(series, false).show(&margin.into())));
            canvas.text(
                0.0,
                rows.len() as f64 * ROW_HEIGHT + 16.0,
                &(series.heading() + &doubt),
                Anchor::Start,
                "#666666",
            );
            canvas
        })
    }
}
