use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::tidy;
use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Type, Value};
use crate::game::SEATS;
use crate::game::battle::Battle;
use crate::policy::{Maximise, Playable};
use crate::simulate::{AnyGame, with_game};
use crate::solve::exact::Solver;
use crate::solve::open_duel;
use crate::solve::review::review;
use crate::source::{Error, Fraction, Problem, Result};

const MAX_MISTAKES: usize = 1000;
/// A chance that is solved in floating point is sure to ten places.
const DIGITS: f64 = 1e10;

/// Exact best play in a battle or on a board, for each encounter and knob value. Shuffles count as uniform.
/// Outputs: `win`, the chance of a win, or `hp`, or `objective`; on a board also `value`, which is 1, 0 or -1 for the first player; and `states`.
/// Between two players who hide nothing, `win` is the first player's chance, with a tie or a timeout as half a win.
/// With `policies`, each policy's exact `achieved` and its `gap`, and its costliest `mistakes` with their `mistake_cost` over the new dimension `rank`.
/// On a board those are for each `seat`, against the opponent that exploits it most.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BestPlay {
    /// The chance of a win, by default; the expected HP left, where anything but a win counts as 0; or the expected `objective`.
    #[serde(default)]
    maximise: Maximise,
    /// Also evaluates the manifest's policies exactly. One that searches by chance, or follows a pattern, is missing.
    #[serde(default)]
    policies: bool,
    /// How many mistakes to list for each policy: 3 by default.
    #[schemars(range(min = 1, max = MAX_MISTAKES))]
    mistakes: Option<usize>,
    /// The most states to solve: 10,000,000 by default. Past it, the run stops and says so. If it is left out, a game that is forecast to pass it is refused within seconds.
    node_budget: Option<usize>,
}

impl BestPlay {
    /// The game, if it is one between two players, of which only the chance of a win is asked.
    fn open_duel<'a>(&self, game: &'a AnyGame) -> Option<&'a Battle> {
        let AnyGame::Battle(battle) = game else { return None };
        let is_plain = self.maximise == Maximise::Win && !self.policies;
        (is_plain && battle.is_versus() && battle.seats.len() == 2).then_some(battle)
    }

    fn listed(&self) -> usize {
        self.mistakes.unwrap_or(3).clamp(1, MAX_MISTAKES)
    }

    fn solve<G: Playable>(&self, game: &G, slice: &Slice) -> Result<Vec<Vec<Value>>> {
        let aim = game.aim(self.maximise).map_err(|problem| problem.maybe_at(None))?;
        let mut solver = Solver::new(game, aim, self.node_budget);
        let best = solver.solve()?;
        let mut outputs = vec![vec![if G::IS_OPEN { best.clone().max(Fraction::ZERO) } else { best.clone() }.into()]];
        outputs.extend(G::IS_OPEN.then(|| vec![best.clone().into()]));
        outputs.push(vec![solver.table.len().into()]);
        let Some(lineup) = slice.world.lineup.filter(|_| self.policies) else { return Ok(outputs) };

        let set = slice.world.grid.policies(slice.world.grid.dims_touching(&["policies"]), &slice.position)?;
        let seats = slice.labels(&DimensionName::new("seat", &slice.world.grid.manifest.place));
        let seats: Vec<usize> = if G::IS_OPEN {
            seats.iter().filter_map(|seat| SEATS.iter().position(|name| seat.text() == Some(name))).collect()
        } else {
            vec![0]
        };
        let [mut achieved, mut gaps, mut texts, mut costs]: [Vec<Value>; 4] = Default::default();
        for member in lineup.policies() {
            let player = set.player(*member, game)?;
            for &seat in &seats {
                let (value, mistakes) = review(&mut solver, &*player, seat)?.unzip();
                achieved.push(value.as_ref().map(|value| if seat == 0 { value.clone() } else { -value }).into());
                gaps.push(value.map(|value| (&best - &value).abs()).into());
                for mistake in (0..self.listed()).map(|rank| mistakes.as_ref()?.get(rank)) {
                    texts.push(mistake.map(|mistake| mistake.text.as_str()).into());
                    costs.push(mistake.map(|mistake| tidy(mistake.cost)).into());
                }
            }
        }
        Ok([outputs, vec![achieved, gaps, texts, costs]].concat())
    }
}

impl Metric for BestPlay {
    const KIND: &'static str = "best_play";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (game, place) = (plan.per_game(self.policies)?, plan.place().clone());
        if self.open_duel(&game).is_some() {
            plan.output("win", Type::Real, &[])?;
            return plan.output("states", Type::Integer, &[]);
        }
        with_game!(&game, game => game.aim(self.maximise).map(drop)).map_err(|problem| problem.at(&place))?;
        if self.policies && !plan.has_policies() {
            let cause = "`policies = true` evaluates the manifest's policies, and it has none";
            return Err(Error::at(&place, cause, "add `[policies.ID]`, or remove that key"));
        }
        let is_board = !matches!(game, AnyGame::Battle(_));
        plan.output(["win", "hp", "objective"][self.maximise as usize], Type::Fraction, &[])?;
        if is_board {
            plan.output("value", Type::Fraction, &[])?;
        }
        plan.output("states", Type::Integer, &[])?;
        if !self.policies {
            return Ok(());
        }
        let mut along: Vec<_> = ["policy", "seat"][..1 + usize::from(is_board)]
            .iter()
            .map(|name| DimensionName::new(name, &place))
            .collect();
        ["achieved", "gap"]
            .iter()
            .try_for_each(|name| plan.output(name, Type::Fraction, &along.iter().collect::<Vec<_>>()))?;
        along.push(plan.new_dimension(&None, "rank", (1..=self.listed()).map(Value::from))?);
        [("mistakes", Type::Text), ("mistake_cost", Type::Real)]
            .iter()
            .try_for_each(|(name, ty)| plan.output(name, *ty, &along.iter().collect::<Vec<_>>()))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.solve(|game| {
            let Some(battle) = self.open_duel(&game) else {
                return with_game!(game, game => self.solve(&*game, slice));
            };
            let (win, states) = open_duel::solve(battle, self.node_budget)?;
            Ok(vec![vec![((win * DIGITS).round() / DIGITS).into()], vec![states.into()]])
        })
    }
}
