//! The order of a shuffled pile, which depends only on the seed, the shuffle's number and the cards.

use wide::i32x4;

use super::View;
use crate::game::battle::pieces::{Card, DRAW, Piles, bit, each_bit};
use crate::game::battle::rules::Battle;
use crate::game::battle::spec::{Audience, Shuffle};
use crate::game::battle::state::{Candidate, State};
use crate::game::random::shuffle_key;
use crate::game::{Stream, hash};

const MINSTD_MODULUS: u64 = 2_147_483_647;
const MINSTD_MULTIPLIER: u64 = 48_271;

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
    (seat as u64 / 2) << 56 | (fight as u64) << 41 | (seat as u64 % 2) << 40
}

impl Battle {
    /// Every pile at the start of a fight.
    pub fn deal(&self, seed: Option<u64>, fight: usize, piles: &mut Piles) {
        piles.clone_from(&self.unshuffled);
        let Some(seed) = seed else { return };
        for (zone, _) in self.zones.iter().enumerate().filter(|(_, zone)| zone.seen_by == Audience::Nobody) {
            for seat in 0..if self.zones[zone].is_shared { 1 } else { self.seats.len() } {
                let pile = piles.get_mut(self.pile(zone, seat));
                match first_shuffle(fight, seat) | if zone == DRAW { 0 } else { (zone as u64 + 1) << 32 } {
                    0 if self.settings.shuffle == Shuffle::Minstd => minstd(seed % MINSTD_MODULUS, pile),
                    number => self.shuffle_pile(shuffle_key(seed), number, pile),
                }
            }
        }
    }

    /// Whether `deal` gives the two games the same piles, so that one deal serves both.
    pub fn deals_like(&self, other: &Battle) -> bool {
        let piles = |battle: &Battle| -> Vec<(Audience, Vec<(Card, u64)>)> {
            let marked = |card: &Card| (*card, battle.face(*card).identity);
            let seen_by = |pile| battle.zones[battle.whereabouts(pile).1].seen_by;
            let pile = |pile| (seen_by(pile), battle.unshuffled.get(pile).iter().map(marked).collect());
            (0..battle.unshuffled.count()).map(pile).collect()
        };
        self.settings.shuffle == other.settings.shuffle && self.piles == other.piles && piles(self) == piles(other)
    }

    pub fn shuffle_pile(&self, key: u64, number: u64, pile: &mut [Card]) {
        let key = hash(key, number);
        if self.settings.shuffle == Shuffle::Minstd {
            return minstd(1 + key % (MINSTD_MODULUS - 1), pile);
        }
        // Each copy has its own rank, so adding a card leaves the order of the others alone.
        let identity = |card: Card| if card.is_disguised() { 0 } else { self.face(card).identity };
        let rank = |card: &Card| (hash(key ^ identity(*card), card.copy.into()) >> 37) as u32;
        match pile.len() {
            0..=8 => sort_small::<8>(pile, rank),
            9..=12 => sort_small::<12>(pile, rank),
            13..=16 => sort_small::<16>(pile, rank),
            17..=24 => sort_small::<24>(pile, rank),
            25..=32 => sort_small::<32>(pile, rank),
            _ => pile.sort_by_key(rank),
        }
    }

    /// Whether a player sees a card where it is.
    pub fn sees(&self, player: usize, pile: usize, card: Card) -> bool {
        let (seat, zone) = self.whereabouts(pile);
        match self.zones[zone].seen_by {
            Audience::All => true,
            Audience::Owner => {
                card.known_to >> player & 1 == 1 || self.player_of(seat) == player || self.zones[zone].is_shared
            }
            Audience::Nobody => false,
        }
    }

    /// The slots of a pile whose cards a player knows only if they have been shown them.
    #[inline(always)]
    pub fn hidden_slots(&self, state: &State, player: usize, pile: usize) -> std::ops::Range<usize> {
        let (seat, zone) = self.whereabouts(pile);
        match (self.zones[zone].seen_by, self.player_of(seat) == player) {
            (Audience::All, _) | (Audience::Owner, true) => 0..0,
            (Audience::Owner, false) if self.zones[zone].is_shared => 0..0,
            (Audience::Nobody, true) => state.piles.unknown(pile),
            (Audience::Owner | Audience::Nobody, false) => 0..state.piles.len(pile),
        }
    }

