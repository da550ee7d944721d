use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::intervals::tidy;
use super::{Metric, MetricPlan, Slice};
use crate::expr::{Type, Value};
use crate::game::poker::Poker;
use crate::game::{Game, Seeded, Stream};
use crate::policy::{Mind, Playable};
use crate::simulate::{AnyGame, with_game};
use crate::solve::abstraction::Abstraction;
use crate::solve::cfr::{Algorithm, Form, Measured, Settings, Solved, Strategy, milestones, size, solve};
use crate::solve::poker::{AbstractionSpec, Coarse, Pilot, ResolveSpec};
use crate::source::{Error, FORMAT, Placed, Problem, Result};

const MAX_ITERATIONS: u64 = 1_000_000_000;
/// For the values of a game that cannot be walked.
const SAMPLED_GAMES: u64 = 20_000;

/// An equilibrium of a game with hidden information, for each encounter and knob value. It saves the strategy as `ID.strategy.json`.
/// Outputs: `value`, over the new dimension `player`; `nash_conv`, what all players would gain by best responses, and `exploitability`, their mean gain;
/// `convergence`, the exploitability over the new dimension `iteration`; `iterations`; and the game's `information_sets`, `terminals` and `uniform_nash_conv`.
/// With an abstraction, `convergence` is within it, and all else is in the full game. What needs a game too large to walk is missing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cfr {
    /// `dcfr`, the default, and `cfr+` and `cfr` walk the whole game. `mccfr` samples it on all threads.
    #[serde(default)]
    algorithm: Algorithm,
    /// It stops at this exploitability. With neither this nor `iterations`, it is 0.001.
    #[schemars(range(min = 0))]
    target: Option<f64>,
    /// It stops after this many: 100,000 by default, or 1,000,000 deals for `mccfr`.
    #[schemars(range(min = 1, max = MAX_ITERATIONS))]
    iterations: Option<Placed<u64>>,
    /// The megabytes that one solution may take: 2,000 by default.
    #[schemars(range(min = 1))]
    memory: Option<f64>,
    /// In poker: solves a smaller game, and plays its strategy in the full one.
    abstraction: Option<Placed<AbstractionSpec>>,
    /// In poker: measures the strategy as it plays with re-solving.
    resolve: Option<Placed<ResolveSpec>>,
    /// With `mccfr`: how often the other players act at random in training, so that the strategy has answers to poor play. It is 0 by default.
    #[serde(default)]
    #[schemars(range(min = 0, max = 1))]
    tremble: f64,
}

impl Cfr {
    fn settings(&self) -> Settings {
        let usual = if self.algorithm == Algorithm::Mccfr { 1_000_000 } else { 100_000 };
        Settings {
            algorithm: self.algorithm,
            iterations: self.iterations.as_ref().map_or(usual, |iterations| iterations.value),
            target: self.target.or(self.iterations.is_none().then_some(0.001)),
            megabytes: self.memory.unwrap_or(2000.0),
            tremble: self.tremble,
        }
    }

    fn solve_poker(&self, poker: &Poker, slice: &Slice) -> Result<Vec<Vec<Value>>> {
        let abstraction = self.abstraction.as_ref().map(|spec| spec.build(poker));
        let coarse = Coarse::new(poker, abstraction.as_ref().unwrap_or(&Abstraction::default()));
        let mut solved = solve(&coarse, self.settings(), !coarse.forgets)?;
        let strategy = self.keep(poker, &mut solved, abstraction, slice);
        self.note_shortfall(&solved, slice);
        if self.abstraction.is_some() || self.resolve.is_some() {
            solved.measured = self.measure(poker, &Pilot::new(poker, strategy.clone(), self.resolve.as_deref())?)?;
        }
        outputs(poker, strategy, solved, slice)
    }

    /// In the full game, if that can be walked.
    fn measure(&self, poker: &Poker, pilot: &Pilot) -> Result<Option<Measured>> {
        let (megabytes, mut odds) = (self.settings().megabytes, vec![vec![1.0]; poker.players()]);
        if size::estimate(poker, megabytes).is_err() {
            return Ok(None);
        }
        let form =
            Form::of(poker, megabytes, &mut |met| pilot.odds(met.state).map(|own| odds[met.player].extend(own)))?;
        Ok(Some(form.measure(&form.plans(odds))))
    }

    fn solve_whole<G: Playable>(&self, game: &G, slice: &Slice) -> Result<Vec<Vec<Value>>> {
        let mut solved = solve(game, self.settings(), true)?;
        self.note_shortfall(&solved, slice);
        outputs(game, self.keep(game, &mut solved, None, slice), solved, slice)
    }

    fn note_shortfall(&self, solved: &Solved, slice: &Slice) {
        let reached =
            solved.measured.as_ref().map(|measured| measured.verdict.nash_conv / measured.verdict.values.len() as f64);
        if let Some((_, target)) = reached.zip(self.settings().target).filter(|(reached, target)| reached > target) {
            slice.note(format!("the target of {target} was not reached in {} iterations", solved.iterations));
        }
    }

