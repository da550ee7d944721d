use std::hint::select_unpredictable;

use crate::expr::Value;
use crate::game::battle::lanes::LaneRule;
use crate::game::battle::{Battle, Code, View};

/// A rule's preference worked out ahead, where it depends only on the kind of card and its slot.
pub struct Ranking {
    /// The energy that each kind needs, and its rank above the bits of a slot.
    kinds: Vec<(i64, i64)>,
    /// What slot 0 adds to a rank, and how that changes with each slot.
    first_place: i64,
    step: i64,
}

const SLOT_BITS: i64 = 0xffff_ffff;

impl Ranking {
    pub fn of(battle: &Battle, eligible: &[bool], prefer: &[Code]) -> Option<Ranking> {
        // No two cards share a slot, so nothing after it matters.
        let by_slot = prefer.iter().position(|key| key.slot_direction().is_some());
        let keys: Vec<Vec<Value>> =
            prefer[..by_slot.unwrap_or(prefer.len())].iter().map(Code::by_kind).collect::<Option<_>>()?;
        let tuples: Vec<Vec<&Value>> =
            (0..eligible.len()).map(|kind| keys.iter().map(|key| &key[kind]).collect()).collect();
        let mut sorted: Vec<_> = tuples.iter().collect();
        sorted.sort();
        let kinds = battle.cards.iter().zip(eligible).zip(&tuples).map(|((card, &eligible), tuple)| {
            let rank = (sorted.partition_point(|other| *other < tuple) as i64 + 1) << 32;
            if eligible { card.price.map(|price| (price, rank)) } else { Some((i64::MAX, 0)) }
        });
        let rightmost = by_slot.is_some_and(|key| prefer[key].slot_direction() == Some(1));
        let (first_place, step) = if rightmost { (0, 1) } else { (SLOT_BITS, -1) };
        Some(Ranking { kinds: kinds.collect::<Option<_>>()?, first_place, step })
    }

    pub fn for_lanes(&self, gates: &[Code], ends_turn: bool) -> LaneRule {
        let ranks = self.kinds.iter().map(|(_, rank)| rank >> 32).collect();
        LaneRule { ranks, prefers_right: self.step > 0, gates: gates.to_vec(), ends_turn }
    }

    /// The slot of the best card that can be paid for.
    #[inline(always)]
    pub fn best(&self, view: View) -> Option<usize> {
        let (mut best, energy, kinds) = (0, view.energy(), &self.kinds[..]);
        let mut place = self.first_place;
        for card in view.hand() {
            let (cost, rank) = kinds[usize::from(card.kind)];
            let score = select_unpredictable(cost <= energy, rank + place, 0);
            best = select_unpredictable(score > best, score, best);
            place += self.step;
        }
        (best != 0).then_some((((best & SLOT_BITS) - self.first_place) * self.step) as usize)
    }
}
