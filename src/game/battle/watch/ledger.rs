//! What is counted over many games: draws and plays, and on request where damage, block and numbers came from.

use std::sync::Arc;

use super::counted::Counted;
use super::run_counts::RunTally;
use crate::game::battle::pieces::{ENERGY, Hook, bit};
use crate::game::battle::play::{Attention, Happening, Watcher};
use crate::game::battle::rules::{Battle, Role};
use crate::game::battle::spec::Event;
use crate::game::battle::view::View;

const BY_SOURCE: [fn(Arc<str>) -> Counted; 4] = [Counted::Dealt, Counted::Taken, Counted::Block, Counted::Healed];

impl Battle {
    /// What a `Counter` counts, in its order.
    pub fn counted_cards(&self) -> impl Iterator<Item = Counted> {
        self.cards.iter().flat_map(|card| [Counted::Drawn(card.id.clone()), Counted::Played(card.id.clone())])
    }

    /// What a `Ledger` counts, in its order.
    pub fn counted_sources(&self) -> impl Iterator<Item = Counted> {
        let (names, sources) = (&self.names, &self.names.sources);
        let by_source = sources.iter().flat_map(|id| BY_SOURCE.map(|counted| counted(id.clone())));
        let gains = self.gains.iter().map(|&(source, number)| {
            Counted::Gained(sources[usize::from(source)].clone(), self.numbers[number].id.clone())
        });
        let uptimes =
            names.statuses.iter().flat_map(|id| [Counted::Uptime(id.clone()), Counted::FoeUptime(id.clone())]);
        by_source.chain(gains).chain(uptimes).chain(names.event_ids().map(|id| Counted::Events(id.into())))
    }
}

/// Counts a player's draws and plays of each kind of card.
pub struct Counter<'a> {
    pub counts: &'a mut [u64],
    pub player: usize,
    pub run: Option<RunTally<'a>>,
}

impl Watcher for Counter<'_> {
    fn attention(&self) -> Attention {
        if self.counts.is_empty() && self.run.is_none() { Attention::None } else { Attention::Outline }
    }

    fn see(&mut self, view: View, happening: Happening) {
        let (seat, index) = match happening {
            Happening::Drew { seat, card } => (seat, 2 * usize::from(card.kind)),
            Happening::Played { seat, card, .. } => (seat, 2 * usize::from(card.kind) + 1),
            Happening::Used { ability, unit, card, .. } if view.battle.abilities[ability].body.is_none() => {
                (unit, 2 * usize::from(card.kind) + 1)
            }
            Happening::Floor
            | Happening::FightBegins
            | Happening::FightEnds
            | Happening::Offered { .. }
            | Happening::Took { .. } => {
                return self.run.iter_mut().for_each(|run| run.see(view, happening));
            }
            _ => return,
        };
        if let Some(count) = self.counts.get_mut(index) {
            *count += u64::from(view.battle.player_of(seat) == self.player);
        }
    }
}

/// It needs a game that shuns shortcuts, and so fires every event.
pub struct Ledger<'a> {
    pub cards: Counter<'a>,
    counts: &'a mut [u64],
    /// For each uptime, the last round that it counted.
    counted_rounds: Vec<i64>,
}

impl<'a> Ledger<'a> {
    pub fn new(cards: Counter<'a>, counts: &'a mut [u64]) -> Ledger<'a> {
        Ledger { cards, counts, counted_rounds: Vec::new() }
    }

    fn add(&mut self, index: usize, amount: i64) {
        self.counts[index] = self.counts[index].saturating_add(amount.max(0) as u64);
    }

    fn count_uptimes(&mut self, view: View, side: u32, first: usize) {
        let (now, statuses) =
            (&view.state.now, view.battle.numbers.iter().enumerate().filter(|(_, kind)| kind.role == Role::Status));
        self.counted_rounds.resize(2 * view.battle.names.statuses.len(), 0);
        for (index, (number, _)) in statuses.enumerate().filter(|_| now.turn > 0) {
            for (at, units) in [(2 * index, side), (2 * index + 1, !side)] {
                if view.state.numbers.holders(number) & now.living & units != 0
                    && std::mem::replace(&mut self.counted_rounds[at], now.turns) != now.turns
                {
                    self.add(first + at, 1);
                }
            }
        }
    }
}

impl Watcher for Ledger<'_> {
    fn see(&mut self, view: View, happening: Happening) {
        self.cards.see(view, happening);
        let (battle, side) = (view.battle, view.state.now.members[view.team_of_player(self.cards.player)]);
        let first_gain = BY_SOURCE.len() * battle.names.sources.len();
        let first_uptime = first_gain + battle.gains.len();
        let first_event = first_uptime + 2 * battle.names.statuses.len();
        let by_source = |source: u16, nth: usize| BY_SOURCE.len() * usize::from(source) + nth;
        let gain =
            |source: u16, number: usize| battle.gains.get_index_of(&(source, number)).map(|index| first_gain + index);
        let is_own = |unit: usize| side & bit(unit) != 0;
        // In a duel both sides have the same cards, and only the measured one's count.
        let is_measured = |unit: usize| !battle.is_versus() || is_own(unit);
        let counted = match happening {
            Happening::Hurt { unit, lost, source, .. } => Some((by_source(source, usize::from(is_own(unit))), lost)),
            Happening::Blocked { unit, amount, source } if is_own(unit) => Some((by_source(source, 2), amount)),
            Happening::Healed { unit, amount, source } if is_own(unit) => Some((by_source(source, 3), amount)),
            Happening::Changed { number, change, source, by, .. } if is_measured(by) => {
                gain(source, number).zip(Some(change))
            }
            Happening::Energy { unit, amount, source } if is_measured(unit) => gain(source, ENERGY).zip(Some(amount)),
            Happening::Event(hook) if !hook.is_before() => Some((first_event + hook.event(), 1)),
            _ => None,
        };
        counted.into_iter().for_each(|(index, amount)| self.add(index, amount));
        if matches!(happening, Happening::Changed { .. } | Happening::Appeared(_))
            || matches!(happening, Happening::Event(hook) if hook == Hook::on(Event::RoundStart) || hook == Hook::on(Event::TurnStart))
        {
            self.count_uptimes(view, side, first_uptime);
        }
    }
}
