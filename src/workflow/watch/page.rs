//! The live page: the report, its state, and the two things that a designer can ask for.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Number;

use crate::workflow::server::Site;

const BLANK: &str = "<!doctype html><html lang=\"en\"><meta charset=\"utf-8\"><link rel=\"icon\" href=\"data:,\"><title>ashlab</title><body>";
const STYLE: &str = include_str!("../../../templates/live/live.css");
const SCRIPT: &str = concat!(
    include_str!("../../../templates/table/elements.js"),
    include_str!("../../../templates/served/token.js"),
    include_str!("../../../templates/live/panel.js"),
    include_str!("../../../templates/live/changes.js"),
    include_str!("../../../templates/live/sliders.js"),
    include_str!("../../../templates/live/follow.js"),
);

/// By path, as `--set` takes it.
pub type Numbers = IndexMap<String, Number>;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    Try(Numbers),
    /// Only if these are still the numbers that are tried.
    Write(Numbers),
}

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Running,
    /// Still running, with an answer from fewer seeds.
    Rough,
    /// A slider's, in which `auto` plays as it learnt the saved game.
    AsLearnt,
    Current,
    Error,
}

/// All that the page is told.
#[derive(Default, Serialize)]
pub struct State {
    pub phase: Phase,
    pub progress: String,
    pub error: String,
    #[serde(skip)]
    pub report: String,
    /// It rises with each report.
    pub edition: u64,
    /// Whether the report is of a whole run of the files as they are saved.
    pub is_saved: bool,
    pub is_simulated: bool,
    pub numbers: Numbers,
    pub may_try: bool,
    pub tried: Numbers,
    pub diff: String,
    /// What was changed, in words.
    pub edits: Vec<String>,
    /// To be shown if nothing has moved.
    pub why_still: Vec<String>,
    pub words: IndexMap<&'static str, &'static str>,
}

impl Site for State {
    type Wish = Wish;
    const IS_PRIVATE: bool = false;

    fn page(&self, server: &str) -> String {
        let report = if self.report.is_empty() { BLANK } else { &self.report };
        let marks = format!("data-edition=\"{}\" data-server=\"{server}\"", self.edition);
        format!("{report}<style>{STYLE}</style><script type=\"module\" id=\"live-script\" {marks}>{SCRIPT}</script>")
    }
}
