//! All that changes during a fight. A simulator reuses one state, so a fight allocates nothing.

use std::ops::Range;

use super::rules::MAX_UNITS;
use super::spec::PileName;
use crate::game::Action;

/// One copy of a card.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(C, align(4))]
pub struct Card {
    pub kind: u16,
    pub copy: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outcome {
    Won,
    Lost,
    Timeout,
    Endless,
}

impl Outcome {
    /// A state's outcome is that of the first seat.
    pub fn seen_by(self, seat: usize) -> Outcome {
        match self {
            Outcome::Won if seat > 0 => Outcome::Lost,
            Outcome::Lost if seat > 0 => Outcome::Won,
            same => same,
        }
    }

    pub fn name(self) -> &'static str {
        ["won", "lost", "timeout", "endless"][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    EndTurn,
    /// Plays the card in a slot at a unit or, while a card is asked for, picks it.
    Card {
        slot: usize,
        target: usize,
    },
}

impl From<Choice> for Action {
    #[inline]
    fn from(choice: Choice) -> Action {
        match choice {
            Choice::EndTurn => Action::MAX,
            Choice::Card { slot, target } => (slot * MAX_UNITS + target) as Action,
        }
    }
}

impl From<Action> for Choice {
    #[inline]
    fn from(action: Action) -> Choice {
        match action {
            Action::MAX => Choice::EndTurn,
            _ => Choice::Card { slot: action as usize / MAX_UNITS, target: action as usize % MAX_UNITS },
        }
    }
}

pub const NO_MOVE: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Unit {
    pub hp: i64,
    pub max_hp: i64,
    pub block: i64,
    /// Its latest moves, a byte each, the newest lowest.
    pub history: u64,
    pub kind: u16,
    pub intent: u8,
}

/// A card effect that waits for the policy to pick cards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ask {
    pub transfer: usize,
    pub count: i64,
}

/// The cards of one player. The top of the draw pile is its end.
#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Side {
    pub hand: Vec<Card>,
    pub draw: Vec<Card>,
    pub discard: Vec<Card>,
    pub exhaust: Vec<Card>,
    pub gone: Vec<Card>,
    pub created: u16,
    pub counters: Vec<(Card, usize, i64)>,
    pub asks: Vec<Ask>,
    pub energy: i64,
    pub shuffles: u64,
    pub played: i64,
    pub played_before_turn: i64,
}

impl Side {
    pub fn pile(&self, name: PileName) -> &[Card] {
        match name {
            PileName::Hand => &self.hand,
            PileName::Draw => &self.draw,
            PileName::Discard => &self.discard,
            PileName::Exhaust => &self.exhaust,
            PileName::Gone => &self.gone,
        }
    }

    #[inline]
    pub fn pile_mut(&mut self, name: PileName) -> &mut Vec<Card> {
        match name {
            PileName::Hand => &mut self.hand,
            PileName::Draw => &mut self.draw,
            PileName::Discard => &mut self.discard,
            PileName::Exhaust => &mut self.exhaust,
            PileName::Gone => &mut self.gone,
        }
    }

    pub fn counter(&self, card: Card, counter: usize) -> i64 {
        self.counters.iter().find(|entry| (entry.0, entry.1) == (card, counter)).map_or(0, |entry| entry.2)
    }
}

/// Who and what a formula or an effect is about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub me: usize,
    pub target: usize,
    pub card: Card,
    pub slot: u32,
    /// Whose card `card` is.
    pub owner: u8,
    pub in_trigger: bool,
    /// The status that an event is about.
    pub status: u16,
    /// A card's `x`, or a status's `stacks`.
    pub strength: i64,
    pub amount: i64,
    pub hp_lost: i64,
}

impl Frame {
    #[inline]
    pub fn of(me: usize, target: usize) -> Frame {
        Frame { me, target, owner: me as u8, ..Frame::default() }
    }

    #[inline]
    pub fn with_card(self, card: Card, slot: usize) -> Frame {
        Frame { card, slot: slot as u32, ..self }
    }
}

/// How far a program has run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Progress {
    pub frame: Frame,
    pub step: usize,
    /// Runs of `step` still due, or 0 if it has not begun.
    pub repeats: i64,
    pub cancelled: bool,
    pub exhausts: bool,
}

impl Progress {
    #[inline]
    pub fn new(frame: Frame) -> Progress {
        Progress { frame, step: 0, repeats: 0, cancelled: false, exhausts: false }
    }
}

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub outcome: Option<Outcome>,
    /// The seat whose turn it is. It is always 0 outside a duel.
    pub active: usize,
    /// The active seat's cards.
    pub side: Side,
    /// The other seat's cards, in a duel.
    pub waiting: Side,
    /// The player, then the enemies from left to right.
    pub units: Vec<Unit>,
    /// A bit for each living unit.
    pub living: u32,
    /// `Battle::stride` numbers for each unit.
    pub numbers: Vec<i64>,
    /// The card that waits for an answer.
    pub paused: Option<Progress>,
    pub fight: usize,
    pub turn: i64,
    /// Turns of all fights so far.
    pub turns: i64,
    /// HP lost by the first seat, and by everyone else.
    pub hp_lost: [i64; 2],
    pub steps_left: i32,
}

/// A derived `clone_from` would not reuse the lists' memory, and solvers copy a state for every step.
macro_rules! clone_by_field {
    ($type:ident: $($field:ident)*) => {
        impl Clone for $type {
            fn clone(&self) -> Self {
                $type { $($field: self.$field.clone()),* }
            }

            fn clone_from(&mut self, other: &Self) {
                $(self.$field.clone_from(&other.$field);)*
            }
        }
    };
}

clone_by_field!(Side: hand draw discard exhaust gone created counters asks energy shuffles played played_before_turn);
clone_by_field!(State: outcome active side waiting units living numbers paused fight turn turns hp_lost steps_left);

impl State {
    #[inline]
    pub fn foes(&self, unit: usize) -> Range<usize> {
        if unit == 0 { 1..self.units.len() } else { 0..1 }
    }

    #[inline]
    pub fn living_foes(&self, unit: usize) -> u32 {
        self.living & if unit == 0 { !1 } else { 1 }
    }

    /// The leftmost living foe or, if none lives, the leftmost.
    #[inline]
    pub fn first_foe(&self, unit: usize) -> usize {
        match self.living_foes(unit) {
            0 => usize::from(unit == 0),
            foes => foes.trailing_zeros() as usize,
        }
    }

    #[inline]
    pub fn is_alive(&self, unit: usize) -> bool {
        self.living >> unit & 1 == 1
    }
}

/// The units whose bits are set, from left to right.
#[inline]
pub fn each_unit(mut units: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let first = (units != 0).then(|| units.trailing_zeros() as usize);
        units &= units.wrapping_sub(1);
        first
    })
}
