use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Reads, Setting};
use super::{Mind, Policy};
use crate::game::battle::Battle;
use crate::game::{Action, Agent, Game, Seeded};
use crate::solve::mcts::LONG_FUTURE;
use crate::source::{Error, Placed, Result, work};

const MAX_SAMPLES: u32 = 100_000;

/// Tries each legal play against sampled futures, and takes the one that ends best: a win first, then HP kept.
/// It values poison, draw and powers, which a ranking by damage scores as nothing.
/// If the rules' own play is best and all its futures last over 1,000 decisions, it leaves the rest of the fight to the rules.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RolloutSpec {
    /// The id of the rule policy that plays each future to its end, and that breaks ties.
    finish_with: Placed<String>,
    /// Futures tried for each play: 16 by default. Every play meets the same ones.
    #[schemars(range(min = 1, max = MAX_SAMPLES))]
    samples: Option<Placed<u32>>,
}

impl PolicyKind for RolloutSpec {
    fn reads(&self) -> Reads<'_> {
        Reads { policy: Some(&self.finish_with), ..Reads::default() }
    }

    fn for_cards(&self, setting: Setting, battle: &Battle) -> Result<Option<Policy>> {
        let rules = setting.set.rules(&self.finish_with)?;
        if let Some(samples) = self.samples.as_ref().filter(|samples| !(1..=MAX_SAMPLES).contains(&samples.value)) {
            return Err(Error::at(
                &samples.place,
                "this number is out of range",
                format!("the limit is 1 to {MAX_SAMPLES}"),
            ));
        }
        Ok(Some(Policy::Rollout(Rollout {
            finisher: rules.compile(battle)?,
            samples: self.samples.as_ref().map_or(16, |samples| samples.value),
        })))
    }
}

pub struct Rollout<A> {
    finisher: A,
    samples: u32,
}

impl<A> Rollout<A> {
    #[inline(never)]
    pub fn choose<G: Game>(&self, game: &G, state: &G::State, mind: &mut Mind) -> Result<Action>
    where
        A: Agent<G, Mind = Mind>,
    {
        if mind.has_given_up {
            return self.finisher.act(game, state, mind).inspect(|_| mind.rule = None);
        }
        let (mut actions, player) = (Vec::new(), game.to_act(state).unwrap_or(0));
        game.options(state, &mut actions)?;
        let usual = self.finisher.act(game, state, mind)?;
        if let Some(twin) = game.option_of(state, &actions, usual) {
            actions.remove(twin);
        }
        actions.insert(0, usual);
        let mut totals = vec![0.0; actions.len()];
        let mut loops = vec![0; actions.len()];
        for _ in 0..if actions.len() > 1 { self.samples } else { 0 } {
            work::check_wanted()?;
            let (mut world, luck) = (state.clone(), Seeded::new(mind.random.next()));
            game.resample(&mut world, player, &mut mind.random);
            for ((&action, total), loops) in actions.iter().zip(&mut totals).zip(&mut loops) {
                let (mut future, mut chance, mut length) = (world.clone(), luck, 0);
                game.apply(&mut future, action, &mut chance)?;
                while game.to_act(&future).is_some() {
                    let next = self.finisher.act(game, &future, mind)?;
                    game.apply(&mut future, next, &mut chance)?;
                    length += 1;
                }
                *loops += u32::from(length > LONG_FUTURE);
                *total += game.payoff(&future, player);
            }
        }
        mind.rule = None;
        let best = (0..actions.len()).reduce(|best, next| if totals[next] > totals[best] { next } else { best });
        // Where another play avoids the loop, the search is still of use.
        if best == Some(0) && loops[0] == self.samples {
            mind.has_given_up = true;
        }
        Ok(best.map_or(usual, |best| actions[best]))
    }
}
