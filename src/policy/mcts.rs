use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mind, Playable, Player, PolicySet};
use crate::game::{Action, Agent, Game, Seeded, Stream};
use crate::solve::mcts::{Budget, Evaluator, RandomPlayout, UCT_EXPLORATION, Values, payoffs};
use crate::source::{Error, Placed, Result};

pub const MAX_SIMULATIONS: u32 = 10_000_000;

/// Monte Carlo tree search. It needs no rules written, samples what it cannot see, and plays any game but an external one.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MctsSpec {
    /// Simulations for each decision: 1,000 by default. With 0 it plays as its rollouts do.
    #[schemars(range(max = MAX_SIMULATIONS))]
    simulations: Option<Placed<u32>>,
    /// The id of the rule policy that plays each simulation to its end. By default the plays are random.
    rollouts: Option<Placed<String>>,
    /// How much it tries what looks worse: 1.4 by default.
    #[schemars(range(min = 0))]
    exploration: Option<f32>,
}

pub fn simulations(written: &Option<Placed<u32>>, default: u32) -> Result<u32> {
    match written {
        Some(count) if count.value > MAX_SIMULATIONS => {
            Err(Error::at(&count.place, "this number is past the limit", format!("the most is {MAX_SIMULATIONS}")))
        }
        count => Ok(count.as_ref().map_or(default, |count| count.value)),
    }
}

struct Mcts<G> {
    budget: Budget,
    rollouts: Option<Player<G>>,
}

impl MctsSpec {
    pub fn compile<G: Playable>(&self, set: &PolicySet, game: &G) -> Result<Player<G>> {
        let rollouts = self.rollouts.as_ref().map(|id| set.player(set.rule_policy(id)?, game)).transpose()?;
        let budget = Budget {
            simulations: simulations(&self.simulations, 1000)?,
            exploration: self.exploration.unwrap_or(UCT_EXPLORATION),
        };
        Ok(Box::new(Mcts { budget, rollouts }))
    }
}

struct Playout<'a, G>(&'a Player<G>, &'a mut Mind);

impl<G: Game> Evaluator<G> for Playout<'_, G> {
    const IS_GUIDE: bool = false;

    fn habit(&mut self, game: &G, state: &G::State, options: &[Action]) -> Result<Option<usize>> {
        Ok(game.option_of(state, options, self.0.act(game, state, self.1)?))
    }

    fn evaluate(
        &mut self,
        game: &G,
        world: &mut G::State,
        luck: &mut Seeded,
        _: &[Action],
        _: &mut Vec<f32>,
    ) -> Result<Values> {
        while game.to_act(world).is_some() {
            game.apply(world, self.0.act(game, world, self.1)?, luck)?;
        }
        Ok(payoffs(game, world))
    }
}

impl<G: Game> Agent<G> for Mcts<G> {
    type Mind = Mind;

    fn act(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Action> {
        let (mut tree, seed) = (mind.tree.take().unwrap_or_default(), mind.random.next());
        let action = match (&self.rollouts, self.budget.simulations) {
            (Some(policy), 0) => policy.act(game, state, mind),
            (None, 0) => game.random_action(state, &mut mind.random, &mut mind.actions),
            (Some(policy), _) => tree.search(game, state, self.budget, seed, &mut Playout(policy, mind)),
            (None, _) => {
                tree.search(game, state, self.budget, seed, &mut RandomPlayout(Stream::new(seed, 1), Vec::new()))
            }
        };
        (mind.tree, mind.rule) = (Some(tree), None);
        action
    }
}
