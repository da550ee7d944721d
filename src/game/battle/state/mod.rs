//! All that changes during a game, in a few flat lists. A simulator reuses one state, so a fight allocates nothing.

mod frame;
mod numbers;
mod run;
mod tampering;
mod task;

pub use frame::{Candidate, Flags, Frame, NO_LOCALS};
pub use numbers::Numbers;
pub use run::{Interlude, MapFloor, Marks, Progress, Room};
pub use tampering::{Change, Tamper, Tampering};
pub use task::{ChangeKind, Dispatch, Picking, Task, Underway, Work};

use super::pieces::{
    CARD_EVENTS, Card, FixedVec, HookSet, MAX_DICE_TERMS, MAX_UNITS, NOBODY, Offered, Pc, Piles, UNIT_EVENTS, bit,
    each_bit,
};
use crate::game::{Action, MAX_PLAYERS, Outcome};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// A bit for each team in first place.
    Winners(u8),
    Timeout,
    Endless,
}

impl Ending {
    #[inline]
    pub fn for_team(self, team: usize) -> Outcome {
        match self {
            Ending::Winners(teams) if teams == 1 << team => Outcome::Won,
            Ending::Winners(teams) if teams >> team & 1 == 1 => Outcome::Tied,
            Ending::Winners(_) => Outcome::Lost,
            Ending::Timeout => Outcome::Timeout,
            Ending::Endless => Outcome::Endless,
        }
    }
}

/// Every decision is one of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    /// Ends the turn, or picks no more.
    Pass,
    /// Uses an ability with the card in a slot, or with the unit of that index. In answer to a question, `slot` counts what is on offer.
    Take { ability: usize, slot: usize, target: usize },
}

impl Choice {
    pub fn answer(slot: usize) -> Choice {
        Choice::Take { ability: 0, slot, target: 0 }
    }
}

impl From<Choice> for Action {
    #[inline(always)]
    fn from(choice: Choice) -> Action {
        match choice {
            Choice::Pass => Action::MAX,
            Choice::Take { ability, slot, target } => (ability << 24 | slot << 8 | target) as Action,
        }
    }
}

impl From<Action> for Choice {
    #[inline(always)]
    fn from(action: Action) -> Choice {
        let bits = action as usize;
        match action {
            Action::MAX => Choice::Pass,
            _ => Choice::Take { ability: bits >> 24, slot: bits >> 8 & 0xffff, target: bits & 0xff },
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(align(64))]
pub struct Unit {
    pub hp: i64,
    pub max_hp: i64,
    pub block: i64,
    /// The block that it has gained since a foe's turn last ended.
    pub fresh_block: i64,
    /// Its latest moves, a byte each, the newest lowest.
    pub history: u64,
    /// What it is as a thing. A hero or an enemy is no card, and has a `kind` instead.
    pub card: Card,
    /// Units stand, act and trigger in this order.
    pub rank: u32,
    pub kind: u16,
    pub intent: u8,
    pub team: u8,
    pub seat: u8,
    /// For a card: its pile, and its slot when it left.
    pub pile: u8,
    pub last_slot: u8,
    /// Who last hurt it.
    pub attacker: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SeatState {
    pub shuffles: u64,
    pub played: i64,
    pub played_before_turn: i64,
    pub turns: i64,
    pub created: u16,
    /// How many of the hand's first slots hold cards that the seat knew it would have when it last passed.
    pub foreseen: u16,
}

/// Cards that a player still has to pick for a `discard`, an `exhaust` or a `retrieve`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ask {
    pub op: Pc,
    pub due: i64,
    pub seat: u8,
    pub source: u16,
    /// Those of the program that waits for it, if one does.
    pub locals: u32,
}

/// As the latest fight began: the HP that its enemies had, and that all before them had lost.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outset {
    pub enemies_hp: i64,
    pub dealt: i64,
}

/// The part of a state that is no list.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Now {
    /// What some trigger or modifier on the table listens for.
    pub listening: HookSet,
    pub ending: Option<Ending>,
    /// The seat whose turn it is, and the one that has to decide.
    pub active: usize,
    pub deciding: usize,
    /// A bit for each ability on offer. There is none while a question waits.
    pub offered: u32,
    /// A bit for each unit that lives, that is no card, that is at 0 HP and yet to die, and that thinks and is yet to pick.
    pub living: u32,
    pub leaders: u32,
    pub doomed: u32,
    pub undecided: u32,
    /// A bit for each unit that has an `untargetable` status.
    pub untargetable: u32,
    /// A bit for each enemy that shows no move, and is to pick one as it acts.
    pub unpicked: u32,
    /// A bit for each unit, by team and by seat.
    pub members: [u32; 8],
    pub owned: [u32; 8],
    /// A bit for each team that is out.
    pub fallen: u8,
    /// Whether a card is under way that has to finish, and the first team that it has wiped out.
    pub is_mid_card: bool,
    pub first_to_fall: Option<u8>,
    /// The hero or enemy who has been refilled, and whose turn has not ended.
    pub spender: Option<u8>,
    /// The units below this index stand first, in the order of their indices.
    pub in_order: u32,
    pub next_rank: u32,
    /// A bit for each unit whose turn is still to come, among those who are taking turns.
    pub unmoved: u32,
    /// Whether any card may have a cost of its own.
    pub is_repriced: bool,
    /// The `Card::mark` of each card that may have a number other than 0.
    pub numbered: u64,
    /// How many card ids are taken.
    pub card_ids: u16,
    pub fight: usize,
    pub outset: Outset,
    pub turn: i64,
    /// Turns of all fights so far, and the last of them for which thinking enemies were asked.
    pub turns: i64,
    pub thought_on: i64,
    pub steps_left: i32,
    pub run: Progress,
}

