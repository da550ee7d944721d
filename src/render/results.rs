//! What an experiment came to.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value as Json;

use super::figure::Notation;
use super::{Drawn, Format, Lang, Series, Stability};
use crate::array::{Array, ORIGIN, Shape};
use crate::metric::Style;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Hard,
    Soft,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Finding {
    pub id: String,
    pub severity: Severity,
    /// Its cell: a label for each dimension.
    pub at: IndexMap<String, Json>,
    pub message: String,
    /// The message for people, where that differs.
    #[serde(skip)]
    pub sentence: Option<String>,
    /// Whether the intervals leave it open.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inconclusive: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seeds_needed: Option<u64>,
    /// On a threshold's last finding, how many more were past the cap.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more: Option<usize>,
    /// How far past its limit it is, relative to the size of what is compared.
    #[serde(skip)]
    pub excess: f64,
    /// An audit's findings count from the one that matters most, and may have a size and a number that mends them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size: Option<Size>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
}

/// With its 95% interval.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Size {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub games: u64,
}

/// A number of the spec, and another value for it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Change {
    pub path: String,
    pub from: i64,
    pub to: i64,
}

impl Change {
    /// As `--set` takes it.
    pub fn setting(&self) -> String {
        format!("{}={}", self.path, self.to)
    }
}

/// The change that mends a finding.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Fix {
    #[serde(flatten)]
    pub change: Change,
    /// The same number in the card's upgrades, which changes with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub upgrades: Vec<Change>,
    /// The change in words, with its measured effect.
    #[serde(default)]
    pub summary: String,
    /// What tries it on the command line.
    #[serde(default)]
    pub flag: String,
}

impl Finding {
    pub fn new(id: &str, severity: Severity, at: IndexMap<String, Json>, message: String) -> Finding {
        let (seeds_needed, more, rank, size, fix, sentence) = Default::default();
        Finding {
            id: id.into(),
            severity,
            at,
            message,
            sentence,
            inconclusive: false,
            excess: 0.0,
            seeds_needed,
            more,
            rank,
            size,
            fix,
        }
    }

    /// Its cell, like `policy = tank, shift = 0`.
    pub fn cell(&self) -> String {
        describe_cell(&self.at)
    }
}

pub fn describe_cell(at: &IndexMap<String, Json>) -> String {
    let shown = |label: &Json| label.as_str().map_or_else(|| label.to_string(), String::from);
    at.iter().map(|(dimension, label)| format!("{dimension} = {}", shown(label))).collect::<Vec<_>>().join(", ")
}

/// A fight worth replaying.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Suggestion {
    pub why: String,
    pub at: IndexMap<String, Json>,
    pub seed: u64,
    pub command: String,
    /// The rank of the finding that it shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finding: Option<usize>,
    /// Play by play, for reports.
    #[serde(skip)]
    pub log: String,
    /// The same game without the card that it is about.
    #[serde(skip)]
    pub beside: String,
    /// The table at each decision, for a page.
    #[serde(skip)]
    pub steps: Option<Json>,
}

#[derive(Default)]
pub struct Results {
    pub title: String,
    pub lang: Lang,
    pub manifest: String,
    /// The name of the game, and those of the policies that played it.
    pub game: Option<String>,
    pub players: Option<String>,
    /// The cards whose text was not wholly read, which were left out.
    pub unread: Vec<String>,
    /// The `--set` and `--only` flags that it was run with.
    pub flags: Vec<String>,
    pub dimensions: Shape,
    /// The hidden ones too, which templates may read.
    pub metrics: IndexMap<String, (Array, Style)>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    pub replays: Vec<Suggestion>,
    /// The most seeds that any cell played.
    pub seeds: u64,
    pub fights: u64,
    pub figures: Vec<Drawn>,
    /// Whether the manifest names none, so that nothing says which table matters most.
    pub has_default_figures: bool,
    /// Whether it has any metric of an audit.
    pub is_review: bool,
    pub has_estimates: bool,
    pub stability: Option<Stability>,
    /// Each with its file and its cell.
    pub strategies: Vec<(String, IndexMap<String, Json>, std::sync::Arc<crate::solve::cfr::Strategy>)>,
}

impl Results {
    pub fn has_hard_finding(&self) -> bool {
        self.findings.iter().any(|finding| finding.severity == Severity::Hard)
    }

