use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;

use super::{AmountSpec, EffectSpec, Map, TargetSpec, Word};
use crate::expr::Formula;
use crate::source::{Errors, Many, Node, Placed, Problem, Result, from_node};

#[derive(Clone, Default)]
pub struct ActionSpec {
    pub guards: Guards,
    /// In the order written.
    pub effects: Vec<Placed<EffectSpec>>,
}

/// What a card, a move, a trigger or an ability does. Its effects, from `cancel` on, run in the order written.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Guards {
    /// Names for numbers that are rolled or worked out once. The rest of this action can read them, `then` and `else` included.
    #[serde(default, rename = "let")]
    pub bindings: Map<AmountSpec>,
    /// Unless this holds, nothing here happens, `then` included. If it reads `target`, it is asked of each target.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// The probability, from 0 to 1, that anything here happens, `then` included.
    pub chance: Option<Formula>,
    /// Fires one of the spec's own `events`. If a trigger cancels it, nothing here happens.
    pub emit: Option<Word>,
    /// How many times the effects run, before `then`. A random target is picked anew each time.
    pub repeat: Option<AmountSpec>,
    /// In place of `repeat`: the effects run again for as long as this holds.
    #[serde(rename = "while")]
    pub repeat_while: Option<Formula>,
    /// Who gets `damage`, `plain_damage`, `apply` and `use`, here and in `then`, `else` and `choose`: `chosen` by default, or `self`, `all`, `random`, `allies`, `random_ally` or a selector.
    pub target: Option<Placed<TargetSpec>>,
    /// Who gets `lose_hp`, `heal`, `block`, `set`, `remove`, `intent`, `rethink`, `flee` and `emit`: `self` by default.
    pub recipient: Option<Placed<Recipient>>,
    /// How many times `damage` strikes: 1 by default.
    pub hits: Option<AmountSpec>,
    /// How `spawn` and `create` put units on the table.
    pub arrive: Option<Box<Placed<ArrivalSpec>>>,
    /// A further action, or a list of them.
    #[serde(default)]
    pub then: Many<ActionSpec>,
    /// What happens instead when `if` or `chance` fails, or `emit` is cancelled.
    #[serde(rename = "else")]
    pub otherwise: Option<Placed<Many<ActionSpec>>>,
}

impl std::ops::Deref for ActionSpec {
    type Target = Guards;

    fn deref(&self) -> &Guards {
        &self.guards
    }
}

fn schema(generator: &mut SchemaGenerator) -> schemars::Schema {
    let (mut schema, effects) = (Guards::json_schema(generator), EffectSpec::schemas(generator));
    if let Some(keys) = schema.get_mut("properties").and_then(|keys| keys.as_object_mut()) {
        keys.extend(effects);
    }
    schema
}

from_node!(ActionSpec, schema, |node| {
    let (action, keys) = ActionSpec::read_part(&node)?;
    let unknown = node.entries().filter(|(key, _)| !keys.contains(key));
    Errors::all(unknown.map(|(key, value)| Err::<(), _>(Problem::unknown("key", key, &keys).at(value.key_place()))))?;
    Ok(action)
});

impl ActionSpec {
    /// Reads the keys that an action has, and says which those are.
    pub fn read_part(node: &Node) -> Result<(ActionSpec, Vec<&'static str>)> {
        let effects = node.entries().filter_map(|(key, value)| {
            EffectSpec::read(key, value).map(|effect| effect.map(|effect| Placed::of(effect, value)))
        });
        let ((guards, keys), effects) = Errors::both(node.read_part(), Errors::all(effects))?;
        Ok((ActionSpec { guards, effects }, [keys, EffectSpec::KEYS].concat()))
    }

    /// For one whose `if` says whether it is on offer.
    pub fn without_condition(&self) -> ActionSpec {
        ActionSpec { guards: Guards { condition: None, ..self.guards.clone() }, effects: self.effects.clone() }
    }

    pub fn has(&self, is_wanted: impl Fn(&EffectSpec) -> bool) -> bool {
        self.effects.iter().any(|effect| is_wanted(effect))
    }

    pub fn branches(&self) -> impl Iterator<Item = &ActionSpec> {
        let choices = self.effects.iter().filter(|effect| matches!(effect.value, EffectSpec::Choose(_)));
        choices.flat_map(|choice| choice.actions())
    }

    pub fn alternatives(&self) -> &[ActionSpec] {
        self.otherwise.as_ref().map_or(&[], |actions| actions)
    }

    pub fn tests_its_target(&self) -> bool {
        self.condition.as_ref().is_some_and(reads_target)
    }

    /// Whether it names no target and yet needs one, which is then that of the action that it stands in.
    pub fn inherits_target(&self) -> bool {
        use EffectSpec::{Apply, Damage, PlainDamage, Use};
        self.target.is_none()
            && (self.has(|effect| matches!(effect, Damage(_) | PlainDamage(_) | Apply(_) | Use(_)))
                || self.recipient.as_ref().is_some_and(|recipient| recipient.value == Recipient::Target)
                || self.tests_its_target()
                || self.then.iter().chain(self.alternatives()).chain(self.branches()).any(ActionSpec::inherits_target))
    }

    /// Visits this action and all those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a ActionSpec)) {
        visit(self);
        let nested = self.effects.iter().flat_map(|effect| effect.actions());
        for inner in nested.chain(self.then.iter()).chain(self.alternatives()) {
            inner.walk(visit);
        }
    }
}

pub fn reads_target(formula: &Formula) -> bool {
    formula.names().iter().any(|name| name.starts_with("target."))
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Recipient {
    #[serde(rename = "self")]
    Oneself,
    Target,
}

/// How new units arrive.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArrivalSpec {
    /// The HP of each spawned enemy, in place of its own.
    pub hp: Option<AmountSpec>,
    /// They stand just right of whoever acts, or in its place if it has left, and not at the far right.
    #[serde(default)]
    pub beside: bool,
    /// Spawned enemies stand at the far left.
    #[serde(default)]
    pub leftmost: bool,
}