#[derive(Debug, Default)]
pub struct State {
    pub now: Now,
    pub seats: [SeatState; MAX_PLAYERS],
    /// By team.
    pub hp_lost: [i64; MAX_PLAYERS + 1],
    /// By player, once the game is over, if the spec says what it is worth.
    pub payoffs: [f64; MAX_PLAYERS],
    /// The dice of the formula at hand.
    pub rolled: [i64; MAX_DICE_TERMS],
    pub piles: Piles,
    /// The heroes by seat, and then the others.
    pub units: FixedVec<Unit, MAX_UNITS>,
    pub numbers: Numbers,
    /// For each list of triggers or modifiers, a bit for each that something on the table holds.
    pub awake: FixedVec<u64, 1024>,
    /// By unit, the events about it that something may listen for.
    pub heeded: [HookSet; MAX_UNITS],
    /// `CardNumbers::stride` numbers for each card id.
    pub card_numbers: Vec<i64>,
    /// What waits for an answer. The question is the last, and the game is over when there is none.
    pub tasks: Vec<Task>,
    pub locals: Vec<i64>,
    pub candidates: Vec<Candidate>,
    pub asks: Vec<Ask>,
    /// Each `Op::Later` that has been passed.
    pub later: Vec<(Pc, Frame)>,
    pub offers: Vec<Offered>,
    /// The pool entries that have been taken, in order, where `once` or `gap` needs to know.
    pub spent: Vec<u16>,
    /// The floors of the act's map that lie ahead, the next one last.
    pub map: Vec<MapFloor>,
    /// Each hero, number and value as a run's fight began, of the numbers that the fight has no lasting effect on.
    pub resting_numbers: Vec<(u8, u32, i64)>,
    pub tampering: Option<std::sync::Arc<Tampering>>,
}

/// A derived `clone_from` would not reuse the lists' memory, and a search copies a state for every step.
macro_rules! clone_by_field {
    ($($field:ident)*; mostly empty: $($list:ident)*) => {
        impl Clone for State {
            fn clone(&self) -> State {
                State { $($field: self.$field.clone(),)* $($list: self.$list.clone()),* }
            }

            #[inline]
            fn clone_from(&mut self, other: &State) {
                $(self.$field.clone_from(&other.$field);)*
                $(
                    self.$list.clear();
                    if !other.$list.is_empty() {
                        self.$list.extend_from_slice(&other.$list);
                    }
                )*
            }
        }
    };
}

clone_by_field!(
    now seats hp_lost payoffs rolled piles units numbers awake heeded tasks tampering;
    mostly empty: card_numbers locals candidates asks later offers spent map resting_numbers
);

impl State {
    #[inline(always)]
    pub fn is_over(&self) -> bool {
        self.tasks.is_empty()
    }

