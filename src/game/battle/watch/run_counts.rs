//! What is counted over many runs: floors, fights and offers.

use std::sync::Arc;

use indexmap::IndexSet;

use super::counted::{Counted, RunCount};
use crate::game::Outcome;
use crate::game::battle::pieces::Offered;
use crate::game::battle::play::Happening;
use crate::game::battle::rules::{Battle, Role};
use crate::game::battle::view::View;

/// The `fight` of a run that ended between fights.
const NO_FIGHT: &str = "none";

impl Battle {
    /// The kept numbers that cannot be negative, so that their sums are counts.
    pub fn counted_numbers(&self) -> impl Iterator<Item = usize> {
        let is_counted = |at: &usize| {
            let number = &self.numbers[*at];
            number.is_kept && number.role == Role::Resource && *number.range.start() == 0
        };
        (0..self.numbers.len()).filter(is_counted)
    }

    fn fight_names(&self) -> IndexSet<Arc<str>> {
        self.fights.iter().map(|lineup| lineup.name.clone()).chain([NO_FIGHT.into()]).collect()
    }

    /// Those of one of `RunCount::dimensions`. A game that is no run has none.
    pub fn run_labels(&self, dimension: &str) -> Vec<Arc<str>> {
        match dimension {
            _ if !self.is_run() => Vec::new(),
            "floor" => (1..=self.floors()).map(|floor| floor.to_string().into()).collect(),
            "kept" => self.counted_numbers().map(|at| self.numbers[at].id.clone()).collect(),
            "fight" => self.fight_names().into_iter().collect(),
            "card" => self.cards.iter().map(|card| card.id.clone()).collect(),
            _ => self.pool_entries.iter().map(|entry| entry.id.clone()).collect(),
        }
    }
}

/// Where each of a run's counts is.
#[derive(Default)]
pub struct RunLayout {
    pub counted: Vec<Counted>,
    /// By `RunCount`: its first index, and how long its second dimension is.
    blocks: Vec<(usize, usize)>,
    /// By lineup, and last for no fight, its place in the dimension `fight`.
    fights: Vec<usize>,
}

impl RunLayout {
    pub fn of(battle: &Battle) -> RunLayout {
        let (mut layout, names) = (RunLayout::default(), battle.fight_names());
        for count in RunCount::ALL {
            let labels = |nth: usize| count.dimensions().get(nth).map(|dimension| battle.run_labels(dimension));
            let (rows, columns) = (labels(0).unwrap_or_default(), labels(1).unwrap_or(vec!["".into()]));
            layout.blocks.push((layout.counted.len(), columns.len()));
            for row in rows {
                layout.counted.extend(columns.iter().map(|column| Counted::Run(count, row.clone(), column.clone())));
            }
        }
        let lineups = battle.fights.iter().map(|lineup| &*lineup.name).chain([NO_FIGHT]);
        layout.fights = lineups.filter_map(|name| names.get_index_of(name)).collect();
        layout
    }
}

/// Counts one run.
pub struct RunTally<'a> {
    layout: &'a RunLayout,
    counts: &'a mut [u64],
    picked: Vec<u16>,
    hp_before_fight: i64,
}

impl<'a> RunTally<'a> {
    pub fn new(layout: &'a RunLayout, counts: &'a mut [u64]) -> RunTally<'a> {
        RunTally { layout, counts, picked: Vec::new(), hp_before_fight: 0 }
    }

    fn add(&mut self, count: RunCount, row: usize, column: usize, amount: i64) {
        let (first, width) = self.layout.blocks[count as usize];
        let total = &mut self.counts[first + row * width + column];
        *total = total.saturating_add(amount.max(0) as u64);
    }

    /// What happens before an act's first floor counts with the floor before, or with the very first.
    fn add_to_fight(&mut self, count: RunCount, view: View, amount: i64) {
        let (run, fights) = (view.state.now.run, &self.layout.fights);
        let fight = fights[if run.is_between_fights { fights.len() - 1 } else { run.lineup as usize }];
        if view.battle.floors() > 0 {
            self.add(count, usize::from(run.floor.max(1) - 1), fight, amount);
        }
    }

    fn add_offered(&mut self, view: View, offered: Offered, [by_entry, by_card]: [RunCount; 2]) {
        self.add(by_entry, offered.entry.into(), 0, 1);
        if let Some(kind) = view.battle.offered_card(offered) {
            self.add(by_card, kind.into(), 0, 1);
        }
    }

    #[inline(never)]
    pub fn see(&mut self, view: View, happening: Happening) {
        let (battle, seats) = (view.battle, 0..view.battle.seats.len());
        match happening {
            Happening::Floor => {
                let floor = usize::from(view.state.now.run.floor - 1);
                let cards = seats.clone().flat_map(|seat| battle.deck.map(|deck| view.zone(deck, seat).len() as i64));
                self.add(RunCount::Reached, floor, 0, 1);
                self.add(RunCount::Hp, floor, 0, view.finals(0).hp);
                self.add(RunCount::Deck, floor, 0, cards.sum());
                for (column, number) in battle.counted_numbers().enumerate() {
                    self.add(RunCount::Held, floor, column, seats.clone().map(|seat| view.number(seat, number)).sum());
                }
            }
            Happening::FightBegins => {
                self.hp_before_fight = view.finals(0).hp;
                self.add_to_fight(RunCount::Met, view, 1);
            }
            Happening::FightEnds => self.add_to_fight(RunCount::HpLost, view, self.hp_before_fight - view.finals(0).hp),
            Happening::Offered { offered, .. } => self.add_offered(view, offered, [RunCount::Drawn, RunCount::Offered]),
            Happening::Took { offered, .. } => {
                self.add_offered(view, offered, [RunCount::Taken, RunCount::Picked]);
                self.picked.extend(battle.offered_card(offered).filter(|kind| !self.picked.contains(kind)));
            }
            _ => {}
        }
    }

    /// Once the run is over.
    pub fn close(mut self, view: View) {
        let is_cleared = view.outcome(0) == Some(Outcome::Won);
        if !view.state.now.run.is_between_fights {
            self.see(view, Happening::FightEnds);
        }
        self.add_to_fight(RunCount::Ended, view, (!is_cleared).into());
        for kind in std::mem::take(&mut self.picked) {
            self.add(RunCount::PickedIn, kind.into(), 0, 1);
            self.add(RunCount::ClearedWith, kind.into(), 0, is_cleared.into());
        }
    }
}
