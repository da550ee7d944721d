use schemars::JsonSchema;
use serde::Deserialize;

use super::chart::{Anchor, Canvas, GREEN, INK, RED, Rect, panels, text_width};
use super::{FigureData, FigurePlan, Format, Renderer};
use crate::array::Shape;
use crate::expr::{Checked, Dims, Formula, Value};
use crate::source::{Many, Problem, Result};

/// Rows that each pass, in green, or fail, in red. One that its intervals leave open is grey. Any dimensions make panels.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Verdicts {
    /// The rows: tables with `name`, `pass_if`, `pass`, `fail` and `show`.
    #[schemars(length(min = 1))]
    rows: Vec<VerdictRow>,
}

/// A row of verdicts.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VerdictRow {
    /// What is judged.
    name: String,
    /// The condition for passing.
    pass_if: Formula,
    /// The word for passing: "yes" by default.
    pass: Option<String>,
    /// The word for failing: "no" by default.
    fail: Option<String>,
    /// Values to show beside the verdict.
    #[serde(default)]
    show: Many<Formula>,
}

const ROW_HEIGHT: f64 = 40.0;

impl Renderer for Verdicts {
    const KIND: &'static str = "verdicts";

    fn plan(&self, plan: &mut FigurePlan) -> Result<()> {
        let dims =
            self.rows.iter().map(|row| plan.checked(&row.pass_if, Checked::condition)).collect::<Result<Dims>>()?;
        self.rows.iter().flat_map(|row| row.show.iter()).try_for_each(|shown| plan.within(shown, Ok, dims))
    }

    fn render(&self, data: &FigureData, _: Format) -> Result<Vec<u8>, Problem> {
        let mut rows = Vec::new();
        for row in &self.rows {
            rows.push((
                row,
                data.series(&row.pass_if)?,
                row.show.iter().map(|shown| data.series(shown)).collect::<Result<Vec<_>, _>>()?,
            ));
        }
        let words = self
            .rows
            .iter()
            .flat_map(|row| [row.pass.as_deref(), row.fail.as_deref()])
            .flatten()
            .chain([data.lang.word("inconclusive")]);
        let width = (words.map(text_width).fold(0.0, f64::max) + 50.0).max(data.width(0.0));
        let height =
            data.look.height.map_or(ROW_HEIGHT, |height| (f64::from(height) / rows.len() as f64).max(ROW_HEIGHT));
        // On a phone a row's name goes over its verdict, and its values under it.
        let stacked = if data.is_narrow { 26.0 } else { 0.0 };
        panels(data, &Shape::union(rows.iter().map(|row| &row.1.array.shape)), |position| {
            let mut canvas = Canvas::default();
            for (index, (row, verdict, shown)) in rows.iter().enumerate() {
                let (fill, sign, word) = match verdict.array.at(position) {
                    _ if verdict.is_unsure(position) => ("#666666", "?", data.lang.word("inconclusive")),
                    Value::Boolean(true) => (GREEN, "✓", row.pass.as_deref().unwrap_or(data.lang.word("yes"))),
                    Value::Boolean(false) => (RED, "✗", row.fail.as_deref().unwrap_or(data.lang.word("no"))),
                    _ => ("#666666", "", "–"),
                };
                let middle = (index as f64 + 0.5) * (height + 2.0 * stacked);
                let (left, anchor) = if data.is_narrow { (0.0, Anchor::Start) } else { (-14.0, Anchor::End) };
                canvas.text(left, middle - stacked, &row.name, anchor, INK);
                canvas.rect(Rect::new(0.0, middle - 16.0, width, 32.0), fill, "");
                canvas.text(width / 2.0, middle, &format!("{sign} {word}"), Anchor::Middle, "#ffffff");
                let values = shown.iter().map(|series| {
                    format!(
                        "{} {}{}",
                        series.style.title,
                        data.notation(series, false).show_cell(series, position),
                        series.style.unit
                    )
                });
                canvas.text(
                    if data.is_narrow { 0.0 } else { width + 14.0 },
                    middle + stacked,
                    &values.collect::<Vec<_>>().join(" · "),
                    Anchor::Start,
                    INK,
                );
            }
            canvas
        })
    }
}
