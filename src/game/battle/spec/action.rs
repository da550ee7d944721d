use schemars::JsonSchema;
use serde::Deserialize;

use super::{AmountSpec, Exhaust, Fight, Handling, Map, OfferSpec, TargetSpec, TransferSpec, Word};
use crate::expr::Formula;
use crate::source::{Many, Placed};

/// What a card, a move, a trigger or an ability does. Its keys run in the order listed here, however they are written.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ActionSpec {
    /// Names for numbers that are rolled or worked out once. The rest of this action can read them, `then` and `else` included.
    #[serde(default, rename = "let")]
    pub bindings: Map<AmountSpec>,
    /// Unless this holds, nothing here happens, `then` included.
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
    /// Who gets `damage`, `plain_damage`, `apply` and `use`: `chosen` by default, or `self`, `all`, `random`, `allies`, `random_ally` or a selector.
    pub target: Option<Placed<TargetSpec>>,
    /// Who gets `lose_hp`, `heal`, `block`, `set`, `remove`, `intent`, `flee` and `emit`: `self` by default.
    pub recipient: Option<Placed<Recipient>>,
    /// In a `before` or `debuff_incoming` trigger: the event does not happen.
    pub cancel: Option<Placed<bool>>,
    /// In a `before` trigger: what `event.amount` becomes.
    pub amount: Option<AmountSpec>,
    /// An attack. Modifiers apply, block absorbs it, and it fires `attacked`.
    pub damage: Option<AmountSpec>,
    /// How many times `damage` strikes: 1 by default.
    pub hits: Option<AmountSpec>,
    /// Damage that block absorbs, but that is no attack and takes no modifiers.
    pub plain_damage: Option<AmountSpec>,
    /// HP lost, whatever the block.
    pub lose_hp: Option<AmountSpec>,
    /// HP regained, up to the maximum.
    pub heal: Option<AmountSpec>,
    /// Block gained.
    pub block: Option<AmountSpec>,
    /// Added to the target's statuses, `numbers`, `energy`, `block` or `max_hp`. It may be negative. More `max_hp` brings as much HP.
    #[serde(default)]
    pub apply: Map<AmountSpec>,
    /// The same, for oneself.
    #[serde(default)]
    pub gain: Map<AmountSpec>,
    /// New values for any of those, or for `hp`. No event fires, but a unit at 0 HP dies.
    #[serde(default)]
    pub set: Map<AmountSpec>,
    /// Statuses that are removed whole. `all` removes every one, and the triggers and modifiers of a card in play.
    #[serde(default)]
    pub remove: Many<Word>,
    /// Adds to counters of this copy of the card, which start each fight at 0. Read one as `card.count.NAME`.
    #[serde(default)]
    pub count: Map<AmountSpec>,
    /// Changes the cost of this copy of the card.
    pub reprice: Option<Box<Placed<RepriceSpec>>>,
    /// New cards for a zone, as in `create.discard.junk = 2`. In `draw` they go to random places.
    #[serde(default)]
    pub create: Map<Map<AmountSpec>>,
    /// How many of each enemy join the fight. They first act in the next round.
    #[serde(default)]
    pub spawn: Map<AmountSpec>,
    /// How `spawn` and `create` put units on the table.
    pub arrive: Option<Box<Placed<ArrivalSpec>>>,
    /// Cards drawn.
    pub draw: Option<AmountSpec>,
    /// Energy gained.
    pub energy: Option<AmountSpec>,
    /// Cards moved from the discards to the hand: a number, or a table.
    pub retrieve: Option<Box<TransferSpec>>,
    /// Cards moved from the hand to the discards: a number, or a table.
    pub discard: Option<Box<TransferSpec>>,
    /// `true` exhausts the card being played. A number or a table exhausts cards from the hand.
    pub exhaust: Option<Placed<Exhaust>>,
    /// Moves the selected cards `to` a zone.
    #[serde(rename = "move")]
    pub relocate: Option<Handling>,
    /// Puts copies of the selected cards in the zone `to`.
    pub copy: Option<Handling>,
    /// Puts new cards in the zone `to`, picked at random among the spec's cards for which `if` holds.
    pub generate: Option<Handling>,
    /// Turns each selected card into its `upgrades_to`.
    pub upgrade: Option<Handling>,
    /// Turns each selected card `into` another.
    pub transform: Option<Handling>,
    /// Plays the selected cards for free, at a random target. They then go `to` a zone, if it is given.
    pub play: Option<Handling>,
    /// In a `card_resolved` trigger, or in the `do` of `play`: how many more times the card is played.
    pub replay: Option<AmountSpec>,
    /// Shows the selected cards of another's hand to whoever acts. A search then knows them for as long as they stay there.
    pub look: Option<Handling>,
    /// Runs `do` for each selected card or unit.
    pub each: Option<Handling>,
    /// An action that each opposing player does in turn.
    pub each_foe: Option<Box<ActionSpec>>,
    /// In a run: a fight against these enemies. Unless it is won, the run ends there.
    pub fight: Option<Box<Placed<Fight>>>,
    /// Draws an entry from a pool and takes it. With a list, it does so for each in turn.
    #[serde(default)]
    pub roll: Many<Word>,
    /// Draws from pools, and lets the policy take some.
    pub offer: Option<Box<OfferSpec>>,
    /// Actions by name, of which the policy picks one. Those whose `if` fails are not offered.
    #[serde(default)]
    pub choose: Map<ActionSpec>,
    /// The spec's own `keywords`, each with its amount, or `true` if it takes none.
    #[serde(default, rename = "use")]
    pub keywords: Map<AmountSpec>,
    /// The move that an enemy now shows.
    pub intent: Option<Word>,
    /// Leaves the fight without dying.
    #[serde(default)]
    pub flee: bool,
    /// An action that waits until the card, move or step in progress is over.
    pub later: Option<Box<ActionSpec>>,
    /// In a phase: the player uses these abilities, until they pass.
    #[serde(default)]
    pub decide: Many<Word>,
    /// Ends the fight: as `won` or `lost` for one's own side, in a `tie`, or by the highest `score`.
    pub end: Option<Placed<Verdict>>,
    /// A further action, or a list of them.
    #[serde(default)]
    pub then: Many<ActionSpec>,
    /// What happens instead when `if` or `chance` fails, or `emit` is cancelled.
    #[serde(rename = "else")]
    pub otherwise: Option<Placed<Many<ActionSpec>>>,
}

