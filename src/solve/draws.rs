//! The exact chance of each hand, with mulligans. A hand is a count of the cards of each group.

use std::collections::HashMap;

use num_bigint::BigInt;
use num_rational::BigRational;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::expr::ways_to_choose;
use crate::source::{Error, Fraction, Result, work};

const MAX_HANDS: u64 = 5_000_000;
/// A hand that is stored counts as so many.
const STORED_HAND: u64 = 21;

pub type Counts = Vec<u64>;
pub type Test<'a> = &'a dyn Fn(&[u64]) -> Result<bool>;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum Mulligan {
    #[default]
    Free,
    Smaller,
    London,
    Partial,
}

pub struct Opening<'a> {
    pub hand: u64,
    pub mulligans: u64,
    pub rule: Mulligan,
    pub keeps: Test<'a>,
    /// By group, whether a partial mulligan holds on to it.
    pub holds: &'a [bool],
}

pub struct Dealer {
    deck: Counts,
    /// By the hand that is kept and the cards that are out of the deck.
    starts: HashMap<(Counts, Counts), Fraction>,
    /// The chance that the first hand goes back.
    pub mulliganed: Fraction,
    counted: std::cell::Cell<u64>,
}

fn ratio(ways: BigInt, all: BigInt) -> Fraction {
    Fraction::from_big(BigRational::new(ways, all))
}

fn zipped(one: &[u64], other: &[u64], operator: fn(u64, u64) -> u64) -> Counts {
    one.iter().zip(other).map(|(one, other)| operator(*one, *other)).collect()
}

impl Dealer {
    pub fn new(deck: Counts, opening: &Opening) -> Result<Dealer> {
        let mut dealer = Dealer { deck, starts: HashMap::new(), mulliganed: Fraction::ZERO, counted: 0.into() };
        let mut reached = Fraction::ONE;
        for taken in 0..=if opening.rule == Mulligan::Partial { 0 } else { opening.mulligans } {
            let size = opening.hand.saturating_sub(if opening.rule == Mulligan::Smaller { taken } else { 0 });
            let mut refused = Fraction::ZERO;
            for (drawn, chance) in dealer.hands(&dealer.deck, size)? {
                let chance = &chance * &reached;
                if taken == opening.mulligans || (opening.keeps)(&drawn)? {
                    let buried = if opening.rule == Mulligan::London { taken } else { 0 };
                    dealer.start(bury(&drawn, buried), drawn, &chance);
                    continue;
                }
                refused = &refused + &chance;
                if opening.rule == Mulligan::Partial {
                    dealer.replace(&drawn, opening.holds, &chance)?;
                }
            }
            if taken == 0 {
                dealer.mulliganed = refused.clone();
            }
            reached = refused;
        }
        Ok(dealer)
    }

    fn start(&mut self, hand: Counts, out: Counts, chance: &Fraction) {
        let sum = self.starts.entry((hand, out)).or_default();
        *sum = &*sum + chance;
    }

    /// The cards that go back are shuffled in only after the new ones are drawn.
    fn replace(&mut self, drawn: &[u64], holds: &[bool], chance: &Fraction) -> Result<()> {
        let held = Counts::from_iter(drawn.iter().zip(holds).map(|(count, holds)| count * u64::from(*holds)));
        let (rest, wanted) =
            (zipped(&self.deck, drawn, |all, out| all - out), drawn.iter().sum::<u64>() - held.iter().sum::<u64>());
        if wanted > rest.iter().sum() {
            return Err(Error::new("the deck has too few cards left for this mulligan", "make the hand smaller"));
        }
        for (new, new_chance) in self.hands(&rest, wanted)? {
            let hand = zipped(&held, &new, |held, new| held + new);
            self.start(hand.clone(), hand, &(chance * &new_chance));
        }
        Ok(())
    }

    fn hands(&self, pile: &[u64], size: u64) -> Result<Vec<(Counts, Fraction)>> {
        let (mut hands, cards) = (Vec::new(), pile.iter().sum::<u64>());
        let all = ways_to_choose(cards, size.min(cards));
        self.count(count_hands(pile, size).saturating_mul(STORED_HAND))?;
        self.each_hand(pile, size.min(cards), &mut Vec::new(), &1.into(), &mut |hand, ways| {
            hands.push((hand.to_vec(), ratio(ways.clone(), all.clone())));
            Ok(())
        })?;
        Ok(hands)
    }

    fn count(&self, hands: u64) -> Result<()> {
        self.counted.set(self.counted.get().saturating_add(hands));
        if self.counted.get() > MAX_HANDS {
            return Err(Error::new(
                format!("these odds are past the limit of {MAX_HANDS} hands"),
                "use fewer groups of cards, or fewer turns",
            ));
        }
        Ok(())
    }

    fn each_hand(
        &self,
        pile: &[u64],
        size: u64,
        hand: &mut Counts,
        ways: &BigInt,
        visit: &mut dyn FnMut(&[u64], &BigInt) -> Result<()>,
    ) -> Result<()> {
        let [group, later @ ..] = pile else {
            work::check_wanted()?;
            return visit(hand, ways);
        };
        for taken in size.saturating_sub(later.iter().sum())..=size.min(*group) {
            hand.push(taken);
            self.each_hand(later, size - taken, hand, &(ways * ways_to_choose(*group, taken)), visit)?;
            hand.pop();
        }
        Ok(())
    }

    /// The chance that the kept hand and so many more cards pass a test.
    pub fn chance(&self, draws: u64, wanted: Test) -> Result<Fraction> {
        let rest_after = |out: &[u64]| zipped(&self.deck, out, |all, out| all - out);
        self.starts.keys().try_for_each(|(_, out)| self.count(count_hands(&rest_after(out), draws)))?;
        let of_start = |((hand, out), chance): (&(Counts, Counts), &Fraction)| {
            let rest = rest_after(out);
            let (cards, mut good) = (rest.iter().sum::<u64>(), BigInt::ZERO);
            self.each_hand(&rest, draws.min(cards), &mut Vec::new(), &1.into(), &mut |drawn, ways| {
                if wanted(&zipped(hand, drawn, |held, new| held + new))? {
                    good += ways;
                }
                Ok(())
            })?;
            Ok(chance * &ratio(good, ways_to_choose(cards, draws.min(cards))))
        };
        self.starts.iter().map(of_start).sum()
    }
}

/// How many different hands of a size a pile gives.
fn count_hands(pile: &[u64], size: u64) -> u64 {
    let size = size.min(pile.iter().sum()) as usize;
    let mut by_size = vec![0_u64; size + 1];
    by_size[0] = 1;
    for &group in pile {
        for own in (1..=size).rev() {
            let smaller = &by_size[own.saturating_sub(group as usize)..=own];
            by_size[own] = smaller.iter().fold(0, |sum: u64, hands| sum.saturating_add(*hands));
        }
    }
    by_size[size]
}

/// A hand less some cards, which are taken from the last group first.
fn bury(hand: &[u64], mut cards: u64) -> Counts {
    let mut kept = hand.to_vec();
    for count in kept.iter_mut().rev() {
        let gone = cards.min(*count);
        (*count, cards) = (*count - gone, cards - gone);
    }
    kept
}
