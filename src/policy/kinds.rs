//! The registry of policy kinds.

use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;

use super::{Playable, Player, Policy, PolicySet};
use crate::game::battle::Battle;
use crate::source::{Kind, Node, Place, Placed, Problem, Result, tagged_schema};

/// What a policy's play depends on, besides its own table.
#[derive(Default)]
pub struct Reads<'a> {
    pub policy: Option<&'a Placed<String>>,
    pub file: Option<&'a Placed<String>>,
    pub metric: Option<&'a Placed<String>>,
}

/// Where a policy stands among the others.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub set: &'a PolicySet,
    pub entry: usize,
    pub variant: usize,
    pub place: &'a Place,
}

/// A policy as it is written.
pub trait PolicyKind: Sized {
    /// Whether it takes far longer over a decision than the rules do.
    const SEARCHES: bool = false;

    fn check(&self, _place: &Place) -> Result<()> {
        Ok(())
    }

    /// How many labels of the `policy` dimension it stands for.
    fn variants(&self) -> usize {
        1
    }

    /// What a variant's label has after the policy's id.
    fn suffix(&self, _variant: usize) -> String {
        String::new()
    }

    fn rule_count(&self) -> usize {
        0
    }

    fn reads(&self) -> Reads<'_> {
        Reads::default()
    }

    /// There is none unless it has a way of its own with card games.
    fn for_cards(&self, _setting: Setting, _battle: &Battle) -> Result<Option<Policy>> {
        Ok(None)
    }

    /// There is none unless it can play any game.
    fn for_any<G: Playable>(&self, _setting: Setting, _game: &G) -> Result<Option<Player<G>>> {
        Ok(None)
    }
}

/// Makes `Spec`, which is any kind, and passes `PolicyKind` on to each.
macro_rules! register {
    ($($name:literal => $variant:ident($spec:ty),)*) => {
        pub const KINDS: [Kind; [$($name),*].len()] = [$(Kind::of::<$spec>($name)),*];

        pub enum Spec { $($variant($spec)),* }

        impl Spec {
            pub fn read(kind: &str, table: &Node, place: &Place) -> Result<Spec> {
                match kind {
                    $($name => table.read().map(Spec::$variant),)*
                    other => Err(Problem::unknown("kind", other, KINDS.map(|kind| kind.name)).at(place)),
                }
            }

            pub fn searches(&self) -> bool {
                match self { $(Spec::$variant(_) => <$spec>::SEARCHES),* }
            }
        }

        impl PolicyKind for Spec {
            fn check(&self, place: &Place) -> Result<()> {
                match self { $(Spec::$variant(spec) => spec.check(place)),* }
            }
            fn variants(&self) -> usize {
                match self { $(Spec::$variant(spec) => spec.variants()),* }
            }
            fn suffix(&self, variant: usize) -> String {
                match self { $(Spec::$variant(spec) => spec.suffix(variant)),* }
            }
            fn rule_count(&self) -> usize {
                match self { $(Spec::$variant(spec) => spec.rule_count()),* }
            }
            fn reads(&self) -> Reads<'_> {
                match self { $(Spec::$variant(spec) => spec.reads()),* }
            }
            fn for_cards(&self, setting: Setting, battle: &Battle) -> Result<Option<Policy>> {
                match self { $(Spec::$variant(spec) => spec.for_cards(setting, battle)),* }
            }
            fn for_any<G: Playable>(&self, setting: Setting, game: &G) -> Result<Option<Player<G>>> {
                match self { $(Spec::$variant(spec) => spec.for_any(setting, game)),* }
            }
        }
    };
}

register! {
    "rules" => Rules(super::rules::RulesSpec),
    "auto" => Auto(super::auto::AutoSpec),
    "patterns" => Patterns(super::patterns::PatternsSpec),
    "random" => Random(super::random::RandomSpec),
    "rollout" => Rollout(super::rollout::RolloutSpec),
    "optimal" => Optimal(super::optimal::OptimalSpec),
    "mcts" => Mcts(super::mcts::MctsSpec),
    "network" => Network(super::network::NetworkSpec),
    "strategy" => Strategy(super::strategy::StrategySpec),
    "equity" => Equity(super::equity::EquitySpec),
    "external" => External(super::external::ExternalSpec),
}

#[derive(Deserialize, JsonSchema)]
pub struct Common {
    /// The label shown to people.
    pub name: Option<String>,
    /// Starts from another policy of the same `kind`. A key of the same name replaces that policy's, and so does each of `lists`.
    #[serde(rename = "like")]
    _like: Option<String>,
}

pub fn schema(generator: &mut SchemaGenerator) -> schemars::Schema {
    tagged_schema::<Common>(generator, &KINDS, Some(KINDS[0]))
}
