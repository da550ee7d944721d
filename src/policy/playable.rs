//! What the general policy kinds need to know about each family of game.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::Spec;
use super::{Member, Player, PolicySet};
use crate::game::battle::{Battle, View};
use crate::game::board::{Go, InARow};
use crate::game::poker::Poker;
use crate::game::tree::Tree;
use crate::game::{Game, Outcome, payoff_as_fraction};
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
    Objective,
}

pub trait Playable: Game + Sized + 'static {
    /// For messages, like "a battle".
    fn noun(&self) -> &'static str;

    /// What best play is after. A game that cannot be solved so says what can solve it.
    fn aim(&self, maximise: Maximise) -> Result<Aim<Self>, Problem> {
        if !Self::IS_OPEN {
            return Err(Problem::new(
                "best play is not defined where players hide things from each other",
                "use the metric `cfr`, or the policy kind `mcts`",
            ));
        }
        if maximise != Maximise::Win {
            return Err(Problem::new("only a battle has HP, or an objective", "remove `maximise`"));
        }
        Ok(Aim { worth: |game, state| Fraction::from(game.payoff(state, 0) as i64), ceiling: None })
    }

    /// What a saved strategy has to have been solved for.
    fn signature(&self) -> String {
        self.noun().into()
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
    fn noun(&self) -> &'static str {
        if self.has_thinkers() { "a battle against a thinking enemy" } else { "a battle" }
    }

    fn aim(&self, maximise: Maximise) -> Result<Aim<Battle>, Problem> {
        fn wins(view: View) -> i64 {
            (view.outcome(0) == Some(Outcome::Won)).into()
        }
        match maximise {
            _ if self.has_thinkers() => Err(Problem::new(
                "best play is not defined where players hide things from each other",
                "use the metric `cfr`, or the policy kind `mcts`",
            )),
            _ if self.is_versus() => Err(Problem::new(
                "in a card game between players, best play gives only the first player's chance of a win, and only for two",
                "remove `maximise` and `policies`, or use the policy kind `auto`",
            )),
            Maximise::Win => {
                Ok(Aim { worth: |battle, state| wins(View { battle, state }).into(), ceiling: Some(Fraction::ONE) })
            }
            Maximise::Hp => Ok(Aim {
                worth: |battle, state| (wins(View { battle, state }) * View { battle, state }.finals(0).hp).into(),
                ceiling: None,
            }),
            Maximise::Objective if self.has_objective() => {
                Ok(Aim { worth: |battle, state| payoff_as_fraction(battle.payoff(state, 0)), ceiling: None })
            }
            Maximise::Objective => {
                Err(Problem::new("this game has no objective", "add `objective = \"FORMULA\"` to the manifest"))
            }
        }
    }

    fn own_policy(&self, set: &PolicySet, member: Member) -> Result<Option<Player<Battle>>> {
        Ok(set.for_cards(member, self)?.map(|policy| Box::new(policy) as Player<Battle>))
    }
}

impl Playable for InARow {
    fn noun(&self) -> &'static str {
        "a board game"
    }
}

impl Playable for Go {
    fn noun(&self) -> &'static str {
        "a board game"
    }
}

impl Playable for Tree {
    fn noun(&self) -> &'static str {
        "a tree"
    }

    fn signature(&self) -> String {
        format!("a tree with {} players and {} information sets", self.players(), self.information_sets())
    }
}

impl Playable for Poker {
    fn noun(&self) -> &'static str {
        "poker"
    }

    fn signature(&self) -> String {
        Poker::signature(self)
    }

    fn strategy_player(&self, strategy: Arc<Strategy>, resolve: Option<&ResolveSpec>) -> Result<Player<Poker>> {
        Ok(Box::new(Pilot::new(self, strategy, resolve)?))
    }

    fn own_policy(&self, set: &PolicySet, member: Member) -> Result<Option<Player<Poker>>> {
        Ok(if let Spec::Equity(equity) = set.spec(member.entry) { Some(Box::new(*equity)) } else { None })
    }
}
