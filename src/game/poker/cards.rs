//! Sets of cards as bits, sixteen to a suit with the ace at bit 12, and the strength of a hand.

use crate::game::Stream;

pub type Cards = u64;

pub fn deck(ranks: u32, suits: u32) -> Cards {
    (0..suits).fold(0, |deck, suit| deck | ((1 << ranks) - 1) << (13 - ranks + 16 * suit))
}

pub fn each_card(mut cards: Cards) -> impl Iterator<Item = Cards> {
    std::iter::from_fn(move || {
        let lowest = cards & cards.wrapping_neg();
        cards ^= lowest;
        (lowest != 0).then_some(lowest)
    })
}

/// Highest first, like `AsTh`.
pub fn names(cards: Cards, with_suits: bool) -> String {
    let mut bits: Vec<usize> = each_card(cards).map(|card| card.trailing_zeros() as usize).collect();
    bits.sort_by_key(|bit| std::cmp::Reverse(bit % 16));
    let name =
        |bit: usize| [b"23456789TJQKA"[bit % 16], b"shdc"[bit / 16]].into_iter().take(1 + usize::from(with_suits));
    bits.into_iter().flat_map(name).map(char::from).collect()
}

pub fn ways(among: u32, count: u32) -> f64 {
    (0..count).map(|taken| f64::from(among.saturating_sub(taken)) / f64::from(taken + 1)).product::<f64>().round()
}

/// Every way to take `count` of some cards.
pub fn combinations(cards: Cards, count: u32) -> Vec<Cards> {
    let extend = |taken: Cards| each_card(cards).filter(move |card| *card > taken).map(move |card| taken | card);
    (0..count).fold(vec![0], |all, _| all.into_iter().flat_map(extend).collect())
}

/// Every way to take `count` of some cards, or `limit` at random if there are more.
pub fn some_combinations(cards: Cards, count: u32, limit: usize, random: &mut Stream) -> Vec<Cards> {
    if ways(cards.count_ones(), count) <= limit as f64 {
        return combinations(cards, count);
    }
    let singles: Vec<Cards> = each_card(cards).collect();
    let mut take = |taken: Cards, _| loop {
        let card = singles[random.below(singles.len() as u64) as usize];
        if taken & card == 0 {
            return taken | card;
        }
    };
    (0..limit).map(|_| (0..count).fold(0, &mut take)).collect()
}

#[inline]
fn highest(mut ranks: u32, count: u32) -> u32 {
    (0..ranks.count_ones().saturating_sub(count)).for_each(|_| ranks &= ranks - 1);
    ranks
}

/// The top card of the best five in a row, where an ace may be low.
#[inline]
fn straight(ranks: u32) -> Option<u32> {
    let ranks = ranks << 1 | ranks >> 12;
    let pairs = ranks & ranks >> 1;
    (pairs & pairs >> 2 & ranks >> 4).checked_ilog2()
}

/// Higher for a better hand: the best five of these cards, or all of them if there are fewer. The category is in the top bits.
#[inline]
pub fn strength(cards: Cards) -> u32 {
    let suits @ [a, b, c, d] = [0, 16, 32, 48].map(|shift| (cards >> shift) as u32 & 0x1fff);
    let (any, twice) = (a | b | c | d, a & b | c & d | (a | b) & (c | d));
    let (thrice, four) = (a & b & (c | d) | c & d & (a | b), a & b & c & d);
    let rank = |category: u32, main: u32, kickers: u32| category << 26 | main << 13 | kickers;
    let with_kickers = |category, main: u32, count| rank(category, main, highest(any & !main, count));
    let flushes = suits.iter().filter(|suit| suit.count_ones() >= 5);
    let flush = flushes.map(|&suit| straight(suit).map_or(rank(5, highest(suit, 5), 0), |top| rank(8, top, 0))).max();
    let others = if four != 0 {
        with_kickers(7, highest(four, 1), 1)
    } else if thrice != 0 && twice != highest(thrice, 1) {
        rank(6, highest(thrice, 1), highest(twice & !highest(thrice, 1), 1))
    } else if let Some(top) = straight(any) {
        rank(4, top, 0)
    } else if thrice != 0 {
        with_kickers(3, thrice, 2)
    } else if twice & twice.wrapping_sub(1) != 0 {
        with_kickers(2, highest(twice, 2), 1)
    } else {
        with_kickers(u32::from(twice != 0), twice, if twice == 0 { 5 } else { 3 })
    };
    others.max(flush.unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn five_card_hands_come_in_the_known_numbers() {
        let (mut counts, mut distinct) = ([0; 9], BTreeSet::new());
        for strength in combinations(deck(13, 4), 5).into_iter().map(strength) {
            counts[(strength >> 26) as usize] += 1;
            distinct.insert(strength);
        }
        assert_eq!(
            (counts, distinct.len()),
            ([1_302_540, 1_098_240, 123_552, 54_912, 10_200, 5108, 3744, 624, 40], 7462)
        );
    }

    #[test]
    fn seven_cards_are_as_strong_as_their_best_five() {
        for ranks in [6, 13] {
            for cards in some_combinations(deck(ranks, 4), 7, 5000, &mut Stream::new(1, 0)) {
                assert_eq!(Some(strength(cards)), combinations(cards, 5).into_iter().map(strength).max());
            }
        }
    }
}
