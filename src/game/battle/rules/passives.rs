//! Triggers and modifiers, and what has them.

use super::program::{Amount, Program, Ratio, Selector};
use crate::game::battle::formula::Code;
use crate::game::battle::pieces::{Card, HookSet, bit};
use crate::game::battle::spec::{Relation, Side};

/// A list of triggers or modifiers. The state has a set of those that are awake: that something on the table holds.
pub struct Passives<T> {
    pub all: Vec<T>,
    /// An index in `State::awake`. The first is for empty lists.
    pub list: usize,
}

impl<T> Default for Passives<T> {
    fn default() -> Self {
        Passives { all: Vec::new(), list: 0 }
    }
}

/// A bit for each of a list's passives. Those from the 64th on share the last.
pub type PassiveSet = u64;

pub fn passive_bit(index: usize) -> PassiveSet {
    1 << index.min(63)
}

impl<T> Passives<T> {
    /// Those of a set, in order, with their indices.
    #[inline(always)]
    pub fn indexed(&self, mut set: PassiveSet) -> impl Iterator<Item = (usize, &T)> {
        let mut in_tail = 63;
        std::iter::from_fn(move || {
            let mut index = (set != 0).then(|| set.trailing_zeros() as usize)?;
            if index < 63 {
                set &= set - 1;
            } else {
                std::hint::cold_path();
                (index, in_tail) = (in_tail, in_tail + 1);
            }
            Some((index, self.all.get(index)?))
        })
    }

    /// The index of the first of a set, from one on.
    #[inline(always)]
    pub fn next_of(&self, set: PassiveSet, from: usize) -> Option<usize> {
        let rest = set >> from.min(63);
        (rest != 0).then(|| from + rest.trailing_zeros() as usize).filter(|index| *index < self.all.len())
    }

    #[inline(always)]
    pub fn among(&self, set: PassiveSet) -> impl Iterator<Item = &T> {
        self.indexed(set).map(|(_, passive)| passive)
    }
}

/// A list of modifiers, which units and cards in piles can hold.
pub struct Modifiers<T> {
    /// Those that are awake are held by units.
    pub of_units: Passives<T>,
    /// For each, the number that its holders have, if units can hold it.
    pub numbers: Vec<usize>,
    /// The kinds of card that hold any where they lie, the piles where they do, and by kind those that it has.
    pub in_piles: Passives<u16>,
    pub piles: Vec<usize>,
    pub by_kind: Vec<PassiveSet>,
}

/// One passive, as its holder knows it.
#[derive(Clone, Copy)]
pub struct Wake {
    pub list: usize,
    pub bit: PassiveSet,
    pub hooks: HookSet,
    /// Whether its bit is for this holder alone, and goes when that does.
    pub sleeps: bool,
    /// Whether it listens for what happens to others than its holder.
    pub is_wide: bool,
}

/// The passives of each number, and of each kind of card.
pub struct Wakes {
    pub of_numbers: Vec<Vec<Wake>>,
    pub of_cards: Vec<Vec<Wake>>,
    /// By list, what it listens for. Those that listen for the same are next to each other.
    pub hooks: Vec<HookSet>,
    /// What is listened for even if nothing is awake.
    pub always: HookSet,
    /// What may be listened for between a run's fights.
    pub between_fights: HookSet,
}

/// All that waits for one hook.
#[derive(Default)]
pub struct Listeners {
    pub triggers: Vec<Trigger>,
    /// A number, and the index of the trigger that its holders have.
    pub of_units: Passives<(usize, usize)>,
    /// The kinds of card that listen where they lie, and those that hear only of themselves.
    pub in_piles: Passives<u16>,
    pub about_itself: Passives<u16>,
    /// By kind of card, the index of its trigger. It is empty if no card has one.
    pub by_kind: Vec<Option<u16>>,
    /// Each pile where a card that is no unit may listen, with its zone.
    pub piles: Vec<(usize, usize)>,
    /// They come after the triggers.
    pub decays: Passives<Decay>,
    /// Whether a trigger listens for what happens to others.
    pub is_wide: bool,
    /// Whether the event has a `card`, and a `status`.
    pub has_card: bool,
    pub has_number: bool,
    /// Whether only the status that it is about hears of it.
    pub is_for_its_status: bool,
    /// Whether the unit that it is about has just left the table, and listens all the same.
    pub is_farewell: bool,
    /// Where units keep the stacks that it passes over, since its own card has given them.
    pub spared: Passives<usize>,
}

impl Listeners {
    #[inline(always)]
    pub fn of_card(&self, card: Card) -> Option<&Trigger> {
        Some(&self.triggers[usize::from((*self.by_kind.get(usize::from(card.kind))?)?)])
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
    /// When it does not fire: in fights, and between them.
    pub is_deaf: [bool; 2],
    pub threshold: Option<Amount>,
    /// By kind of the event's card, whether the start of its `if` already fails. It may be empty.
    pub ignores: Vec<bool>,
    pub program: Program,
}

impl Trigger {
    #[inline(always)]
    pub fn is_wide(&self) -> bool {
        self.whose.is_some() || self.by.is_some()
    }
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
    /// How many of `conditions`, from the first, are the same for every card.
    pub gates: usize,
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

/// The modifiers of cards, by what they change.
pub struct ModifiersByEffect {
    /// What a card costs, or whether it can be played.
    pub price: PassiveSet,
    pub x: PassiveSet,
    pub exhaust: PassiveSet,
    /// Whether it is retained or ethereal.
    pub turn_end: PassiveSet,
    pub fields: PassiveSet,
}

/// A number of units that modifiers add to. The sums are worked out whenever play settles.
pub struct Boost {
    /// Where a unit keeps its sum.
    pub bonus: usize,
    /// The number that it adds to. With none it is the maximum HP.
    pub number: Option<usize>,
    pub auras: PassiveSet,
}

pub struct Aura {
    /// An index in `Battle::boosts`.
    pub boost: usize,
    pub holder: Holder,
    /// There is none if it is for the holder.
    pub of: Option<Selector>,
    pub condition: Option<Code>,
    pub add: Amount,
    /// Set if all that it does is to add so much for each stack to its holder's.
    pub per_stack: Option<i64>,
}
