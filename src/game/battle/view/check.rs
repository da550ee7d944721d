//! What has to hold of a state between any two actions. A debug build checks it after each.

use super::View;
use crate::game::battle::pieces::{HookSet, MAX_AMOUNT, bit, each_bit};
use crate::game::battle::rules::Wake;

/// Only a loop makes so many cards. To go through them all after each of its plays would take minutes.
const MANY_CARDS: u16 = 1000;
const STEPS_BETWEEN_CHECKS: i32 = 61;

impl View<'_> {
    /// # Panics
    /// If the state contradicts itself, which is a fault of the engine's.
    pub fn check(self) {
        let now = &self.state.now;
        if now.card_ids > MANY_CARDS && now.steps_left % STEPS_BETWEEN_CHECKS != 0 {
            return;
        }
        self.check_units();
        self.check_cards();
        self.check_listeners();
    }

    fn check_units(self) {
        let (state, now) = (self.state, &self.state.now);
        let seated = bit(state.units.len()).wrapping_sub(1);
        assert_eq!(now.members.iter().map(|team| team.count_ones()).sum::<u32>(), seated.count_ones());
        assert_eq!(now.living & !seated, 0, "a unit that is not there lives");
        for (index, unit) in state.units.iter().enumerate() {
            assert!(now.members[usize::from(unit.team)] & bit(index) != 0, "unit {index} is not on its team");
            assert_eq!(now.leaders & bit(index) == 0, unit.card.is_card());
            assert!((0..=unit.max_hp.max(0)).contains(&unit.hp) && (0..=MAX_AMOUNT).contains(&unit.block), "{unit:?}");
        }
        assert_eq!(state.leftmost(now.living), state.lowest_rank(now.living));
    }

    fn check_cards(self) {
        // A bit for each card id, in the smaller of the two if that will do.
        let (state, mut embodied, mut few, mut many) = (self.state, 0, [0_u64; 16], None);
        let seen = if state.now.card_ids < 1024 { &mut few[..] } else { &mut many.insert([0; 1 << 10])[..] };
        for pile in 0..state.piles.count() {
            assert!(state.piles.unknown(pile).start <= state.piles.unknown(pile).end);
            for card in state.piles.get(pile) {
                let (word, mark) = (&mut seen[usize::from(card.id / 64)], 1 << (card.id % 64));
                assert!(card.id < state.now.card_ids && *word & mark == 0, "{card:?} is in two places, or has no id");
                *word |= mark;
                let is_blank = || (0..self.battle.card_numbers.stride).all(|at| self.card_number(*card, at) == 0);
                assert!(state.may_have_numbers(*card) || is_blank(), "the numbers of {card:?} would be missed");
                if card.is_unit() {
                    assert_eq!(
                        usize::from(state.units[card.unit.into()].pile),
                        pile,
                        "{card:?} is not where its unit is"
                    );
                    embodied |= bit(card.unit.into());
                }
            }
        }
        assert_eq!(embodied, state.now.living & !state.now.leaders);
    }

    fn check_listeners(self) {
        let (wakes, state) = (&self.battle.wakes, self.state);
        let audible = if state.now.run.is_between_fights { wakes.between_fights } else { HookSet::MAX };
        let cards = (0..state.piles.count()).flat_map(|pile| state.piles.get(pile));
        let heroes = bit(self.battle.seats.len()) - 1;
        let of_cards = cards.map(|card| (&wakes.of_cards[usize::from(card.kind)], heroes));
        let of_numbers = state.numbers.held().map(|at| (&wakes.of_numbers[at], state.numbers.holders(at)));
        for (wakes, holders) in of_numbers.chain(of_cards) {
            for &Wake { list, bit, hooks, is_wide, .. } in wakes {
                let subjects = each_bit(if is_wide { u32::MAX } else { holders });
                let heeded = subjects.fold(state.now.listening, |heeded, unit| heeded & state.heeded[unit]);
                assert!(state.awake[list] & bit != 0 && hooks & audible & !heeded == 0, "a listener would be missed");
            }
        }
        let seated = bit(state.units.len()).wrapping_sub(1);
        assert!(state.numbers.held().all(|at| state.numbers.holders(at) & !seated == 0), "a number has no unit");
    }
}
