use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Mind;
use super::rules::{Rules, RulesSpec};
use crate::game::battle::Battle;
use crate::game::{Action, Agent, Game, Seeded};
use crate::source::{Error, Placed, Problem, Result};

const MAX_SAMPLES: u32 = 100_000;

/// Tries each legal play against sampled futures, and takes the one that ends best: a win first, then HP kept.
/// It values poison, draw and powers, which a ranking by damage scores as nothing.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RolloutSpec {
    /// The id of the rule policy that plays each future to its end, and that breaks ties.
    finish_with: Placed<String>,
    /// Futures tried for each play: 16 by default. Every play meets the same ones.
    #[schemars(range(min = 1, max = MAX_SAMPLES))]
    samples: Option<Placed<u32>>,
}

impl RolloutSpec {
    pub fn compile(&self, battle: &Battle, rule_policies: &IndexMap<&str, &RulesSpec>) -> Result<Rollout<Rules>> {
        let id = &self.finish_with;
        let rules = rule_policies
            .get(id.as_str())
            .ok_or_else(|| Problem::unknown("rule policy", id, rule_policies.keys()).at(&id.place))?;
        if let Some(samples) = self.samples.as_ref().filter(|samples| !(1..=MAX_SAMPLES).contains(&samples.value)) {
            return Err(Error::at(
                &samples.place,
                "this number is out of range",
                format!("the limit is 1 to {MAX_SAMPLES}"),
            ));
        }
        Ok(Rollout {
            finisher: rules.compile(battle)?,
            samples: self.samples.as_ref().map_or(16, |samples| samples.value),
        })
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
        let (mut actions, player) = (Vec::new(), game.to_act(state).unwrap_or(0));
        game.options(state, &mut actions)?;
        let usual = self.finisher.act(game, state, mind)?;
        game.option_of(state, &actions, usual).into_iter().for_each(|twin| _ = actions.remove(twin));
        actions.insert(0, usual);
        let mut totals = vec![0.0; actions.len()];
        for _ in 0..if actions.len() > 1 { self.samples } else { 0 } {
            let (mut world, luck) = (state.clone(), Seeded::new(mind.random.next()));
            game.resample(&mut world, player, &mut mind.random);
            for (&action, total) in actions.iter().zip(&mut totals) {
                let (mut future, mut chance) = (world.clone(), luck);
                game.apply(&mut future, action, &mut chance)?;
                while game.to_act(&future).is_some() {
                    let next = self.finisher.act(game, &future, mind)?;
                    game.apply(&mut future, next, &mut chance)?;
                }
                *total += game.payoff(&future, player);
            }
        }
        mind.rule = None;
        let best = (0..actions.len()).reduce(|best, next| if totals[next] > totals[best] { next } else { best });
        Ok(best.map_or(usual, |best| actions[best]))
    }
}