    #[inline(always)]
    pub fn listens_for(&self, any_of: HookSet) -> bool {
        self.now.listening & any_of != 0
    }

    /// For events that are about one unit alone.
    #[inline(always)]
    pub fn heeds(&self, any_of: HookSet, unit: usize) -> bool {
        self.listens_for(any_of & self.heeded[unit % MAX_UNITS])
    }

    /// Whether a plain program does just what it says, when one unit aims it at another.
    #[inline(always)]
    pub fn is_plain_between(&self, unit: usize, target: usize) -> bool {
        !self.listens_for(UNIT_EVENTS & (self.heeded[unit % MAX_UNITS] | self.heeded[target % MAX_UNITS]))
    }

    /// The same for a program that is played as a card.
    #[inline(always)]
    pub fn is_a_plain_play(&self, unit: usize, target: usize) -> bool {
        !self.heeds_plays() && self.is_plain_between(unit, target)
    }

    /// Whether any trigger or modifier is waiting for a card to be played.
    #[inline(always)]
    pub fn heeds_plays(&self) -> bool {
        self.listens_for(CARD_EVENTS)
    }

    #[inline(always)]
    pub fn is_alive(&self, unit: usize) -> bool {
        u64::from(self.now.living).wrapping_shr(unit as u32) & 1 == 1
    }

    #[inline(always)]
    pub fn may_have_numbers(&self, card: Card) -> bool {
        self.now.numbered & card.mark() != 0
    }

    #[inline(always)]
    pub fn team_of(&self, unit: usize) -> usize {
        self.units[unit].team.into()
    }

    /// Its whole team, the dead included.
    #[inline(always)]
    pub fn allies(&self, unit: usize) -> u32 {
        self.now.members[self.team_of(unit) % 8]
    }

    /// The dead included.
    #[inline]
    pub fn foes(&self, unit: usize) -> u32 {
        bit(self.units.len()).wrapping_sub(1) & !self.allies(unit)
    }

    #[inline(always)]
    pub fn living_foes(&self, unit: usize) -> u32 {
        self.now.living & !self.allies(unit)
    }

    #[inline(always)]
    pub fn targetable_foes(&self, unit: usize) -> u32 {
        self.living_foes(unit) & !self.now.untargetable
    }

    /// Whether what one unit aims at another gets there.
    #[inline(always)]
    pub fn reaches(&self, unit: usize, target: usize) -> bool {
        self.is_alive(target)
            && (self.now.untargetable == 0 || self.now.untargetable & !self.allies(unit) & bit(target) == 0)
    }

    /// The leftmost foe that can be aimed at or, if none can, the leftmost.
    #[inline(always)]
    pub fn first_foe(&self, unit: usize) -> usize {
        match self.targetable_foes(unit) {
            0 => self.leftmost(self.foes(unit)),
            foes => self.leftmost(foes),
        }
    }

    /// `NOBODY` if there is none.
    #[inline(always)]
    pub fn leftmost(&self, units: u32) -> usize {
        let first = units.trailing_zeros();
        if first < self.now.in_order { first as usize } else { self.lowest_rank(units) }
    }

    #[inline(never)]
    pub fn lowest_rank(&self, units: u32) -> usize {
        let lowest = each_bit(units).map(|unit| u64::from(self.units[unit].rank) << 8 | unit as u64).min();
        lowest.map_or(NOBODY, |lowest| lowest as u8 as usize)
    }

    /// Those of some units that stand no further left than one.
    #[inline]
    pub fn ranked_from(&self, first: usize, units: u32) -> u32 {
        if first < self.now.in_order as usize {
            return units & u32::MAX << first;
        }
        each_bit(units).filter(|unit| self.units[*unit].rank >= self.units[first].rank).map(bit).sum()
    }

    /// Takes the leftmost out of a set of units.
    #[inline(always)]
    pub fn take_leftmost(&self, units: &mut u32) -> Option<usize> {
        let unit = (*units != 0).then(|| self.leftmost(*units))?;
        *units &= !bit(unit);
        Some(unit)
    }

    #[inline(always)]
    pub fn left_to_right(&self, mut units: u32) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || self.take_leftmost(&mut units))
    }
}
