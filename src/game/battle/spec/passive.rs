//! What a status or a card does by being there: triggers and modifiers.

use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde::Deserialize;

use super::{ActionSpec, Map, Side, TargetSpec, Word, split};
use crate::expr::Formula;
use crate::source::{Many, Placed, from_node};

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Passives {
    /// Triggers that run just before an event, and may `cancel` it or change its `amount`.
    #[serde(default)]
    #[schemars(schema_with = "triggers")]
    pub before: Map<Trigger>,
    /// Triggers: an action for each event.
    #[serde(default)]
    #[schemars(schema_with = "triggers")]
    pub on: Map<Trigger>,
    /// What it changes for as long as it lasts: one modifier, or a list.
    #[serde(default)]
    pub modify: Many<Placed<ModifySpec>>,
}

impl Passives {
    pub fn is_empty(&self) -> bool {
        self.before.is_empty() && self.on.is_empty() && self.modify.is_empty()
    }

    pub fn actions(&self) -> impl Iterator<Item = &ActionSpec> {
        self.before.values().chain(self.on.values()).map(|trigger| &trigger.action)
    }
}

/// A trigger has the keys of an action, and these.
#[derive(Clone, Deserialize, JsonSchema)]
pub struct TriggerSpec {
    /// Whom the event has to be about. By default it is the holder, or on a card that very card.
    pub whose: Option<Relation>,
    /// Who has to have caused it: anyone by default.
    pub by: Option<Relation>,
    /// On a card: the zones where it listens. By default those with `listens = true`, or the hand if there are none.
    pub while_in: Option<Placed<Many<Word>>>,
    /// In a run: `in_fights` by default, but `always` for `acquired` and for events of your own.
    pub heard: Option<Heard>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Heard {
    InFights,
    BetweenFights,
    Always,
}

#[derive(Clone)]
pub struct Trigger {
    pub scope: TriggerSpec,
    pub action: ActionSpec,
}

from_node!(Trigger, super::with_keys_of::<ActionSpec, TriggerSpec>, |node| {
    split(&node).map(|(scope, action)| Trigger { scope, action })
});

/// How a unit stands to the holder of a trigger.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    #[serde(rename = "self")]
    Oneself,
    Allies,
    OtherAllies,
    Foes,
    Anyone,
}

/// Changes the costs and flags of cards, or the numbers of units.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ModifySpec {
    /// The units whose numbers change: a selector, or the holder by default.
    pub of: Option<Placed<TargetSpec>>,
    /// Whose cards change: `own` by default.
    pub side: Option<Side>,
    /// It applies only where this holds. `card` is the card in question, and `target` the unit.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// Added to a card's `cost`, `x` or one of its `card_fields`, or to a unit's `max_hp` or one of its `numbers`.
    #[serde(default)]
    pub add: Map<Formula>,
    /// What the cards cost, before any `add`.
    pub cost: Option<Formula>,
    /// `false` forbids the cards. `true` lets an unplayable one be played.
    pub playable: Option<bool>,
    /// Once played, the cards are exhausted.
    #[serde(default)]
    pub exhaust: bool,
    /// The cards stay in the hand at the end of a turn.
    #[serde(default)]
    pub retain: bool,
    /// The cards are exhausted if they are in the hand at the end of a turn.
    #[serde(default)]
    pub ethereal: bool,
}

macro_rules! events {
    ($($event:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, JsonSchema, PartialEq)]
        pub enum Event {
            $(#[serde(rename = $name)] $event),*
        }

        impl Event {
            pub const ALL: &[Event] = &[$(Event::$event),*];
            pub const NAMES: &[&str] = &[$($name),*];
        }
    };
}

events! {
    FightStart "fight_start" FightEnd "fight_end" RoundStart "round_start" RoundEnd "round_end"
    TurnStart "turn_start" TurnEnd "turn_end"
    CardPlayed "card_played" CardResolved "card_resolved" CardDrawn "card_drawn" CardExhausted "card_exhausted"
    CardMoved "card_moved" CardCreated "card_created" CardTransformed "card_transformed"
    Shuffled "shuffled" NothingToDraw "nothing_to_draw"
    Attacked "attacked" Damaged "damaged" HpLost "hp_lost" HpThreshold "hp_threshold" Healed "healed"
    BlockGained "block_gained" Gained "gained" DebuffIncoming "debuff_incoming"
    Appeared "appeared" Death "death" Fled "fled" Acquired "acquired"
}

impl Event {
    /// Whether it is about a card, which a trigger then reads as `card`.
    pub fn has_card(self) -> bool {
        (Event::CardPlayed as u8..=Event::CardTransformed as u8).contains(&(self as u8))
    }

    pub fn has_before(self) -> bool {
        use Event::*;
        let is_card = matches!(self, CardPlayed | CardDrawn | CardExhausted | CardMoved | CardCreated);
        is_card || matches!(self, TurnStart | Attacked | Damaged | HpLost | Healed | BlockGained | Gained | Death)
    }
}

/// Any other key has to be one of the spec's own `events`, which a schema cannot know.
fn triggers(generator: &mut SchemaGenerator) -> schemars::Schema {
    let trigger = generator.subschema_for::<Trigger>();
    let properties: serde_json::Value = Event::NAMES.iter().map(|name| (*name, trigger.clone())).collect();
    json_schema!({ "type": "object", "properties": properties, "additionalProperties": trigger })
}
