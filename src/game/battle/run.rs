//! The compiled parts of a run: its floors, and the pools that offers draw from.

use std::ops::Range;
use std::sync::Arc;

use super::formula::Code;
use super::program::{Amount, Program, Ratio};
use super::state::Offered;
use super::{Battle, Frame, View};
use crate::source::Place;

pub const MAX_FLOORS: usize = 1000;
/// A run that needs more is endless.
pub const MAX_FIGHTS: u16 = 1000;
/// Of all pools together.
pub const MAX_POOL_ENTRIES: usize = 10_000;
/// Things drawn from one pool for one offer.
pub const MAX_DRAWS: i64 = 1000;

pub struct Run {
    pub program: Program,
    pub floors: usize,
    /// The id of each act.
    pub acts: Vec<String>,
}

pub struct PoolEntry {
    /// Its pool's id and its own, with a dot between.
    pub id: Arc<str>,
    /// An index in `Names::options`.
    pub option: u16,
    pub odds: Ratio,
    pub condition: Option<Code>,
    pub goods: Goods,
    pub price: Amount,
    pub is_once: bool,
    pub when_drawn: Vec<(usize, Amount)>,
    pub program: Program,
    pub source: u16,
    pub place: Place,
}

/// What an entry stands for, besides its action.
pub enum Goods {
    Nothing,
    /// One of these kinds for which the conditions hold.
    Card {
        kinds: Vec<u16>,
        conditions: Vec<Code>,
        zone: usize,
    },
    /// One of these numbers.
    Status(Vec<u16>),
}

pub struct Offer {
    /// Each pool's entries, and how many draws it gets.
    pub draws: Vec<(Range<usize>, Amount)>,
    pub take: Amount,
    pub may_skip: bool,
    pub currency: Option<usize>,
    /// Whether it is a `roll`, which leaves no choice.
    pub is_roll: bool,
}

impl Battle {
    pub fn is_run(&self) -> bool {
        self.run.is_some()
    }

    /// It is 0 for a game that is no run.
    pub fn floors(&self) -> usize {
        self.run.as_ref().map_or(0, |run| run.floors)
    }

    pub(super) fn entry(&self, offered: Offered) -> &PoolEntry {
        &self.pool_entries[usize::from(offered.entry)]
    }

    /// The kind of card that is on offer, if it is a card.
    pub fn offered_card(&self, offered: Offered) -> Option<u16> {
        matches!(self.entry(offered).goods, Goods::Card { .. }).then_some(offered.item)
    }

    /// The status that is on offer, if it is one.
    pub fn offered_status(&self, offered: Offered) -> Option<usize> {
        matches!(self.entry(offered).goods, Goods::Status(_)).then_some(offered.item.into())
    }

    /// The id and the name of what is on offer.
    pub(super) fn offered_name(&self, offered: Offered) -> (&str, &str) {
        let (entry, item) = (self.entry(offered), usize::from(offered.item));
        match entry.goods {
            Goods::Card { .. } => (&self.cards[item].id, &self.cards[item].name),
            Goods::Status(_) => (&self.numbers[item].id, &self.numbers[item].name),
            Goods::Nothing => [self.names.options[usize::from(entry.option)].as_str(); 2].into(),
        }
    }
}

impl View<'_> {
    /// With `card`, `option` and `price` standing for what is on offer.
    pub(super) fn frame_about(self, offered: Offered, frame: &Frame) -> Frame {
        let (battle, none) = (self.battle, super::state::Card::NONE);
        let of_status = |status: usize| battle.names.options.get_index_of(&*battle.numbers[status].id);
        let number = battle.offered_status(offered).and_then(of_status).map(|option| option as u16);
        Frame {
            card: battle.offered_card(offered).map_or(none, |kind| super::state::Card { kind, ..none }),
            number: number.unwrap_or(battle.entry(offered).option),
            amount: offered.price,
            ..*frame
        }
    }
}
