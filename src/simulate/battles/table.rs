//! One fight from its deal to its end.

use crate::game::battle::{Battle, Card, Choice, Outcome, Play, Sight, State, View, Watcher};
use crate::game::{Agent, Seeded, Source, Stream, hash};
use crate::policy::{Mind, Policy};
use crate::source::Result;

/// `policies` are by seat.
#[inline(always)]
pub fn choose(policies: &[Policy], View { battle, state }: View, mind: &mut Mind) -> Result<Choice> {
    policies[state.active].act(battle, state, mind).map(Choice::from)
}

/// Counts the draws and plays of each kind of card, and after those the uses of each rule.
struct Counter<'a> {
    counts: &'a mut [u64],
    seat: usize,
}

impl Counter<'_> {
    /// A knob may have given the policy more rules than there are counts.
    #[inline(always)]
    fn add(&mut self, view: View, index: usize) {
        if let Some(count) = self.counts.get_mut(index) {
            *count += u64::from(view.state.active == self.seat);
        }
    }
}

impl Watcher for Counter<'_> {
    #[inline(always)]
    fn see(&mut self, view: View, sight: Sight) {
        match sight {
            Sight::Drew(card) => self.add(view, 2 * usize::from(card.kind)),
            Sight::Played { card, .. } => self.add(view, 2 * usize::from(card.kind) + 1),
            _ => {}
        }
    }
}

/// What one thread needs to play fights. It is reused, so a fight allocates nothing.
#[derive(Default)]
pub struct Table {
    pub state: State,
    minds: [Mind; 2],
    /// The seed and the dealer that the rest was made for.
    dealt: Option<(u64, usize)>,
    piles: [Vec<Card>; 2],
    luck: Seeded,
    policy_streams: [Stream; 2],
}

impl Table {
    #[inline]
    pub fn deal(&mut self, battle: &Battle, seed: u64, dealer: usize) {
        if self.dealt != Some((seed, dealer)) {
            battle.deal(Some(seed), 0, &mut self.piles);
            self.luck = Seeded::new(seed);
            self.policy_streams = [seed, hash(seed, 1)].map(|seed| Stream::new(seed, Source::Policy as u64));
            self.dealt = Some((seed, dealer));
        }
    }

    /// Gives the outcome for a seat.
    #[inline(never)]
    pub fn fight<const BARE: bool, W: Watcher>(
        &mut self,
        battle: &Battle,
        seat: usize,
        watcher: &mut W,
        choose: impl Fn(&mut W, View, &mut Mind) -> Result<Choice>,
    ) -> Result<Outcome> {
        let mut chance = self.luck;
        self.minds.iter_mut().zip(self.policy_streams).for_each(|(mind, stream)| mind.begin(stream));
        let mut play = Play::<_, _, BARE>::on(battle, &mut self.state, &mut chance, watcher);
        play.start(&self.piles)?;
        loop {
            let (view, watcher) = play.watched();
            if let Some(outcome) = view.state.outcome {
                return Ok(outcome.seen_by(seat));
            }
            let choice = choose(watcher, view, &mut self.minds[view.state.active & 1])?;
            play.apply(choice)?;
        }
    }

    /// Plays a cell's fight, and adds to its counts if it is given any. Those of its rules start at `first_rule`.
    #[inline]
    pub fn counted_fight(
        &mut self,
        battle: &Battle,
        (policies, seat): (&[Policy], usize),
        counts: Option<&mut [u64]>,
        first_rule: usize,
    ) -> Result<Outcome> {
        if let (None, [Policy::Rules(rules)]) = (&counts, policies) {
            return if battle.is_bare {
                self.fight::<true, _>(
                    battle,
                    0,
                    &mut (),
                    #[inline(always)]
                    |_, view, mind| rules.choose(view, mind),
                )
            } else {
                self.fight::<false, _>(
                    battle,
                    0,
                    &mut (),
                    #[inline(always)]
                    |_, view, mind| rules.choose(view, mind),
                )
            };
        }
        let mut counter = Counter { counts: counts.unwrap_or_default(), seat };
        self.fight::<false, _>(
            battle,
            seat,
            &mut counter,
            #[inline(always)]
            |counter, view, mind| {
                let choice = choose(policies, view, mind)?;
                mind.rule.inspect(|rule| counter.add(view, first_rule + rule));
                Ok(choice)
            },
        )
    }

    #[inline]
    pub fn finals(&self, battle: &Battle, seat: usize) -> [i64; 4] {
        let state = &self.state;
        [state.turns, View { battle, state }.side(seat).played, state.hp_lost[1 - seat], state.units[seat].hp]
    }
}