    fn keep<G: Playable>(
        &self,
        game: &G,
        solved: &mut Solved,
        abstraction: Option<Abstraction>,
        slice: &Slice,
    ) -> Arc<Strategy> {
        let (sampled, sets) = (self.algorithm == Algorithm::Mccfr, std::mem::take(&mut solved.sets));
        let strategy = Arc::new(Strategy { format: FORMAT, game: game.signature(), abstraction, sampled, sets });
        slice.keep(strategy.clone());
        strategy
    }
}

fn sampled_values<G: Playable>(game: &G, strategy: Arc<Strategy>) -> Result<Vec<f64>> {
    let (player, mut values) = (game.strategy_player(strategy, None)?, vec![0.0; game.players()]);
    let mut minds: Vec<Mind> = values.iter().map(|_| Mind::default()).collect();
    for seed in 1..=SAMPLED_GAMES {
        (16..).zip(&mut minds).for_each(|(purpose, mind)| mind.begin(Stream::new(seed, purpose)));
        let mut luck = Seeded::new(seed);
        let mut state = game.start(&mut luck)?;
        while let Some(seat) = game.to_act(&state) {
            let action = player.act(game, &state, &mut minds[seat])?;
            game.apply(&mut state, action, &mut luck)?;
        }
        values
            .iter_mut()
            .enumerate()
            .for_each(|(seat, value)| *value += game.payoff(&state, seat) / SAMPLED_GAMES as f64);
    }
    Ok(values)
}

fn outputs<G: Playable>(game: &G, strategy: Arc<Strategy>, solved: Solved, slice: &Slice) -> Result<Vec<Vec<Value>>> {
    let (measured, players) = (solved.measured.as_ref(), game.players());
    if players > 2 || players == 2 && measured.is_some_and(|measured| !measured.is_constant_sum) {
        slice.note("with more than two players, or payoffs that are not zero-sum, convergence to an equilibrium is not promised");
    }
    if measured.is_none() {
        slice.note(format!("the game is too large to walk, so its exploitability is unknown, and `value` is the mean of {SAMPLED_GAMES} games"));
    }
    let values =
        measured.map_or_else(|| sampled_values(game, strategy), |measured| Ok(measured.verdict.values.clone()))?;
    let real = |of: &dyn Fn(&Measured) -> f64| vec![measured.map(|measured| tidy(of(measured))).into()];
    Ok(vec![
        values.into_iter().map(|value| tidy(value).into()).collect(),
        real(&|measured| measured.verdict.nash_conv / players as f64),
        real(&|measured| measured.verdict.nash_conv),
        real(&|measured| measured.uniform_nash_conv),
        vec![(solved.iterations as usize).into()],
        vec![measured.map(|measured| measured.information_sets).into()],
        vec![measured.map(|measured| measured.terminals).into()],
        (0..milestones().count()).map(|index| solved.convergence.get(index).copied().map(tidy).into()).collect(),
    ])
}

impl Metric for Cfr {
    const KIND: &'static str = "cfr";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (game, place, settings) = (plan.per_game(false)?, plan.place().clone(), self.settings());
        let of_poker = self.abstraction.as_ref().map(|spec| &spec.key).or(self.resolve.as_ref().map(|spec| &spec.key));
        if let Some(key) = of_poker.filter(|_| !matches!(game, AnyGame::Poker(_))) {
            return Err(Error::at(key, "only poker has abstractions and re-solving", "remove this"));
        }
        if let Some(iterations) =
            self.iterations.as_ref().filter(|iterations| !(1..=MAX_ITERATIONS).contains(&iterations.value))
        {
            return Err(Error::at(
                &iterations.place,
                "this number is out of range",
                format!("the limit is 1 to {MAX_ITERATIONS}"),
            ));
        }
        match &self.abstraction {
            Some(spec) if spec.forget && self.algorithm != Algorithm::Mccfr => {
                return Err(Error::at(
                    &spec.key,
                    "an abstraction that forgets has imperfect recall",
                    "add `algorithm = \"mccfr\"`",
                ));
            }
            Some(spec) => spec.check().map_err(|error| error.or_at(&spec.key))?,
            None if self.algorithm == Algorithm::Mccfr => {}
            None => with_game!(&game, game => size::estimate(&**game, settings.megabytes))
                .map_err(|error| error.or_at(&place))?,
        }
        let players = (1..=with_game!(&game, game => game.players())).map(Value::from);
        let player = plan.new_dimension(&None, "player", players)?;
        plan.output("value", Type::Real, &[&player])?;
        ["exploitability", "nash_conv", "uniform_nash_conv"]
            .iter()
            .try_for_each(|name| plan.output(name, Type::Real, &[]))?;
        ["iterations", "information_sets", "terminals"]
            .iter()
            .try_for_each(|name| plan.output(name, Type::Integer, &[]))?;
        let iteration =
            plan.new_dimension(&None, "iteration", milestones().map(|milestone| (milestone as i64).into()))?;
        plan.output("convergence", Type::Real, &[&iteration])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.solve(|game| match game {
            AnyGame::Poker(poker) => self.solve_poker(&poker, slice),
            other => with_game!(other, game => self.solve_whole(&*game, slice)),
        })
    }
}
