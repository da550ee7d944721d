mod bootstrap;
mod matchups;

use schemars::JsonSchema;
use serde::Deserialize;

use super::counterplay::three_cycles;
use super::nash::spread;
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Formula, Type, Value};
use crate::solve::matrix::Equilibria;
use crate::source::{Fraction, Problem, Result};
use matchups::Matchups;

const MAX_DECKS: usize = 300;
const MAX_RESAMPLES: u32 = 100_000;

/// The equilibrium of a matchup table M, as the symmetric game (M − Mᵀ) / 2, so its scale and diagonal do not matter.
/// Outputs: `share`, exact, and the most even (leximin) one if there are several; `share_min` and `share_max`, over all equilibria;
/// `unique`; `shortfall`, how far below even each deck does against those shares; `cycles`, the number of counter cycles of three;
/// `cycle`, each deck's strongest; and `disagreement`, how far a pair's two cells are from adding up as the others do.
/// `field` adds `field_rate`. `games` adds `viable`, and the interval `share_low` to `share_high`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Metagame {
    /// How well each row does against each column, such as its win rate.
    of: Formula,
    /// The dimension of the decks. One whose row and column are wholly missing is left out.
    rows: DimensionName,
    /// The dimension of their opponents, which has the same labels.
    columns: DimensionName,
    /// What an even matchup scores, such as 50. Giving it lets a pair have only one of its two cells.
    even: Option<Fraction>,
    /// Counts a pair that has neither cell as even.
    #[serde(default)]
    fill_gaps: bool,
    /// How much each deck is played, over `rows`, on any scale. `field_rate` is each deck's mean score against that field.
    field: Option<Formula>,
    /// The games behind each cell. `viable` is the share of resampled tables in whose equilibrium a deck is played.
    games: Option<Formula>,
    /// With `games`: how many tables to resample, 1,000 by default.
    #[schemars(range(min = 1, max = MAX_RESAMPLES))]
    resamples: Option<u32>,
    /// With `games`: the seed of the resampling, 1 by default.
    seed: Option<u64>,
}

impl Metric for Metagame {
    const KIND: &'static str = "metagame";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (decks, pairs) = (&[&self.rows], &[&self.rows, &self.columns]);
        plan.numbers(&self.of, pairs)?;
        plan.at_most(&self.rows, MAX_DECKS)?;
        if let Some(games) = &self.games {
            plan.numbers(games, pairs)?;
            plan.estimate("share", decks)?;
            plan.output("viable", Type::Fraction, decks)?;
        } else {
            plan.output("share", Type::Fraction, decks)?;
        }
        ["share_min", "share_max", "shortfall"].iter().try_for_each(|name| plan.output(name, Type::Fraction, decks))?;
        plan.output("unique", Type::Boolean, &[])?;
        plan.output("cycles", Type::Integer, &[])?;
        plan.output("cycle", Type::Text, decks)?;
        plan.output("disagreement", Type::Fraction, pairs)?;
        self.field
            .iter()
            .try_for_each(|field| plan.numbers(field, decks).and(plan.output("field_rate", Type::Fraction, decks)))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let Some(table) = Matchups::read(self, slice)? else { return Ok(slice.missing_outputs()) };
        let by_deck = |values: Vec<Value>| spread(values, &table.rows, slice.labels(&self.rows).len());
        let exact = |values: &[Fraction]| by_deck(values.iter().cloned().map(Value::from).collect());
        let Equilibria { leximin, least, most } = table.edges.equilibria()?;
        let open: Vec<&str> =
            (0..table.len()).filter(|&deck| least[deck] != most[deck]).map(|deck| table.name(deck)).collect();
        if !open.is_empty() {
            slice.note(format!("the equilibrium is not unique: the shares of {} can vary", open.join(", ")));
        }

        let mut outputs = vec![exact(&leximin)];
        if self.games.is_some() {
            let resamples = self.resamples.unwrap_or(1000).clamp(1, MAX_RESAMPLES);
            outputs.extend(bootstrap::resample(&table, &leximin, resamples, self.seed.unwrap_or(1))?.map(by_deck));
        }
        let against_shares =
            |row: &[Fraction]| -&row.iter().zip(&leximin).map(|(edge, share)| edge * share).sum::<Fraction>();
        let shortfalls: Vec<Fraction> = table.edges.cells.chunks(table.len()).map(against_shares).collect();
        let (cycles, strongest) = counter_cycles(&table);
        outputs.extend([exact(&least), exact(&most), exact(&shortfalls), vec![open.is_empty().into()]]);
        outputs.extend([vec![cycles.into()], by_deck(strongest), table.disagreements()]);
        if self.field.is_some() {
            outputs.push(by_deck(table.against_field(slice.input(1 + usize::from(self.games.is_some())))?));
        }
        Ok(outputs)
    }
}

/// How many cycles of three there are, and for each deck the one through it whose weakest link is strongest.
fn counter_cycles(table: &Matchups) -> (usize, Vec<Value>) {
    let edges: Vec<f64> = table.edges.cells.iter().map(Fraction::to_f64).collect();
    let edge = |a: usize, b: usize| edges[a * table.len() + b];
    let (mut count, mut best) = (0, vec![(0.0, None); table.len()]);
    for [a, b, c] in three_cycles(table.len(), |a, b| edge(a, b) > 0.0) {
        let strength = edge(a, b).min(edge(b, c)).min(edge(c, a));
        for cycle in [[a, b, c, a], [b, c, a, b], [c, a, b, c]] {
            if strength > best[cycle[0]].0 {
                best[cycle[0]] = (strength, Some(cycle));
            }
        }
        count += 1;
    }
    let spelt = |cycle: [usize; 4]| Value::from(cycle.map(|deck| table.name(deck)).join(" > ").as_str());
    (count, best.into_iter().map(|(_, cycle)| cycle.map(spelt).into()).collect())
}
