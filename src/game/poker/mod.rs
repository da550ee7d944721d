//! Poker, from Kuhn's three cards to Texas hold'em.

mod betting;
pub mod cards;
mod spec;

pub use betting::Betting;
use cards::{Cards, each_card, names, some_combinations, strength};
pub use spec::{PokerSpec, are_sizes};

use super::{Action, Chance, Game, Key, MAX_PLAYERS, Source, Stream, hash};
use crate::source::Result;

pub const MAX_ROUNDS: usize = 4;
pub const FOLD: Action = 0;
/// Any higher action raises to that many chips in all.
pub const CALL: Action = 1;

#[derive(Clone)]
pub struct Poker {
    players: usize,
    pub deck: Cards,
    pub hole_cards: u32,
    /// By round.
    pub board_cards: Vec<u32>,
    forced: [u32; MAX_PLAYERS],
    pub stacks: [u32; MAX_PLAYERS],
    least_bet: u32,
    limit: Option<[u32; MAX_ROUNDS]>,
    max_raises: [u32; MAX_ROUNDS],
    bets: Option<Vec<f64>>,
    first_to_act: [usize; MAX_ROUNDS],
}

#[derive(Clone, Default)]
pub struct Hand {
    pub betting: Betting,
    pub holes: [Cards; MAX_PLAYERS],
    /// The whole board as it stood in each round so far.
    pub boards: [Cards; MAX_ROUNDS],
    pub history: Vec<Action>,
    /// A hash of the history.
    pub trail: u64,
}

impl Hand {
    pub fn board(&self) -> Cards {
        self.boards[self.betting.round]
    }
}

impl Poker {
    /// The same game with only these raises and all in, if any are given and it has no limit.
    pub fn with_bets(&self, bets: &Option<Vec<f64>>) -> Poker {
        let mut bets = bets.clone().or(self.bets.clone());
        bets.iter_mut().for_each(|shares| shares.sort_by(f64::total_cmp));
        Poker { bets, ..self.clone() }
    }

