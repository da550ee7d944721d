//! Questions about a game that change nothing: variables, costs, modifiers, selections and legal choices.

mod check;
mod choices;
mod costs;
mod formulas;
mod modifiers;
mod pools;
mod select;
mod shuffle;
mod standing;
mod variables;

pub use choices::Question;
pub use formulas::{all_hold, allows};
pub use shuffle::first_shuffle;

use crate::game::battle::pieces::{Card, ENERGY, HAND, MAX_AMOUNT, each_bit};
use crate::game::battle::rules::{Amount, Battle, Passives, Ratio};
use crate::game::battle::state::{Flags, Frame, State};
use crate::game::{Finals, Outcome};
use crate::source::{Error, Place, Result};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub battle: &'a Battle,
    pub state: &'a State,
}

pub const OVERFLOW: &str = "overflow";

#[cold]
pub fn too_large(place: &Place) -> Error {
    let hint = "cap what grows without bound, as in `min(stacks, 999)`";
    Error::at(place, format!("{OVERFLOW}: a number in the fight is past the limit of {MAX_AMOUNT}"), hint)
}

#[inline(always)]
pub fn bounded(number: i64, place: &Place) -> Result<i64> {
    if number.unsigned_abs() <= MAX_AMOUNT as u64 { Ok(number) } else { Err(too_large(place)) }
}

impl<'a> View<'a> {
    #[inline(always)]
    pub fn zone(self, zone: usize, seat: usize) -> &'a [Card] {
        self.state.piles.get(self.battle.pile(zone, seat))
    }

    /// That of the seat that has to decide.
    #[inline(always)]
    pub fn hand(self) -> &'a [Card] {
        self.zone(HAND, self.state.now.deciding)
    }

    #[inline(always)]
    pub fn energy(self) -> i64 {
        self.number(self.state.now.deciding, ENERGY)
    }

    #[inline(always)]
    pub fn nearest_foe(self) -> usize {
        self.state.first_foe(self.state.now.deciding)
    }

    /// A frame for a unit, aimed at its leftmost foe.
    #[inline(always)]
    pub fn frame_of(self, unit: usize) -> Frame {
        Frame::of(unit, self.state.first_foe(unit), self.state.units[unit].seat.into())
    }

    /// The frame in which a policy reads the table.
    #[inline(always)]
    pub fn frame(self) -> Frame {
        Frame { flags: Flags::BLIND, ..self.frame_of(self.state.now.deciding) }
    }

    /// The frame in which a formula on the final state is about a player.
    pub fn frame_of_player(self, player: usize) -> Frame {
        match self.battle.seats.iter().position(|seat| seat.player == player) {
            Some(seat) => self.frame_of(seat),
            None => Frame { flags: Flags::THINKER, ..self.frame_of(0) },
        }
    }

    pub fn player_in(self, frame: &Frame) -> usize {
        if frame.flags.has(Flags::THINKER) { self.battle.players - 1 } else { self.battle.player_of(frame.seat()) }
    }

    #[inline]
    pub fn team_of_player(self, player: usize) -> usize {
        self.battle.team_of_player(player)
    }

    #[inline]
    pub fn outcome(self, player: usize) -> Option<Outcome> {
        self.state.now.ending.map(|ending| ending.for_team(self.team_of_player(player)))
    }

    /// The HP that all the other teams have lost.
    #[inline]
    fn dealt_by(self, team: usize) -> i64 {
        let others = self.state.hp_lost.iter().enumerate().filter(|(other, _)| *other != team);
        others.fold(0, |dealt, (_, lost)| dealt.saturating_add(*lost))
    }

    /// A party's are added up.
    #[inline]
    pub fn finals(self, player: usize) -> Finals {
        let (state, team) = (self.state, self.team_of_player(player));
        let (mut played, mut hp) = (0, 0);
        for unit in each_bit(state.now.members[team] & state.now.leaders) {
            played += self.battle.seats.get(unit).map_or(0, |_| state.seats[unit].played);
            hp += state.units[unit].hp;
        }
        Finals { turns: state.now.turns, played, dealt: self.dealt_by(team), hp }
    }

    /// Unless the spec says otherwise, a win is worth 1, and up to a tenth more for the HP kept.
    /// Anything else is worth up to a tenth for the harm done, and a tie a half more.
    pub fn payoff(self, player: usize) -> f64 {
        let (state, team) = (self.state, self.team_of_player(player));
        if self.battle.settings.payoff.is_some() {
            return state.payoffs[player];
        }
        let share = |units: u32| {
            let units = each_bit(units & state.now.leaders).map(|unit| &state.units[unit]);
            let (hp, max) = units.fold((0, 0), |(hp, max), unit| (hp + unit.hp, max + unit.max_hp));
            hp as f64 / max.max(1) as f64
        };
        let own = state.now.members[team];
        let (stage, stages) = match self.battle.floors() {
            0 => (state.now.fight + 1, self.battle.fights_in_a_row.max(1)),
            floors => (usize::from(state.now.run.floor).max(1), floors),
        };
        let harm = || (stage as f64 - share(!own)) / (10 * stages) as f64;
        match self.outcome(player) {
            Some(Outcome::Won) => 1.0 + share(own) / 10.0,
            Some(Outcome::Tied) => 0.5 + harm(),
            _ => harm(),
        }
    }

    #[inline(always)]
    pub fn number(self, unit: usize, index: usize) -> i64 {
        self.state.numbers.get(unit, index)
    }

    /// A bit for each unit that has any of some numbers.
    pub fn holders_of_any(self, numbers: &[usize]) -> u32 {
        numbers.iter().fold(0, |units, number| units | self.state.numbers.holders(*number))
    }

    /// Those of a list that have a holder on the table, and perhaps a few more.
    #[inline(always)]
    pub fn awake<T>(self, passives: &'a Passives<T>) -> impl Iterator<Item = &'a T> {
        passives.among(self.state.awake[passives.list])
    }

    #[inline(always)]
    pub fn card_number(self, card: Card, index: usize) -> i64 {
        let at = usize::from(card.id) * self.battle.card_numbers.stride + index;
        self.state.card_numbers.get(at).copied().unwrap_or(0)
    }

    /// An amount that is not rolled. A roll gives its middle.
    #[inline(always)]
    pub fn amount(self, amount: &Amount, frame: &Frame) -> Result<i64> {
        match amount {
            Amount::Fixed(number) => Ok(*number),
            Amount::Computed(code) => bounded(code.whole(self, frame)?, code.checked.formula.place()),
            Amount::Roll(roll) => self.ends(roll, frame).map(|(low, high)| (low + high).div_euclid(2)),
        }
    }

    pub fn ends(self, (low, high, place): &(Amount, Amount, Place), frame: &Frame) -> Result<(i64, i64)> {
        let (low, high) = (self.amount(low, frame)?, self.amount(high, frame)?);
        if low > high {
            let cause = format!("this roll runs from {low} down to {high}");
            return Err(Error::at(place, cause, "`from` must be at most `to`"));
        }
        Ok((low, high))
    }

    #[inline]
    pub fn ratio(self, ratio: &Ratio, frame: &Frame) -> Result<(i64, i64)> {
        match ratio {
            Ratio::Fixed(top, bottom) => Ok((*top, *bottom)),
            Ratio::Computed(code) => {
                let number = code.number(self, frame)?.to_fraction().unwrap_or_default();
                number.parts().ok_or_else(|| too_large(code.checked.formula.place()))
            }
        }
    }
}
