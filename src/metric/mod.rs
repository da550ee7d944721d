//! The metric registry. A metric is a file here, and a line in `Metrics::built_in`.

mod audit;
mod best_play;
mod cfr;
mod cost_curve;
mod counterplay;
mod dice;
mod distinct;
mod dominance;
mod draw_odds;
mod duel;
mod entropy;
mod histogram;
mod intervals;
mod kernel;
mod mean;
mod metagame;
mod minimax;
mod nash;
mod paired;
mod plan;
mod plans;
mod quantiles;
mod ratings;
mod samples;
mod seats;
mod shortfall;
mod wilson;
mod win_rate;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use kernel::{Fights, Kernel, Slice, World};
pub use plan::{DimensionName, MetricPlan, Namespace, Output, Style};
pub use samples::GroupedLog;
pub use wilson::wilson_interval;

use crate::expr::Value;
use crate::source::{Kind, Node, Problem, Result};

/// A kind of metric. The type holds its parameters, and its doc comments become the schema and the reference.
///
/// A metric works on slices. It names the dimensions that it reads whole, and is run once
/// for every combination of the other dimensions that its inputs have.
pub trait Metric: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    /// What a manifest writes as its `kind`.
    const KIND: &'static str;

    /// Declares the inputs and the outputs, before anything runs.
    fn plan(&self, plan: &mut MetricPlan) -> Result<()>;

    /// The values of each output in one slice, in the order declared.
    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem>;
}

type Planner = fn(&Node, &mut dyn Namespace) -> Result<Kernel>;

#[derive(Clone)]
pub struct Metrics(Vec<(Kind, Planner)>);

impl Metrics {
    pub fn built_in() -> Metrics {
        let mut metrics = Metrics(Vec::new());
        metrics.add::<win_rate::WinRate>();
        metrics.add::<wilson::Wilson>();
        metrics.add::<mean::Mean>();
        metrics.add::<paired::Paired>();
        metrics.add::<quantiles::Quantiles>();
        metrics.add::<histogram::Histogram>();
        metrics.add::<entropy::Entropy>();
        metrics.add::<counterplay::Counterplay>();
        metrics.add::<dominance::Dominance>();
        metrics.add::<distinct::Distinct>();
        metrics.add::<minimax::Minimax>();
        metrics.add::<nash::Nash>();
        metrics.add::<metagame::Metagame>();
        metrics.add::<dice::Dice>();
        metrics.add::<draw_odds::DrawOdds>();
        metrics.add::<cost_curve::CostCurve>();
        metrics.add::<ratings::Ratings>();
        metrics.add::<duel::Duel>();
        metrics.add::<seats::Seats>();
        metrics.add::<shortfall::Shortfall>();
        metrics.add::<plans::Plans>();
        metrics.add::<audit::Worth>();
        metrics.add::<audit::Combos>();
        metrics.add::<audit::Loops>();
        metrics.add::<audit::Difficulty>();
        metrics.add::<audit::SeatEdge>();
        metrics.add::<audit::Ways>();
        metrics.add::<audit::Patch>();
        metrics.add::<audit::Skill>();
        metrics.add::<best_play::BestPlay>();
        metrics.add::<cfr::Cfr>();
        metrics
    }

    /// It replaces one of the same kind, so that a new built-in breaks nobody.
    pub fn add<M: Metric>(&mut self) {
        self.0.retain(|(kind, _)| kind.name != M::KIND);
        self.0.push((Kind::of::<M>(M::KIND), Kernel::plan::<M>));
    }

    pub fn kinds(&self) -> Vec<Kind> {
        self.0.iter().map(|(kind, _)| *kind).collect()
    }

    pub fn plan(&self, kind: &Node, parameters: &Node, namespace: &mut dyn Namespace) -> Result<Kernel> {
        let name = kind.text().unwrap_or_default();
        let unknown =
            || Problem::unknown("metric kind", name, self.0.iter().map(|(kind, _)| kind.name)).at(&kind.place);
        let (_, plan) = self.0.iter().find(|(kind, _)| kind.name == name).ok_or_else(unknown)?;
        plan(parameters, namespace)
    }
}