    /// All that a strategy depends on.
    pub fn signature(&self) -> String {
        let (seats, rounds) = (..self.players, ..self.board_cards.len());
        let suits = (0..4).filter(|suit| self.deck >> (16 * suit) != 0).count();
        let parts = [
            Some(format!("poker with {} cards in {suits} suits", self.deck.count_ones())),
            Some(format!("{} in the hole, a board of {:?}", self.hole_cards, self.board_cards)),
            Some(format!("forced bets {:?}", &self.forced[seats])),
            (self.stacks[0] != u32::MAX / 8).then(|| format!("stacks {:?}", &self.stacks[seats])),
            Some(format!("openers {:?}", &self.first_to_act.map(|seat| seat + 1)[rounds])),
            Some(self.limit.map_or("no limit".into(), |limit| format!("limits {:?}", &limit[rounds]))),
            (self.max_raises[0] != u32::MAX).then(|| format!("raises {:?}", &self.max_raises[rounds])),
            self.bets.as_ref().map(|bets| format!("bets {bets:?}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    /// Takes an action, and deals nothing.
    pub fn bet(&self, hand: &mut Hand, action: Action) {
        (hand.betting, hand.trail) = (self.after(hand.betting, action), hash(hand.trail, action.into()));
        hand.history.push(action);
    }

    /// The same cards, before anyone has acted.
    pub fn rewound(&self, hand: &Hand) -> Hand {
        Hand { betting: self.opening(), holes: hand.holes, boards: hand.boards, ..Hand::default() }
    }

    fn draw(&self, hand: &Hand, onto: Cards, count: u32, chance: &mut impl Chance) -> Cards {
        let dealt = hand.holes.iter().fold(0, |dealt, hole| dealt | hole);
        (0..count).fold(onto, |drawn, _| {
            let left = self.deck & !(dealt | drawn);
            drawn | each_card(left).nth(chance.below(Source::Shuffles, left.count_ones().into()) as usize).unwrap_or(0)
        })
    }

    /// Deals the board for the rounds from `first` up to the present one.
    fn deal_board(&self, hand: &mut Hand, first: usize, chance: &mut impl Chance) {
        for round in first..=hand.betting.round {
            hand.boards[round] = self.draw(hand, hand.boards[round.saturating_sub(1)], self.board_cards[round], chance);
        }
    }

    /// The share of the pot that a hand wins against a random one, for each way that the board may end, from the least.
    /// Where there are too many of either, it samples, and always the same for the same cards.
    pub fn equities(&self, hole: Cards, board: Cards) -> Vec<f32> {
        let (unseen, to_come) =
            (self.deck & !(hole | board), self.board_cards.iter().sum::<u32>() - board.count_ones());
        let [endings, rivals] = if board == 0 {
            [200, 100]
        } else if to_come == 0 {
            [1, 200]
        } else {
            [16, 24]
        };
        let mut random = Stream::new(hole, board);
        let rivals = some_combinations(unseen, self.hole_cards, rivals, &mut random);
        let equity = |ending: Cards| {
            let own = strength(hole | board | ending);
            let halves = rivals
                .iter()
                .filter(|rival| **rival & ending == 0)
                .map(|rival| own.cmp(&strength(rival | board | ending)) as i32 + 1);
            let (count, halves) = halves.fold((0, 0), |(count, sum), halves| (count + 1, sum + halves));
            if count == 0 { 0.5 } else { halves as f32 / (2 * count) as f32 }
        };
        let mut equities: Vec<f32> =
            some_combinations(unseen, to_come, endings, &mut random).into_iter().map(equity).collect();
        equities.sort_by(f32::total_cmp);
        equities
    }

    /// The hand so far, with what `shown` gives for the cards of each round.
    pub fn tell(&self, hand: &Hand, shown: impl Fn(usize) -> String) -> String {
        let (mut betting, mut rounds) = (self.opening(), vec![Vec::new(); hand.betting.round + 1]);
        for &action in &hand.history {
            rounds[betting.round].push(self.name(&betting, action));
            betting = self.after(betting, action);
        }
        let told =
            rounds.iter().enumerate().map(|(round, actions)| format!("{}: {}", shown(round), actions.join(", ")));
        told.collect::<Vec<_>>().join(" / ").trim_end_matches([' ', ':']).into()
    }
}

impl Game for Poker {
    type State = Hand;
    const RECALLS: bool = true;

    fn players(&self) -> usize {
        self.players
    }

    fn start(&self, chance: &mut impl Chance) -> Result<Hand> {
        let mut hand = self.rewound(&Hand::default());
        (0..self.players).for_each(|seat| hand.holes[seat] = self.draw(&hand, 0, self.hole_cards, chance));
        self.deal_board(&mut hand, 0, chance);
        Ok(hand)
    }

    fn to_act(&self, hand: &Hand) -> Option<usize> {
        hand.betting.to_act
    }

    fn actions(&self, hand: &Hand, actions: &mut Vec<Action>) -> Result<()> {
        self.legal(&hand.betting, actions);
        Ok(())
    }

    /// Folding, calling and raising are each as likely, however many sizes there are.
    fn random_action(&self, hand: &Hand, random: &mut Stream, actions: &mut Vec<Action>) -> Result<Action> {
        self.legal(&hand.betting, actions);
        let (plain, raises) = actions.split_at(actions.partition_point(|action| *action <= CALL));
        let kind = random.below((plain.len() + raises.len().min(1)) as u64) as usize;
        Ok(plain.get(kind).copied().unwrap_or_else(|| raises[random.below(raises.len() as u64) as usize]))
    }

    fn apply(&self, hand: &mut Hand, action: Action, chance: &mut impl Chance) -> Result<()> {
        let round = hand.betting.round;
        self.bet(hand, action);
        self.deal_board(hand, round + 1, chance);
        Ok(())
    }

    fn payoff(&self, hand: &Hand, player: usize) -> f64 {
        self.winnings(&hand.betting, player, |seat| strength(hand.holes[seat] | hand.board()))
    }

    fn resample(&self, hand: &mut Hand, player: usize, random: &mut Stream) {
        let mut unseen: Vec<Cards> = each_card(self.deck & !(hand.holes[player] | hand.board())).collect();
        random.shuffle(&mut unseen);
        let others = (0..self.players).filter(|seat| *seat != player);
        others
            .zip(unseen.chunks(self.hole_cards as usize))
            .for_each(|(seat, cards)| hand.holes[seat] = cards.iter().sum());
    }

    fn observe(&self, hand: &Hand, player: usize, key: &mut Key) {
        [hand.trail, hand.holes[player]]
            .iter()
            .chain(&hand.boards[..=hand.betting.round])
            .for_each(|word| key.add(*word));
    }

    fn describe(&self, hand: &Hand, player: usize) -> String {
        let named = |cards| names(cards, self.deck >> 16 != 0);
        self.tell(hand, |round| match round {
            0 if hand.boards[0] == 0 => named(hand.holes[player]),
            0 => format!("{} on {}", named(hand.holes[player]), named(hand.boards[0])),
            _ => named(hand.boards[round] & !hand.boards[round - 1]),
        })
    }

    fn action_name(&self, hand: &Hand, action: Action) -> String {
        self.name(&hand.betting, action)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{File, parse_toml};

    #[test]
    fn a_short_stack_wins_only_its_own_layer() {
        let spec = "format = 2\nkind = 'poker'\nplayers = 4\nranks = 13\nsuits = 1\nhole_cards = 1\nante = 1\nstack = [5, 20, 12, 20]";
        let poker = Poker::compile(&parse_toml(&File::new("", spec)).unwrap()).unwrap();
        let end = [5, 20, CALL, FOLD].into_iter().fold(poker.opening(), |betting, action| poker.after(betting, action));
        assert_eq!(end.to_act, None);
        let winnings =
            |strengths: [u32; 4]| [0, 1, 2, 3].map(|seat| poker.winnings(&end, seat, |seat| strengths[seat]));
        assert_eq!(winnings([3, 1, 2, 9]), [11.0, -12.0, 2.0, -1.0]);
        assert_eq!(winnings([3, 3, 2, 9]), [3.0, 10.0, -12.0, -1.0]);
    }
}
