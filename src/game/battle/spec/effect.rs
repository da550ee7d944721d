//! The keys of an action that do something.

use schemars::{JsonSchema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value as Json;

use super::{ActionSpec, AmountSpec, Exhaust, Fight, Handling, Map, OfferSpec, StatusSpec, TransferSpec, Word};
use crate::source::{Many, Node, Placed, Result, either, from_node};

macro_rules! effects {
    ($(#[doc = $doc:literal] $key:literal $effect:ident($value:ty),)*) => {
        #[derive(Clone)]
        pub enum EffectSpec {
            $(#[doc = $doc] $effect($value),)*
        }

        impl EffectSpec {
            /// In the usual order, which is the one that they get where none is written, as in a sheet.
            pub const KEYS: &[&str] = &[$($key),*];

            /// There is none if the key is no effect's.
            pub fn read(key: &str, node: &Node) -> Option<Result<EffectSpec>> {
                match key {
                    $($key => Some(node.read().map(EffectSpec::$effect)),)*
                    _ => None,
                }
            }

            pub fn schemas(generator: &mut SchemaGenerator) -> Vec<(String, Json)> {
                let mut all = Vec::new();
                $(
                    let mut schema = generator.subschema_for::<$value>();
                    schema.insert("description".into(), $doc.trim().into());
                    all.push(($key.into(), schema.to_value()));
                )*
                all
            }
        }
    };
}

effects! {
    /// In a `before` or `debuff_incoming` trigger: the event does not happen.
    "cancel" Cancel(bool),
    /// In a `before` trigger: what `event.amount` becomes.
    "amount" Amount(AmountSpec),
    /// An attack. Modifiers apply, block absorbs it, and it fires `attacked`.
    "damage" Damage(AmountSpec),
    /// Damage that block absorbs, but that is no attack and takes no modifiers.
    "plain_damage" PlainDamage(AmountSpec),
    /// HP lost, whatever the block.
    "lose_hp" LoseHp(AmountSpec),
    /// HP regained, up to the maximum.
    "heal" Heal(AmountSpec),
    /// Block gained.
    "block" Block(AmountSpec),
    /// Added to the target's statuses, `numbers`, `energy`, `block` or `max_hp`. It may be negative. More `max_hp` brings as much HP.
    "apply" Apply(Map<AmountSpec>),
    /// The same, for oneself.
    "gain" Gain(Map<AmountSpec>),
    /// On a card: a power, with the keys of a status. Each play gives one more of it, under the card's id. Unless it has `ends`, the card vanishes.
    "lasting" Lasting(Lasting),
    /// New values for a status, a number, `energy`, `block`, `max_hp` or `hp`. No event fires, but a unit at 0 HP dies.
    "set" Set(Map<AmountSpec>),
    /// Statuses that are removed whole. `all` removes every one, and the triggers and modifiers of a card in play.
    "remove" Remove(Many<Word>),
    /// Adds to counters of this copy of the card, which start each fight at 0. Read one as `card.count.NAME`.
    "count" Count(Map<AmountSpec>),
    /// Changes the cost of this copy of the card.
    "reprice" Reprice(Box<RepriceSpec>),
    /// New cards for a zone, as in `create.discard.junk = 2`. In `draw` they go to random places.
    "create" Create(Map<Map<AmountSpec>>),
    /// How many of each enemy join the fight. They first act in the next round.
    "spawn" Spawn(Map<AmountSpec>),
    /// Cards drawn.
    "draw" Draw(AmountSpec),
    /// Energy gained.
    "energy" Energy(AmountSpec),
    /// Cards moved from the discards to the hand: a number, or a selector.
    "retrieve" Retrieve(TransferSpec),
    /// Cards moved from the hand to the discards: a number, or a selector.
    "discard" Discard(TransferSpec),
    /// `true` exhausts the card being played, whatever its `if`. A number or a selector exhausts cards from the hand.
    "exhaust" Exhaust(Exhaust),
    /// Moves the selected cards `to` a zone.
    "move" Move(Handling),
    /// Puts copies of the selected cards in the zone `to`.
    "copy" Copy(Handling),
    /// Puts new cards in the zone `to`, picked at random among the spec's cards for which `if` holds.
    "generate" Generate(Handling),
    /// Turns each selected card into its `upgrades_to`.
    "upgrade" Upgrade(Handling),
    /// Turns each selected card `into` another.
    "transform" Transform(Handling),
    /// Plays the selected cards for free, at a random target. They then go `to` a zone, if it is given.
    "play" Play(Handling),
    /// In a `card_resolved` trigger, or in the `do` of `play`: how many more times the card is played.
    "replay" Replay(AmountSpec),
    /// Shows the selected cards of another's hand to whoever acts. A search then knows them for as long as they stay there.
    "look" Look(Handling),
    /// Runs `do` for each selected card or unit.
    "each" Each(Handling),
    /// An action that each opposing player does in turn.
    "each_foe" EachFoe(Box<ActionSpec>),
    /// In a run: a fight against these enemies. Unless it is won, the run ends there.
    "fight" Fight(Box<Fight>),
    /// Draws an entry from a pool and takes it. With a list, it does so for each in turn.
    "roll" Roll(Many<Word>),
    /// Draws from pools, and lets the policy take some.
    "offer" Offer(Box<OfferSpec>),
    /// Actions by name, of which the policy picks one, or `count` different ones. Those whose `if` fails are not offered.
    "choose" Choose(Branches),
    /// The spec's own `keywords`, each with its amount, or `true` if it takes none.
    "use" Use(Map<AmountSpec>),
    /// The move that an enemy now shows.
    "intent" Intent(Word),
    /// An enemy picks its move again by its `next` rules, as if it had made the one that it shows.
    "rethink" Rethink(bool),
    /// Leaves the fight without dying.
    "flee" Flee(bool),
    /// An action that waits until the card, move or step in progress is over.
    "later" Later(Box<ActionSpec>),
    /// In a phase: the player uses these abilities, until they pass.
    "decide" Decide(Many<Word>),
    /// Ends the fight: as `won` or `lost` for one's own side, in a `tie`, or by the highest `score`.
    "end" End(Verdict),
}

impl EffectSpec {
    /// If it picks things with a selector: what it does to them.
    pub fn handling(&self) -> Option<(Verb, &Handling)> {
        match self {
            EffectSpec::Move(handling) => Some((Verb::Move, handling)),
            EffectSpec::Copy(handling) => Some((Verb::Copy, handling)),
            EffectSpec::Generate(handling) => Some((Verb::Generate, handling)),
            EffectSpec::Upgrade(handling) => Some((Verb::Upgrade, handling)),
            EffectSpec::Transform(handling) => Some((Verb::Transform, handling)),
            EffectSpec::Play(handling) => Some((Verb::Play, handling)),
            EffectSpec::Look(handling) => Some((Verb::Look, handling)),
            EffectSpec::Each(handling) => Some((Verb::Each, handling)),
            _ => None,
        }
    }

    pub fn transfer(&self) -> Option<&TransferSpec> {
        match self {
            EffectSpec::Retrieve(transfer) | EffectSpec::Discard(transfer) => Some(transfer),
            EffectSpec::Exhaust(Exhaust::Others(transfer)) => Some(transfer),
            _ => None,
        }
    }

    /// The actions inside it.
    pub fn actions(&self) -> Vec<&ActionSpec> {
        let picked = self.handling().map(|(_, handling)| handling).or(self.transfer().map(|it| &it.handling));
        match self {
            EffectSpec::EachFoe(action) | EffectSpec::Later(action) => vec![action],
            EffectSpec::Choose(branches) => branches.options.values().map(|option| &option.value).collect(),
            _ => picked.into_iter().flat_map(|handling| handling.steps.body.iter()).collect(),
        }
    }
}

/// What is done to the things that a selector picks.
#[derive(Clone, Copy, PartialEq)]
pub enum Verb {
    Move,
    Copy,
    Generate,
    Upgrade,
    Transform,
    Play,
    Look,
    Each,
}

impl Verb {
    pub const KEYS: [&str; 8] = ["move", "copy", "generate", "upgrade", "transform", "play", "look", "each"];

    pub fn key(self) -> &'static str {
        Verb::KEYS[self as usize]
    }
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Won,
    Lost,
    Tie,
    Score,
}

/// A new cost for one copy of a card. It has one of `to` and `by`. A card that costs X, or is unplayable, keeps its cost.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RepriceSpec {
    /// The new cost.
    pub to: Option<AmountSpec>,
    /// A change to the cost, which stops at 0.
    pub by: Option<AmountSpec>,
    /// It lasts only until this turn ends, and not for the whole fight.
    #[serde(default)]
    pub this_turn: bool,
}

/// The status that `with_powers` has made of a card's `lasting`. There is none if it stands anywhere else.
#[derive(Clone)]
pub struct Lasting(pub Option<Word>);

from_node!(Lasting, |generator| generator.subschema_for::<StatusSpec>(), |node| {
    Ok(Lasting(node.text().map(|id| Placed::of(id.into(), &node))))
});

#[derive(Clone)]
pub struct Branches {
    pub options: Map<ActionSpec>,
    pub count: Option<AmountSpec>,
}

fn branches_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
    let mut schema = Map::<ActionSpec>::json_schema(generator);
    let count = either::<crate::expr::Formula, ActionSpec>(generator);
    schema.insert("properties".into(), serde_json::json!({ "count": count }));
    schema
}

from_node!(Branches, branches_schema, |mut node| {
    let is_amount = node.get("count").is_some_and(|count| count.table().is_none());
    let count = is_amount.then(|| node.remove("count")).flatten().map(|count| count.read()).transpose()?;
    Ok(Branches { options: node.read()?, count })
});
