//! The part of a hand that everyone sees, but for the board.

use super::{CALL, FOLD, Poker};
use crate::game::{Action, MAX_PLAYERS};

#[derive(Clone, Copy, Default)]
pub struct Betting {
    pub spent: [u32; MAX_PLAYERS],
    pub highest: u32,
    /// A bit for each player who has not folded, and for each who is yet to act in this round.
    pub in_hand: u8,
    pub waiting: u8,
    pub to_act: Option<usize>,
    pub round: usize,
    pub raises: u32,
    least_raise: u32,
}

impl Betting {
    pub fn pot(&self) -> u32 {
        self.spent.iter().sum()
    }

    pub fn owed(&self) -> u32 {
        self.highest - self.spent[self.to_act.unwrap_or(0)]
    }

    /// Of a raise, as a share of the pot after calling.
    pub fn share(&self, raise: Action) -> f64 {
        f64::from(raise - self.highest) / f64::from(self.pot() + self.owed())
    }
}

impl Poker {
    /// The players in the hand who have chips left.
    fn able(&self, betting: &Betting) -> u8 {
        (0..self.players).map(|seat| u8::from(betting.spent[seat] < self.stacks[seat]) << seat).sum::<u8>()
            & betting.in_hand
    }

    pub fn opening(&self) -> Betting {
        let highest = self.forced.iter().copied().max().unwrap_or(0);
        let mut betting = Betting {
            spent: self.forced,
            highest,
            in_hand: (1 << self.players) - 1,
            least_raise: self.least_bet,
            ..Betting::default()
        };
        betting.waiting = self.able(&betting);
        self.pass_turn(&mut betting, self.first_to_act[0]);
        betting
    }

    /// Finds who acts next from a seat on, through as many rounds as have no betting left.
    fn pass_turn(&self, betting: &mut Betting, mut from: usize) {
        let able = self.able(betting);
        loop {
            let has_a_choice = |seat: &usize| {
                betting.waiting >> seat & 1 == 1 && (able != 1 << seat || betting.spent[*seat] < betting.highest)
            };
            let is_contested = !betting.in_hand.is_power_of_two();
            betting.to_act = (from..self.players).chain(0..from).find(has_a_choice).filter(|_| is_contested);
            if betting.to_act.is_some() || !is_contested || betting.round + 1 == self.board_cards.len() {
                return;
            }
            *betting =
                Betting { round: betting.round + 1, waiting: able, raises: 0, least_raise: self.least_bet, ..*betting };
            from = self.first_to_act[betting.round];
        }
    }

    pub fn after(&self, mut betting: Betting, action: Action) -> Betting {
        let seat = betting.to_act.unwrap_or(0);
        match action {
            FOLD => betting.in_hand &= !(1 << seat),
            CALL => betting.spent[seat] = betting.highest.min(self.stacks[seat]),
            total => {
                betting.least_raise = betting.least_raise.max(total - betting.highest);
                (betting.spent[seat], betting.highest, betting.raises) = (total, total, betting.raises + 1);
                betting.waiting = self.able(&betting);
            }
        }
        betting.waiting &= !(1 << seat);
        self.pass_turn(&mut betting, seat + 1);
        betting
    }

    /// Replaces `actions` with the legal ones: a fold if there is a bet to call, a call, and then the raises from the smallest.
    pub fn legal(&self, betting: &Betting, actions: &mut Vec<Action>) {
        let seat = betting.to_act.unwrap_or(0);
        actions.clear();
        actions.extend((betting.owed() > 0).then_some(FOLD).into_iter().chain([CALL]));
        let (stack, least) = (self.stacks[seat], betting.highest + betting.least_raise);
        let can_be_called = (0..self.players)
            .any(|other| other != seat && betting.in_hand >> other & 1 == 1 && self.stacks[other] > betting.highest);
        if stack <= betting.highest || !can_be_called || betting.raises >= self.max_raises[betting.round] {
            return;
        }
        match (&self.limit, &self.bets) {
            (Some(limit), _) => return actions.push(stack.min(betting.highest + limit[betting.round])),
            (None, None) => actions.extend(least..stack),
            (None, Some(shares)) => {
                let total = |share: &f64| {
                    betting.highest.saturating_add((share * f64::from(betting.pot() + betting.owed())).round() as u32)
                };
                actions.extend(shares.iter().map(total).filter(|total| (least..stack).contains(total)));
                actions.dedup();
            }
        }
        actions.push(stack);
    }

    pub fn name(&self, betting: &Betting, action: Action) -> String {
        match action {
            FOLD => "fold".into(),
            CALL => if betting.owed() > 0 { "call" } else { "check" }.into(),
            _ if action == self.stacks[betting.to_act.unwrap_or(0)] => "all in".into(),
            total => format!("raise to {total}"),
        }
    }

    /// What a player gains. Each layer of chips goes to the strongest of those who paid into it and stayed.
    pub fn winnings(&self, betting: &Betting, player: usize, strength: impl Fn(usize) -> u32) -> f64 {
        let (mut won, mut below) = (-f64::from(betting.spent[player]), 0);
        if betting.in_hand >> player & 1 == 0 {
            return won;
        }
        let strengths: [Option<u32>; MAX_PLAYERS] =
            std::array::from_fn(|seat| (betting.in_hand >> seat & 1 == 1).then(|| strength(seat)));
        let stayed = || (0..self.players).filter(|seat| strengths[*seat].is_some());
        while let Some(level) = stayed()
            .map(|seat| betting.spent[seat])
            .filter(|spent| (below + 1..=betting.spent[player]).contains(spent))
            .min()
        {
            let rivals = || stayed().filter(|seat| betting.spent[*seat] >= level).map(|seat| strengths[seat]);
            if rivals().max() == Some(strengths[player]) {
                let top = if stayed().all(|seat| betting.spent[seat] <= level) { u32::MAX } else { level };
                let layer: u32 = betting.spent.iter().map(|spent| (*spent).clamp(below, top) - below).sum();
                won += f64::from(layer) / rivals().filter(|rival| *rival == strengths[player]).count() as f64;
            }
            below = level;
        }
        won
    }
}
