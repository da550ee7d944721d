//! What the general policy kinds need to know about each family of game.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Member, Player, PolicySet};
use crate::game::Game;
use crate::game::battle::{Battle, Outcome};
use crate::game::board::{Go, InARow};
use crate::solve::exact::Aim;
use crate::source::{Fraction, Problem, Result};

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
