//! The order of a shuffled pile, which depends only on the seed, the shuffle's number and the cards.

use wide::i32x4;

use super::spec::Shuffle;
use super::{Battle, Card};
use crate::game::hash;
use crate::game::random::shuffle_key;

const MINSTD_MODULUS: u64 = 2_147_483_647;
const MINSTD_MULTIPLIER: u64 = 48_271;
const SMALL_PILE: usize = 16;

impl Shuffle {
    /// The seeds that it can start from.
    pub fn seeds(self) -> std::ops::RangeInclusive<u64> {
        match self {
            Shuffle::Hash => 0..=u64::MAX,
            Shuffle::Minstd => 1..=MINSTD_MODULUS - 1,
        }
    }
}

/// The number of a seat's first shuffle in a fight. Its later ones count up from there.
pub fn first_shuffle(fight: usize, seat: usize) -> u64 {
    (fight as u64) << 41 | (seat as u64) << 40
}

impl Battle {
    /// Each seat's draw pile at the start of a fight.
    pub fn deal(&self, seed: Option<u64>, fight: usize, piles: &mut [Vec<Card>; 2]) {
        for (seat, (hero, pile)) in self.heroes.iter().zip(piles).enumerate() {
            pile.clone_from(&hero.deck);
            match (seed, first_shuffle(fight, seat)) {
                (Some(seed), 0) if self.shuffle == Shuffle::Minstd => minstd(seed % MINSTD_MODULUS, pile),
                (Some(seed), number) => self.shuffle_pile(shuffle_key(seed), number, pile),
                (None, _) => {}
            }
        }
    }

    /// Whether `deal` gives the two battles the same piles, so that one deal serves both.
    pub fn deals_like(&self, other: &Battle) -> bool {
        let cards = |battle: &Battle| -> Vec<Vec<(Card, u64)>> {
            let marked = |card: &Card| (*card, battle.cards[usize::from(card.kind)].identity);
            battle.heroes.iter().map(|hero| hero.deck.iter().map(marked).collect()).collect()
        };
        self.shuffle == other.shuffle && cards(self) == cards(other)
    }

    pub(super) fn shuffle_pile(&self, key: u64, number: u64, pile: &mut [Card]) {
        let key = hash(key, number);
        if self.shuffle == Shuffle::Minstd {
            return minstd(1 + key % (MINSTD_MODULUS - 1), pile);
        }
        // Each copy has its own rank, so adding a card leaves the order of the others alone.
        let rank =
            |card: &Card| (hash(key ^ self.cards[usize::from(card.kind)].identity, card.copy.into()) >> 37) as i32;
        if pile.len() > SMALL_PILE {
            return pile.sort_by_key(rank);
        }
        // Counting smaller ranks has no branch to mispredict. The low bits break ties as a stable sort does.
        let (mut ranks, mut cards) = ([i32::MAX; SMALL_PILE], [Card::default(); SMALL_PILE]);
        for (index, card) in pile.iter().enumerate() {
            (ranks[index], cards[index]) = (rank(card) << 4 | index as i32, *card);
        }
        let (ranks, mut places) = (&ranks, [i32x4::ZERO; SMALL_PILE / 4]);
        for &other in &ranks[..pile.len()] {
            for (places, ranks) in places.iter_mut().zip(ranks.as_chunks::<4>().0) {
                *places -= i32x4::from_array(*ranks).simd_gt(i32x4::splat(other));
            }
        }
        let places = places.map(i32x4::to_array);
        for (&place, card) in places.as_flattened()[..pile.len()].iter().zip(cards) {
            pile[place as usize] = card;
        }
    }
}

fn minstd(mut state: u64, pile: &mut [Card]) {
    for last in (1..pile.len()).rev() {
        state = state * MINSTD_MULTIPLIER % MINSTD_MODULUS;
        pile.swap(last, (state as u32 % (last as u32 + 1)) as usize);
    }
    pile.reverse();
}