impl ActionSpec {
    /// The keys that pick things, in the order that they run.
    pub fn handlings(&self) -> impl Iterator<Item = (Verb, &Handling)> {
        let all = [
            (Verb::Move, &self.relocate),
            (Verb::Copy, &self.copy),
            (Verb::Generate, &self.generate),
            (Verb::Upgrade, &self.upgrade),
            (Verb::Transform, &self.transform),
            (Verb::Play, &self.play),
            (Verb::Look, &self.look),
            (Verb::Each, &self.each),
        ];
        all.into_iter().filter_map(|(verb, handling)| Some((verb, handling.as_ref()?)))
    }

    /// Visits this action and all those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a ActionSpec)) {
        visit(self);
        let bodies = self.handlings().flat_map(|(_, handling)| handling.steps.body.iter());
        let nested = [&self.each_foe, &self.later].into_iter().flatten().map(|inner| &**inner);
        let options = self.choose.values().map(|option| &option.value);
        let following = self.then.iter().chain(self.otherwise.iter().flat_map(|actions| actions.iter()));
        for inner in bodies.chain(nested).chain(options).chain(following) {
            inner.walk(visit);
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
    pub fn key(self) -> &'static str {
        ["move", "copy", "generate", "upgrade", "transform", "play", "look", "each"][self as usize]
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Recipient {
    #[serde(rename = "self")]
    Oneself,
    Target,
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

/// How new units arrive.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArrivalSpec {
    /// The HP of each spawned enemy, in place of its own.
    pub hp: Option<AmountSpec>,
    /// They stand just right of whoever acts, or in its place if it has left, and not at the far right.
    #[serde(default)]
    pub beside: bool,
}
