//! What a learner needs of a run besides what it sees: features that it fills in itself, and what each of the others is about.

use super::features::{COUNTED_FLOORS, CYCLING, Features, OWN, PER_NUMBER, SCALE};
use crate::game::battle::rules::{Battle, Role};

/// A deck's strength is judged against the fights of so many stretches of the road ahead.
pub const HORIZONS: usize = 4;
const FLOORS_OF_A_STAGE: usize = 4;

/// What a feature is about, between fights.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// Where the run stands, and its HP.
    Moment,
    /// What is used up, such as potions and gold.
    Supplies,
    /// What is there in every fight to come, other than the deck.
    Gear,
    Deck,
}

/// Where the first of each group is.
#[derive(Default)]
pub struct RunFeatures {
    /// One for each of the `HORIZONS`.
    pub strengths: usize,
    /// Two, for the HP that is missing.
    pub wounds: usize,
    /// Whether a fight is played as well as the player can.
    pub in_earnest: usize,
    /// Two for each stage, in which a learner keeps what holds for that stage alone.
    stages: usize,
    /// By feature.
    pub parts: Vec<Part>,
}

impl Features {
    pub(super) fn declare_run(&mut self, battle: &Battle) {
        let stages = battle.floors().min(COUNTED_FLOORS) / FLOORS_OF_A_STAGE + 1;
        self.run.stages = self.declare("stage head", 0..2 * stages);
        self.run.strengths = self.declare_common("strength", 0..HORIZONS);
        self.run.wounds = self.declare_common("wounds", 0..2);
        self.run.in_earnest = self.declare("in earnest", 0..1);
    }

    pub fn stage_head(&self, floor: u16) -> usize {
        self.run.stages + 2 * (usize::from(floor).min(COUNTED_FLOORS) / FLOORS_OF_A_STAGE)
    }

    pub fn facing(&self, lineup: u32) -> usize {
        self.next_fight + lineup as usize
    }

    pub(super) fn parts(&self, battle: &Battle) -> Vec<Part> {
        let (heroes, cards, kinds) = (self.troops[OWN][0], &self.cards[OWN], battle.cards.len());
        let mut parts = vec![Part::Gear; self.names.len()];
        let mut mark = |first: usize, count: usize, part: Part| parts[first..first + count].fill(part);
        mark(0, heroes.count, Part::Moment);
        mark(heroes.hp, 1, Part::Moment);
        mark(heroes.hp_scale, SCALE, Part::Moment);
        mark(self.kinds[OWN], 2 * battle.kinds.len(), Part::Moment);
        let numbers = battle.numbers.iter().take(battle.seen_numbers).enumerate();
        for (at, _) in numbers.filter(|(_, kind)| kind.role == Role::Resource) {
            mark(heroes.numbers + PER_NUMBER * at, PER_NUMBER, Part::Supplies);
        }
        let places = battle.keepsake_piles().filter_map(|pile| self.places[battle.whereabouts(pile).1]);
        places.for_each(|place| mark(cards[place], 1 + kinds, Part::Supplies));
        mark(cards[CYCLING] + 1, kinds, Part::Deck);
        mark(self.shares[OWN], kinds, Part::Deck);
        parts
    }
}
