//! What the general policy kinds need to know about each family of game.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Member, Mind, Player, Policy, PolicySet, Spec};
use crate::game::battle::{Battle, Exchange, Outcome};
use crate::game::board::{Go, InARow};
use crate::game::poker::Poker;
use crate::game::tree::Tree;
use crate::game::{Action, Agent, Game};
use crate::solve::cfr::Strategy;
use crate::solve::exact::Aim;
use crate::solve::poker::{Pilot, ResolveSpec};
use crate::source::{Error, Fraction, Problem, Result};

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Maximise {
    #[default]
    Win,
    Hp,
}

pub trait Playable: Game + Sized + 'static {
    /// For messages, like "a battle".
    const NOUN: &'static str;

    /// What best play is after. A game that cannot be solved so says what can solve it.
    fn aim(&self, maximise: Maximise) -> Result<Aim<Self>, Problem> {
        if !Self::IS_OPEN {
            return Err(Problem::new(
                "best play is not defined where players hide things from each other",
                "use the metric `cfr`, or the policy kind `mcts`",
            ));
        }
        if maximise == Maximise::Hp {
            return Err(Problem::new("only a battle has HP", "remove `maximise`"));
        }
        Ok(Aim { worth: |game, state| Fraction::from(game.payoff(state, 0) as i64), ceiling: None })
    }

    /// What a saved strategy has to have been solved for.
    fn signature(&self) -> String {
        Self::NOUN.into()
    }

    fn strategy_player(&self, strategy: Arc<Strategy>, resolve: Option<&ResolveSpec>) -> Result<Player<Self>> {
        resolve.map_or(Ok(Box::new(strategy)), |_| Err(Error::new("only poker can be re-solved", "remove `resolve`")))
    }

    /// A policy of a kind that is this family's own.
    fn own_policy(&self, _set: &PolicySet, _member: Member) -> Result<Option<Player<Self>>> {
        Ok(None)
    }
}

impl Playable for Battle {
    const NOUN: &'static str = "a battle";

    fn aim(&self, maximise: Maximise) -> Result<Aim<Battle>, Problem> {
        match maximise {
            _ if self.is_duel() => {
                Err(Problem::new("a duel has hidden hands, so it has no exact best play", "use the policy kind `mcts`"))
            }
            Maximise::Win => Ok(Aim {
                worth: |_, state| i64::from(state.outcome == Some(Outcome::Won)).into(),
                ceiling: Some(Fraction::ONE),
            }),
            Maximise::Hp => Ok(Aim {
                worth: |_, state| (i64::from(state.outcome == Some(Outcome::Won)) * state.units[0].hp).into(),
                ceiling: None,
            }),
        }
    }

    fn own_policy(&self, set: &PolicySet, member: Member) -> Result<Option<Player<Battle>>> {
        Ok(set.battle_policy(member, self)?.map(|policy| Box::new(policy) as Player<Battle>))
    }
}

impl Playable for InARow {
    const NOUN: &'static str = "a board game";
}

impl Playable for Go {
    const NOUN: &'static str = "a board game";
}

impl Playable for Tree {
    const NOUN: &'static str = "a tree";

    fn signature(&self) -> String {
        format!("a tree with {} players and {} information sets", self.players(), self.information_sets())
    }
}

impl Playable for Poker {
    const NOUN: &'static str = "poker";

    fn signature(&self) -> String {
        Poker::signature(self)
    }

    fn strategy_player(&self, strategy: Arc<Strategy>, resolve: Option<&ResolveSpec>) -> Result<Player<Poker>> {
        Ok(Box::new(Pilot::new(self, strategy, resolve)?))
    }

    fn own_policy(&self, set: &PolicySet, member: Member) -> Result<Option<Player<Poker>>> {
        Ok(if let Spec::Equity(equity) = set.entries[member.entry].1.value { Some(Box::new(equity)) } else { None })
    }
}

impl Playable for Exchange {
    const NOUN: &'static str = "a battle against a thinking enemy";

    fn own_policy(&self, set: &PolicySet, member: Member) -> Result<Option<Player<Exchange>>> {
        let policy = set.battle_policy(member, &self.battle)?.filter(|policy| !matches!(policy, Policy::Rollout(_)));
        Ok(policy.map(|policy| Box::new(policy) as Player<Exchange>))
    }
}

/// Rules are about cards, so in the enemy's seat they pick at random.
impl Agent<Exchange> for Policy {
    type Mind = Mind;

    fn act(&self, exchange: &Exchange, state: &<Exchange as Game>::State, mind: &mut Mind) -> Result<Action> {
        match exchange.to_act(state) {
            Some(0) => Agent::<Battle>::act(self, &exchange.battle, &exchange.as_seen(state, 0), mind),
            _ => exchange.random_action(state, &mut mind.random, &mut mind.actions),
        }
    }
}
