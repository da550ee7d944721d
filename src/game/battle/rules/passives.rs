//! Triggers and modifiers, and what has them.

use super::program::{Amount, Program, Ratio, Selector};
use crate::game::battle::formula::Code;
use crate::game::battle::pieces::{Card, bit};
use crate::game::battle::spec::{Relation, Side};

/// All that waits for one hook.
#[derive(Default)]
pub struct Listeners {
    pub triggers: Vec<Trigger>,
    /// A number, and the index of the trigger that its holders have.
    pub of_units: Vec<(usize, usize)>,
    /// By kind of card, the index of its trigger. It is empty if no card has one.
    pub of_cards: Vec<Option<u16>>,
    /// Each pile where a card that is no unit may listen, with its zone.
    pub piles: Vec<(usize, usize)>,
    /// They come after the triggers.
    pub decays: Vec<Decay>,
    /// Whether a trigger listens for what happens to others.
    pub is_wide: bool,
    /// Whether the event has a `card`, and a `status`.
    pub has_card: bool,
    pub has_number: bool,
    /// Whether the unit that it is about has just left the table, and listens all the same.
    pub is_farewell: bool,
    /// Whether it passes over the stacks that its own card has given.
    pub spares: bool,
}

impl Listeners {
    #[inline(always)]
    pub fn of_card(&self, card: Card) -> Option<&Trigger> {
        Some(&self.triggers[usize::from((*self.of_cards.get(usize::from(card.kind))?)?)])
    }
}

/// A number loses a stack, or all of them.
pub struct Decay {
    pub number: usize,
    pub is_whole: bool,
    pub condition: Option<Code>,
}

/// What has a trigger or a modifier.
#[derive(Clone, Copy)]
pub struct Holder {
    /// Units that have this number.
    pub number: Option<usize>,
    /// Cards of this kind, in the zones whose bits are set.
    pub card: Option<(u16, u32)>,
    pub source: u16,
}

impl Holder {
    #[inline(always)]
    pub fn listens_in(&self, zone: usize) -> bool {
        self.card.is_some_and(|(_, zones)| zones & bit(zone) != 0)
    }
}

pub struct Trigger {
    pub holder: Holder,
    pub whose: Option<Relation>,
    pub by: Option<Relation>,
    /// It is a card's, and fires when the event is about that very card.
    pub is_about_itself: bool,
    pub threshold: Option<Amount>,
    pub program: Program,
}

pub struct Modifier {
    pub status: usize,
    pub condition: Option<Code>,
    pub add: Option<Amount>,
    pub times: Option<Ratio>,
    /// Set when it only adds so much for each stack and multiplies by a small fraction, as most do.
    pub linear: Option<Linear>,
}

#[derive(Clone, Copy)]
pub struct Linear {
    pub per_stack: i64,
    pub numerator: i64,
    pub denominator: i64,
}

pub struct CardModifier {
    pub holder: Holder,
    pub side: Side,
    /// By kind of card, whether the parts of its `if` that read only the card hold. `conditions` are the other parts.
    pub kinds: Vec<bool>,
    pub conditions: Vec<Code>,
    pub cost: Option<Amount>,
    pub add_cost: Option<Amount>,
    pub add_x: Option<Amount>,
    /// By index in `Names::modified_fields`.
    pub add_fields: Vec<(usize, Amount)>,
    pub playable: Option<bool>,
    pub exhaust: bool,
    pub retain: bool,
    pub ethereal: bool,
}

/// A bit for each of some modifiers. Those from the 64th on share the last.
pub type ModifierSet = u64;

pub fn modifier_bit(index: usize) -> ModifierSet {
    1 << index.min(63)
}

/// A list of modifiers, and where to look for those that have a holder.
pub struct Modifiers<T> {
    pub all: Vec<T>,
    pub by_number: Vec<(usize, ModifierSet)>,
    /// The piles where a card that is no unit can hold one, and by kind of card those that it has.
    pub piles: Vec<usize>,
    pub by_kind: Vec<ModifierSet>,
}

impl<T> Modifiers<T> {
    #[inline(always)]
    pub fn among(&self, mut set: ModifierSet) -> impl Iterator<Item = &T> {
        let mut past_the_last_bit = 0;
        std::iter::from_fn(move || {
            let index = (set != 0).then(|| set.trailing_zeros() as usize)?;
            if index < 63 {
                set &= set - 1;
                return self.all.get(index);
            }
            past_the_last_bit += 1;
            self.all.get(62 + past_the_last_bit)
        })
    }
}

/// The modifiers of cards, by what they change.
pub struct ModifiersByEffect {
    /// What a card costs, or whether it can be played.
    pub price: ModifierSet,
    pub x: ModifierSet,
    pub exhaust: ModifierSet,
    /// Whether it is retained or ethereal.
    pub turn_end: ModifierSet,
    pub fields: ModifierSet,
}

/// A number of units that modifiers add to. The sums are worked out whenever play settles.
pub struct Boost {
    /// Where a unit keeps its sum.
    pub bonus: usize,
    pub is_max_hp: bool,
    pub auras: ModifierSet,
}

pub struct Aura {
    /// An index in `Battle::boosts`.
    pub boost: usize,
    pub holder: Holder,
    /// There is none if it is for the holder.
    pub of: Option<Selector>,
    pub condition: Option<Code>,
    pub add: Amount,
}