    /// The notes for people, who do not see `flags`: they also say what `--only` or an unread text has left out.
    pub fn shown_notes(&self) -> Vec<String> {
        let only: Vec<&str> = self.flags.iter().map(String::as_str).filter(|flag| flag.starts_with("--only")).collect();
        let partial = (!only.is_empty()).then(|| self.lang.phrase("only", &[&only.join(" ")]));
        let unread = (!self.unread.is_empty())
            .then(|| self.lang.phrase("unread_cards", &[&self.unread.len(), &self.unread.join(", ")]));
        partial.into_iter().chain(unread).chain(self.notes.iter().cloned()).collect()
    }

    pub fn public_metrics(&self) -> impl Iterator<Item = (&str, &Array)> {
        self.metrics.iter().filter(|(id, _)| !id.starts_with('_')).map(|(id, (array, _))| (id.as_str(), array))
    }

    /// A single value as people are shown it.
    pub fn scalar(&self, id: &str) -> Option<String> {
        let (array, style) = self.metrics.get(id).filter(|(array, _)| array.shape.axes.is_empty())?;
        let series = Series::new(array.clone(), style.clone());
        Some(
            Notation { digits: series.digits(), signed: false, is_exact: false, lang: self.lang }
                .show(&series.named(&ORIGIN)),
        )
    }

    /// The title of each dimension of a cell, and the name of its label.
    pub fn named_cell(&self, at: &IndexMap<String, Json>) -> Vec<[String; 2]> {
        let named = |(dimension, label): (&String, &Json)| {
            let (axis, label) = (
                self.dimensions.axes.iter().find(|axis| axis.name() == dimension),
                label.as_str().map_or_else(|| label.to_string(), String::from),
            );
            let name = axis.and_then(|axis| Some(axis.shown(axis.find_written(&label).ok()?)));
            [axis.map_or(dimension, |axis| &axis.title).clone(), name.unwrap_or(label)]
        };
        at.iter().map(named).collect()
    }

    /// From the one that matters most: failures, an audit's by rank, other sure ones, and open ones. A threshold's go by size.
    pub fn ranked_findings(&self) -> Vec<&Finding> {
        let mut all = Vec::from_iter(&self.findings);
        for own in all.chunk_by_mut(|one, other| one.id == other.id) {
            own.sort_by(|one, other| one.more.cmp(&other.more).then(other.excess.total_cmp(&one.excess)));
        }
        all.sort_by_key(|finding| {
            (finding.severity != Severity::Hard, finding.rank.unwrap_or(usize::MAX), finding.inconclusive)
        });
        all
    }

    /// What was played, by whom and how often.
    pub fn about(&self) -> Vec<String> {
        let (lang, is_played) = (self.lang, self.fights > 0 || self.is_review);
        let lines = [
            (!self.unread.is_empty()).then(|| lang.phrase("about_unread", &[&self.unread.len()])),
            self.game.as_ref().map(|game| lang.phrase("about_game", &[game])),
            self.players.as_ref().filter(|_| is_played).map(|players| lang.phrase("about_players", &[players])),
            (self.fights > 0).then(|| {
                lang.phrase("about_fights", &[&indicatif::HumanCount(self.fights), &indicatif::HumanCount(self.seeds)])
            }),
            Some(match self.flags.is_empty() {
                true => lang.phrase("about_manifest", &[&self.manifest]),
                false => lang.phrase("about_flags", &[&self.manifest, &self.flags.join(" ")]),
            }),
        ];
        lines.into_iter().flatten().collect()
    }

    /// What the marks in its figures mean.
    pub fn key(&self) -> Vec<&str> {
        let texts = Vec::from_iter(
            self.figures.iter().filter_map(|figure| figure.text(Format::Html).or(figure.text(Format::Svg))),
        );
        let has = |marks: &[&str]| texts.iter().any(|text| marks.iter().any(|mark| text.contains(mark)));
        let entries = [
            ("key_brackets", self.has_estimates),
            ("key_open", has(&["?<"])),
            ("key_missing", has(&[">–<"])),
            ("key_dashes", has(&["stroke=\"#777777\""])),
            ("key_red", has(&["fill=\"#c62828\""])),
            ("key_heat", has(&["fill=\"#111111\""])),
            ("key_tags", self.findings.iter().any(|finding| finding.rank.is_none())),
        ];
        entries.into_iter().filter(|(_, is_used)| *is_used).map(|(key, _)| self.lang.word(key)).collect()
    }
}
