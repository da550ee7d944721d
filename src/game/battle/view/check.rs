//! What has to hold of a state between any two actions. A debug build checks it after each.

use super::View;
use crate::game::battle::pieces::{ENERGY, HookSet, MAX_AMOUNT, OWN_EVENTS, bit, each_bit};

impl View<'_> {
    /// # Panics
    /// If the state contradicts itself, which is a fault of the engine's.
    pub fn check(self) {
        self.check_units();
        self.check_cards();
        self.check_listeners();
    }

    fn check_units(self) {
        let (state, now) = (self.state, &self.state.now);
        let seated = bit(state.units.len()).wrapping_sub(1);
        assert_eq!(state.numbers.len(), state.units.len() * self.battle.stride);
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
        let (state, mut seen, mut embodied) = (self.state, [0_u64; 1 << 10], 0);
        for pile in 0..state.piles.count() {
            assert!(state.piles.unknown(pile).start <= state.piles.unknown(pile).end);
            for card in state.piles.get(pile) {
                let (word, mark) = (&mut seen[usize::from(card.id / 64)], 1 << (card.id % 64));
                assert!(card.id < state.now.card_ids && *word & mark == 0, "{card:?} is in two places, or has no id");
                *word |= mark;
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
        let (battle, state, mut needed) = (self.battle, self.state, self.battle.always_listening);
        let bonuses = battle.boosts.iter().map(|boost| boost.bonus);
        for at in (ENERGY + 1..battle.numbers.len()).chain(bonuses) {
            let unmarked = !state.holders[at] & bit(state.units.len()).wrapping_sub(1);
            assert!(each_bit(unmarked).all(|unit| self.number(unit, at) == 0), "number {at} has an unmarked holder");
            needed |= battle.numbers.get(at).filter(|_| state.holders[at] != 0).map_or(0, |number| number.hooks);
        }
        let audible = if state.now.run.is_between_fights { OWN_EVENTS } else { HookSet::MAX };
        assert_eq!(needed & audible & !state.now.listening, 0, "a listener would be missed");
    }
}
