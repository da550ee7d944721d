use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Reads, Setting};
use super::{Mind, Playable, Player};
use crate::game::{Action, Agent, Game, Seeded, Stream};
use crate::solve::mcts::{
    Budget, Evaluator, LONG_FUTURE, RandomPlayout, SHORT_CIRCLE, UCT_EXPLORATION, Values, payoffs,
};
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
    /// If nine in ten of a search's simulations last over 1,000 decisions, that policy plays the rest of the fight.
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

/// With random rollouts.
pub fn with_simulations<G: Playable>(simulations: u32) -> Player<G> {
    Box::new(Mcts { budget: Budget { simulations, exploration: UCT_EXPLORATION }, rollouts: None })
}

impl PolicyKind for MctsSpec {
    const SEARCHES: bool = true;

    fn reads(&self) -> Reads<'_> {
        Reads { policy: self.rollouts.as_ref(), ..Reads::default() }
    }

    fn for_any<G: Playable>(&self, Setting { set, .. }: Setting, game: &G) -> Result<Option<Player<G>>> {
        let rollouts = self.rollouts.as_ref().map(|id| set.player(set.rule_policy(id)?, game)).transpose()?;
        let budget = Budget {
            simulations: simulations(&self.simulations, 1000)?,
            exploration: self.exploration.unwrap_or(UCT_EXPLORATION),
        };
        Ok(Some(Box::new(Mcts { budget, rollouts })))
    }
}

struct Playout<'a, G> {
    policy: &'a Player<G>,
    mind: &'a mut Mind,
    /// How many were too long to be anything but loops.
    loops: u32,
}

impl<G: Game> Evaluator<G> for Playout<'_, G> {
    const IS_GUIDE: bool = false;

    fn habit(&mut self, game: &G, state: &G::State, options: &[Action]) -> Result<Option<usize>> {
        Ok(game.option_of(state, options, self.policy.act(game, state, self.mind)?))
    }

    fn evaluate(
        &mut self,
        game: &G,
        world: &mut G::State,
        luck: &mut Seeded,
        _: &[Action],
        _: &mut Vec<f32>,
    ) -> Result<Values> {
        let mut length = 0;
        while game.to_act(world).is_some() {
            game.apply(world, self.policy.act(game, world, self.mind)?, luck)?;
            length += 1;
        }
        self.loops += u32::from(length > LONG_FUTURE);
        Ok(payoffs(game, world))
    }
}

/// Whether play has come back to a position for the third time. The search would only go round again.
fn keeps_returning<G: Game>(game: &G, state: &G::State, mind: &mut Mind) -> bool {
    let key = game.key(state, game.to_act(state).unwrap_or(0));
    mind.searched.truncate(SHORT_CIRCLE);
    mind.searched.insert(0, key);
    mind.searched.iter().filter(|earlier| **earlier == key).count() > 2
}

impl<G: Game> Agent<G> for Mcts<G> {
    type Mind = Mind;

    fn act(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Action> {
        let (mut tree, seed) = (mind.tree.take().unwrap_or_default(), mind.random.next());
        let action = match (&self.rollouts, self.budget.simulations) {
            (Some(policy), simulations) if simulations == 0 || mind.has_given_up => policy.act(game, state, mind),
            (None, 0) => game.random_action(state, &mut mind.random, &mut mind.actions),
            (Some(policy), simulations) => {
                let mut playout = Playout { policy, mind, loops: 0 };
                let action = tree.search(game, state, self.budget, seed, &mut playout)?;
                if playout.loops > simulations / 10 * 9 {
                    mind.has_given_up = true;
                }
                Ok(action)
            }
            (None, _) if !G::IS_OPEN && keeps_returning(game, state, mind) => {
                game.random_action(state, &mut mind.random, &mut mind.actions)
            }
            (None, _) => {
                tree.search(game, state, self.budget, seed, &mut RandomPlayout(Stream::new(seed, 1), Vec::new()))
            }
        };
        (mind.tree, mind.rule) = (Some(tree), None);
        action
    }
}
