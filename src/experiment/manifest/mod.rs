//! A manifest as a designer writes it. The doc comments here are the schema's descriptions.

mod checks;
mod data;

pub use checks::{Robustness, RobustnessSpec, ThresholdSpec, TuneSpec};
pub use data::{DataKeys, DataSpec};

use indexmap::IndexMap;
use schemars::{JsonSchema, json_schema};
use serde::Deserialize;

use crate::expr::Formula;
use crate::game::battle::spec::EncounterSpec;
use crate::render::Lang;
use crate::simulate::{KnobSpec, Seeds};
use crate::source::{Format, Node, Placed, either, from_node};

type Map<T> = IndexMap<String, Placed<T>>;

/// An experiment. It needs only what its metrics use.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    #[serde(rename = "format")]
    _format: Format,
    /// The heading of its reports: the file's stem by default.
    pub title: Option<String>,
    /// The language of its reports: `en` by default.
    #[serde(default)]
    pub lang: Lang,
    /// Starts from another manifest. An entry of the same name replaces the parent's entry whole.
    #[serde(rename = "extends")]
    _extends: Option<String>,
    /// What else comes along from the parent.
    #[serde(rename = "inherit", default)]
    _inherit: Vec<Inherited>,
    /// The game: a `*.spec.toml` file, or a Gambit `.efg` file.
    #[serde(rename = "spec")]
    _spec: Option<String>,
    /// An earlier version of the spec. `auto` learns that one, once, and then needs only a short refit after each edit.
    #[serde(rename = "learn_from")]
    _learn_from: Option<String>,
    /// A `*.policies.toml` file, or the policies by id. With none, `auto` plays.
    #[schemars(schema_with = "either::<String, IndexMap<String, PolicyEntry>>", default)]
    pub policies: Option<Node>,
    /// A `*.encounters.toml` file, or the encounters by id. With none, the spec's own values make the one fight.
    #[schemars(schema_with = "either::<String, IndexMap<String, EncounterSpec>>", default)]
    pub encounters: Option<Node>,
    /// In place of encounters: the spec's decks play each other.
    pub duel: Option<Placed<DuelSpec>>,
    /// In a game with seats, policies play each other from every seat. This picks which.
    #[serde(rename = "match")]
    pub pairing: Option<Placed<MatchSpec>>,
    /// What searching policies try to make highest: a formula on the end of a fight. It replaces the spec's `rules.objective`.
    #[serde(rename = "objective")]
    _objective: Option<Formula>,
    /// How `ashlab train` learns this manifest's game.
    #[serde(rename = "train")]
    _train: Option<super::training::TrainSpec>,
    /// `{ from, count }`, `{ from, precision, max }`, or a list.
    pub seeds: Option<Seeds>,
    /// Each knob is one dimension, and the grid is their product.
    #[serde(default)]
    pub knobs: Map<KnobSpec>,
    /// Dimensions and arrays, written here or read from sheets.
    #[serde(default)]
    pub data: Map<DataSpec>,
    /// Each a number, a formula, or a table with `formula` or `kind`. An id that starts with `_` stays out of the results.
    #[serde(default)]
    pub metrics: IndexMap<String, MetricEntry>,
    /// Checks on the results, by id.
    #[serde(default)]
    pub thresholds: Map<ThresholdSpec>,
    /// `true`, or a table: repeats the run on other seeds, fewer seeds and a finer grid, to see which findings survive.
    pub robustness: Option<Robustness>,
    /// What `ashlab tune` may change, and what it aims for.
    pub tune: Option<TuneSpec>,
    /// Tables and charts, by id, which is also the stem of their files. With none, the metrics get plain ones.
    #[serde(default)]
    pub figures: IndexMap<String, FigureEntry>,
    /// An output file for each Tera template, as in `"chapter.md" = "chapter.md.tera"`.
    #[serde(default)]
    pub reports: Map<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Inherited {
    Thresholds,
    Figures,
    Reports,
}

/// Every deck plays every deck, from both seats, on each seed. The dimensions are `deck`, `opponent` and `seat`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DuelSpec {
    /// The decks that play: all of the spec's by default.
    #[schemars(length(min = 1))]
    pub decks: Option<Vec<Placed<String>>>,
    /// The id of the policy for any deck that is not in `policies`: the one of the kind `auto` by default.
    #[serde(rename = "policy")]
    _policy: Option<String>,
    /// The id of each deck's policy.
    #[serde(default)]
    pub policies: Map<String>,
}

/// The dimensions are `policy`, `opponent` and `seat`. The policy has that seat, and the opponent all the others.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MatchSpec {
    /// The ids of the policies that are measured: all by default.
    #[schemars(length(min = 1))]
    pub policies: Option<Vec<Placed<String>>>,
    /// The ids of those that they play against: all by default.
    #[schemars(length(min = 1))]
    pub opponents: Option<Vec<Placed<String>>>,
}

/// How a metric is shown.
#[derive(Default, Deserialize, JsonSchema)]
pub struct MetricCommon {
    /// The label shown to people.
    pub name: Option<String>,
    /// Shown after its name, such as `‰`.
    pub unit: Option<String>,
    /// Decimals shown. Results keep them all.
    #[schemars(range(max = 30))]
    pub digits: Option<u8>,
}

/// A formula, in a table so that it can have a name.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FormulaMetric {
    /// The formula.
    pub formula: Formula,
}

// The schemas of these two come from the registries, in `Lab::schema`.
pub struct MetricEntry(pub Node);
pub struct FigureEntry(pub Node);
from_node!(MetricEntry, |_| json_schema!({}), |node| Ok(MetricEntry(node)));
from_node!(FigureEntry, |_| json_schema!({}), |node| Ok(FigureEntry(node)));

struct PolicyEntry;
from_node!(PolicyEntry, crate::policy::schema, |_| Ok(PolicyEntry));

/// A set of policies.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct PolicyFile {
    #[schemars(rename = "format")]
    _format: Format,
    /// The policies, by id.
    #[schemars(rename = "policies")]
    _policies: IndexMap<String, PolicyEntry>,
}

/// A set of encounters.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct EncounterFile {
    #[schemars(rename = "format")]
    _format: Format,
    /// The encounters, by id.
    #[schemars(rename = "encounters")]
    _encounters: IndexMap<String, EncounterSpec>,
}
