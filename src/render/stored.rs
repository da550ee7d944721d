//! `results.json`. These types are the one source of the file and of its schema.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::{Finding, Results, Stability, Suggestion};
use crate::array::{Array, Dimension, ORIGIN};
use crate::expr::{Type, Value};
use crate::metric::Style;
use crate::source::FORMAT;

/// What a run of one manifest came to.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Results")]
pub struct Stored<'a> {
    format: i64,
    title: &'a str,
    manifest: &'a str,
    /// The `--set` and `--only` flags that it was run with.
    flags: &'a [String],
    /// The most seeds that any cell played.
    seeds: u64,
    fights: u64,
    /// Each dimension's labels, in order.
    dimensions: IndexMap<&'a str, Vec<Json>>,
    metrics: IndexMap<&'a str, Metric<'a>>,
    findings: &'a [Finding],
    notes: &'a [String],
    /// The cards whose text was not wholly read, which were left out.
    #[serde(default, skip_serializing_if = "<[String]>::is_empty")]
    unread: &'a [String],
    replays: &'a [Suggestion],
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    strategies: Vec<StrategyFile<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    robustness: Option<&'a Stability>,
    /// Names and units for people. Results from the first release lack it.
    display: Option<Display<'a>>,
    /// The files that the run wrote beside this one.
    files: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
struct Metric<'a> {
    dims: Vec<&'a str>,
    /// One value, or lists nested in the order of `dims`. A missing cell is null.
    values: Json,
    /// For a metric of fractions, the same cells as text, in lowest terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    exact: Option<Json>,
}

#[derive(Serialize, JsonSchema)]
struct StrategyFile<'a> {
    file: &'a str,
    at: &'a IndexMap<String, Json>,
}

#[derive(Serialize, JsonSchema)]
struct Display<'a> {
    dimensions: IndexMap<&'a str, DimensionDisplay<'a>>,
    metrics: IndexMap<&'a str, MetricDisplay<'a>>,
}

#[derive(Serialize, JsonSchema)]
struct DimensionDisplay<'a> {
    name: &'a str,
    /// A name for each label. It is left out where every label is its own name.
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<Vec<String>>,
}

#[derive(Serialize, JsonSchema)]
struct MetricDisplay<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    unit: Option<&'a str>,
    /// The decimals to show.
    #[serde(skip_serializing_if = "Option::is_none")]
    digits: Option<usize>,
    /// For an estimate, the metrics that hold the low and the high end of its interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<[String; 2]>,
}

impl Metric<'_> {
    fn of(array: &Array) -> Metric<'_> {
        let exactly = |value: &Value| Json::from(value.to_fraction().map(|exact| exact.to_string()));
        Metric {
            dims: array.shape.axes.iter().map(|axis| axis.name()).collect(),
            values: array.nested(&array.shape, &ORIGIN, Value::to_json),
            exact: (array.ty == Type::Fraction).then(|| array.nested(&array.shape, &ORIGIN, exactly)),
        }
    }
}

impl DimensionDisplay<'_> {
    fn of(axis: &Dimension) -> DimensionDisplay<'_> {
        let names = Vec::from_iter((0..axis.len()).map(|index| axis.shown(index)));
        let differ = names.iter().zip(axis.labels()).any(|(name, label)| *name != label.to_string());
        DimensionDisplay { name: &axis.title, labels: differ.then_some(names) }
    }
}

impl Results {
    fn metric_display<'a>(&self, id: &str, style: &'a Style) -> MetricDisplay<'a> {
        let stem = id.strip_suffix(".value").map_or_else(|| format!("{id}_"), |metric| format!("{metric}."));
        let ends = ["low", "high"].map(|end| format!("{stem}{end}"));
        let is_estimate = id.contains('.') && ends.iter().all(|end| self.metrics.contains_key(end));
        MetricDisplay {
            name: &style.title,
            unit: (!style.unit.is_empty()).then_some(&style.unit),
            digits: style.digits,
            interval: is_estimate.then_some(ends),
        }
    }

    pub fn stored<'a>(&'a self, files: Vec<&'a str>) -> Stored<'a> {
        let axes = || self.dimensions.axes.iter();
        let labels = |axis: &Dimension| axis.labels().iter().map(Value::to_json).collect();
        let shown = self.public_metrics().map(|(id, _)| (id, self.metric_display(id, &self.metrics[id].1)));
        Stored {
            format: FORMAT,
            title: &self.title,
            manifest: &self.manifest,
            flags: &self.flags,
            seeds: self.seeds,
            fights: self.fights,
            dimensions: axes().map(|axis| (axis.name(), labels(axis))).collect(),
            metrics: self.public_metrics().map(|(id, array)| (id, Metric::of(array))).collect(),
            findings: &self.findings,
            notes: &self.notes,
            unread: &self.unread,
            replays: &self.replays,
            strategies: self.strategies.iter().map(|(file, at, _)| StrategyFile { file, at }).collect(),
            robustness: self.stability.as_ref(),
            display: Some(Display {
                dimensions: axes().map(|axis| (axis.name(), DimensionDisplay::of(axis))).collect(),
                metrics: shown.collect(),
            }),
            files,
        }
    }
}

/// JSON with a line for each dimension, metric and finding, which keeps diffs small.
pub fn lay_out(json: &Json) -> String {
    fn at_depth(json: &Json, depth: usize) -> String {
        let (lines, [open, close]): (Vec<String>, _) = match json {
            Json::Object(entries) if depth < 2 && !entries.is_empty() => (
                entries
                    .iter()
                    .map(|(key, value)| format!("{}: {}", Json::from(key.as_str()), at_depth(value, depth + 1)))
                    .collect(),
                ['{', '}'],
            ),
            Json::Array(items) if depth < 2 && !items.is_empty() => {
                (items.iter().map(Json::to_string).collect(), ['[', ']'])
            }
            _ => return json.to_string(),
        };
        let indent = "  ".repeat(depth);
        format!("{open}\n{indent}  {}\n{indent}{close}", lines.join(&format!(",\n{indent}  ")))
    }
    at_depth(json, 0) + "\n"
}