    /// The piles among which the cards that a player cannot see may be anywhere: each seat's, or all if a hidden zone is shared.
    pub fn hidden_groups(&self) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let is_pooled = self.zones.iter().any(|zone| zone.is_shared && zone.seen_by == Audience::Nobody);
        let (all, size) = (self.unshuffled.count(), self.zones.len());
        let size = if is_pooled { all } else { size };
        (0..all).step_by(size).map(move |first| first..first + size)
    }

    /// Gives a thinking enemy the move that it has picked.
    pub fn commit(&self, state: &mut State, enemy: usize, index: usize) {
        let unit = &mut state.units[enemy];
        (unit.intent, unit.block) = (index as u8, self.kinds[usize::from(unit.kind)].moves[index].guard);
        state.now.undecided &= !bit(enemy);
        state.now.unpicked &= !bit(enemy);
    }

    /// Deals afresh all that a player cannot see. The result depends only on what they can.
    pub fn deal_unseen(&self, state: &mut State, player: usize, random: &mut Stream) {
        let first = state.candidates.len();
        for piles in self.hidden_groups() {
            for pile in piles.filter(|pile| self.zones[self.whereabouts(*pile).1].seen_by != Audience::All) {
                for slot in self.hidden_slots(state, player, pile) {
                    let card = state.piles.get(pile)[slot];
                    if !self.sees(player, pile, card) {
                        state.candidates.push(Candidate { card, pile: pile as u8, slot: slot as u16 });
                    }
                }
            }
            let unseen = &mut state.candidates[first..];
            unseen.sort_unstable_by_key(|unseen| unseen.card);
            random.shuffle(unseen);
            // The places are put back in order, and the cards stay as they were shuffled.
            let places = unseen.len();
            state.candidates.extend_from_within(first..);
            let (cards, places) = state.candidates[first..].split_at_mut(places);
            places.sort_unstable_by_key(|place| (place.pile, place.slot));
            for (card, place) in cards.iter().zip(places) {
                state.piles.get_mut(place.pile.into())[usize::from(place.slot)] = Card { known_to: 0, ..card.card };
            }
            state.candidates.truncate(first);
        }
        for enemy in each_bit(View { battle: self, state }.thinkers() & !state.now.undecided).filter(|_| player == 0) {
            let moves = View { battle: self, state }.move_count(enemy);
            self.commit(state, enemy, random.below(moves as u64) as usize);
        }
    }
}

/// A stable sort by ranks of 27 bits. Counting the smaller ranks has no branch to mispredict.
#[inline(always)]
fn sort_small<const MOST: usize>(pile: &mut [Card], rank: impl Fn(&Card) -> u32) {
    let (mut ranks, mut cards, mut places) = ([i32::MAX; MOST], [Card::NONE; MOST], [0; MOST]);
    for (index, (card, (ranked, copy))) in pile.iter().zip(ranks.iter_mut().zip(&mut cards)).enumerate() {
        (*ranked, *copy) = ((rank(card) << 5 | index as u32) as i32 ^ i32::MIN, *card);
    }
    for &other in &ranks[..pile.len()] {
        for (places, ranks) in places.as_chunks_mut::<4>().0.iter_mut().zip(ranks.as_chunks::<4>().0) {
            *places = (i32x4::from_array(*places) - i32x4::from_array(*ranks).simd_gt(i32x4::splat(other))).to_array();
        }
    }
    for (&place, card) in places[..pile.len()].iter().zip(&cards) {
        pile[place as usize] = *card;
    }
}

fn minstd(mut state: u64, pile: &mut [Card]) {
    for last in (1..pile.len()).rev() {
        state = state * MINSTD_MULTIPLIER % MINSTD_MODULUS;
        pile.swap(last, (state as u32 % (last as u32 + 1)) as usize);
    }
    pile.reverse();
}
