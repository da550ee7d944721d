//! What repeating an experiment showed, as data and as tables.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::results::describe_cell;
use super::{Finding, Format, Lang, Tabular};

#[derive(Default, Serialize, JsonSchema)]
pub struct Stability {
    pub repeats: Vec<String>,
    pub findings: Vec<Survival>,
    pub limits: Vec<Limit>,
    pub flips: Vec<Flip>,
}

#[derive(Serialize, JsonSchema)]
pub struct Survival {
    pub id: String,
    pub at: IndexMap<String, Json>,
    /// In the run itself.
    pub fired: bool,
    pub fired_in: Vec<String>,
    pub survives: bool,
}

impl Survival {
    pub fn of(finding: &Finding, fired: bool) -> Survival {
        Survival { id: finding.id.clone(), at: finding.at.clone(), fired, fired_in: Vec::new(), survives: false }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Limit {
    pub id: String,
    pub limit: f64,
    pub flips_at: f64,
    /// The range of `flips_at` over the repeats.
    pub low: f64,
    pub high: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct Flip {
    pub id: String,
    pub knob: String,
    pub at: IndexMap<String, Json>,
    pub quiet_at: Json,
    pub fires_at: Json,
}

/// Four significant digits, and every digit before the point.
pub fn briefly(number: f64) -> String {
    let digits = if number == 0.0 { 0.0 } else { (3.0 - number.abs().log10().floor()).clamp(0.0, 12.0) };
    let text = format!("{number:.*}", digits as usize);
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

impl Stability {
    /// Each table that has rows, under its title.
    pub fn tables(&self, format: Format, lang: Lang) -> Vec<(String, String)> {
        let yes = |flag: bool| lang.word(if flag { "yes" } else { "no" }).to_owned();
        let findings = self.findings.iter().map(|finding| {
            let count = format!("{} / {}", finding.fired_in.len(), self.repeats.len());
            vec![finding.id.clone(), describe_cell(&finding.at), yes(finding.fired), count, yes(finding.survives)]
        });
        let limits = self.limits.iter().map(|limit| {
            [vec![limit.id.clone()], [limit.limit, limit.flips_at, limit.low, limit.high].map(briefly).into()].concat()
        });
        let flips = self.flips.iter().map(|flip| {
            vec![
                flip.id.clone(),
                describe_cell(&flip.at),
                flip.knob.clone(),
                flip.quiet_at.to_string(),
                flip.fires_at.to_string(),
            ]
        });
        let tables: [(_, _, _, Vec<_>); 3] = [
            ("survival", ["threshold", "cell", "fired", "repeats", "survives"], 2, findings.collect()),
            ("limits", ["threshold", "limit", "flips_at", "lowest", "highest"], 1, limits.collect()),
            ("flips", ["threshold", "cell", "knob", "quiet_at", "fires_at"], 3, flips.collect()),
        ];
        let filled = tables.into_iter().filter(|(.., rows)| !rows.is_empty());
        filled
            .map(|(title, heads, labels, rows)| {
                (
                    lang.word(title).into(),
                    Tabular::of_text(&heads.map(|head| lang.word(head)), labels, rows).text(format, lang),
                )
            })
            .collect()
    }
}
