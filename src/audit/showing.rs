//! The game that shows a finding, beside the same game without its card.

use std::sync::Arc;

use super::games::{Desk, Record, Table};
use super::review::{Words, listing, say, text};
use super::scene::{GROUP, Purpose, Stage};
use super::study::{Study, Variant};
use super::subject::Venue;
use super::trial::Trial;
use crate::game::battle::{Battle, Entry, Log, State};
use crate::game::{Outcome, Seeded};
use crate::source::Result;

pub enum Showing {
    /// The first of `offsets` in which the trial's cards are played.
    Game {
        variant: Box<Variant>,
        stage: Stage,
        purpose: Purpose,
        trial: Trial,
        offsets: Vec<u64>,
        fight: Option<usize>,
    },
    /// A deck of only these items.
    Loop(Vec<usize>),
}

/// A `Showing`, played.
#[derive(Clone)]
pub struct Shown {
    pub caption: Words,
    pub seed: u64,
    pub entries: Vec<Entry>,
    /// Those of its control, if it has one.
    pub beside: Vec<Entry>,
    /// The one fight of a run that matters.
    pub fight: Option<usize>,
    pub opening: Arc<Opening>,
}

/// Where a game that was tampered with begins, so that a person can take it over.
pub struct Opening {
    pub battle: Arc<Battle>,
    pub venue: Venue,
    pub player: usize,
    pub state: State,
    pub luck: Seeded,
    /// The decisions of its log that come before this.
    pub decisions: usize,
}

pub struct Replay {
    pub record: Record,
    offset: u64,
    seed: u64,
    player: usize,
    entries: Vec<Entry>,
    start: Table,
}

impl Study<'_> {
    pub(super) fn into_opening(
        mut self,
        bench: usize,
        player: usize,
        Table { state, luck, log }: Table,
    ) -> Arc<Opening> {
        let decisions = log.iter().flat_map(|log| &log.0).map(|entry| entry.moments.len()).sum();
        let (battle, venue) = (self.battles.swap_remove(bench).into(), self.venues.swap_remove(bench));
        Opening { battle, venue, player, state, luck, decisions }.into()
    }

    pub(super) fn showing(&self, stage: Stage, purpose: Purpose, trial: Trial, offsets: Vec<u64>) -> Showing {
        Showing::Game { variant: self.variant.clone().into(), stage, purpose, trial, offsets, fight: None }
    }

    fn replay(&self, stage: Stage, purpose: Purpose, trial: &Trial, offset: u64) -> Result<Replay> {
        let desk = &mut Desk::default();
        let scene = &self.scenes(stage, purpose, offset / GROUP, desk)?[(offset % GROUP) as usize];
        desk.is_thorough = true;
        let mut table = Table::of(self, scene, self.tampering(scene, trial), Some(Log::default()))?;
        let start = table.clone();
        let record = self.play(stage, scene, trial, &mut table, desk)?;
        let entries = table.log.unwrap_or_default().0;
        Ok(Replay { record, offset, seed: scene.seed, player: scene.player, entries, start })
    }

    /// The first of some games that passes all the `tests`, or else the first that gets furthest through them.
    pub(super) fn first_replay(
        &self,
        stage: Stage,
        purpose: Purpose,
        trial: &Trial,
        offsets: &[u64],
        tests: &[&dyn Fn(&Record) -> bool],
    ) -> Result<Replay> {
        let passed = |replay: &Replay| tests.iter().take_while(|test| test(&replay.record)).count();
        let mut best = self.replay(stage, purpose, trial, offsets.first().copied().unwrap_or(0))?;
        for &next in offsets.iter().skip(1) {
            if passed(&best) == tests.len() {
                break;
            }
            let replay = self.replay(stage, purpose, trial, next)?;
            best = if passed(&replay) > passed(&best) { replay } else { best };
        }
        Ok(best)
    }

    /// Such as "Strike ×4, Bash", for each kind with its copies.
    pub(super) fn card_list(&self, bench: usize, cards: impl IntoIterator<Item = (usize, usize)>) -> String {
        let words = cards.into_iter().filter(|(_, copies)| *copies > 0).map(|(kind, copies)| {
            let name = &self.battles[bench].cards[kind].name;
            if copies > 1 { format!("{name} ×{copies}") } else { name.clone() }
        });
        Vec::from_iter(words).join(", ")
    }

    pub(super) fn deck_of(&self, record: &Record) -> String {
        self.card_list(record.bench, record.deck.iter().map(|copies| usize::from(*copies)).enumerate())
    }

    fn ending(&self, record: &Record) -> Words {
        match (record.outcome(), record.bouts.last()) {
            _ if record.best.is_none() => say("audit_scored", [self.amount(record.score.into())]),
            (Outcome::Won, Some(bout)) => say("audit_win_with", [text(bout.margin)]),
            (outcome, _) => say(&format!("audit_{}", outcome.name()), []),
        }
    }

    pub(super) fn show(&self, showing: &Showing) -> Result<Shown> {
        let (study, stage, purpose, trial, offsets, fight) = match showing {
            Showing::Loop(cards) => return self.show_loop(cards),
            Showing::Game { variant, stage, purpose, trial, offsets, fight } => {
                (self.varied(|own| own.clone_from(variant))?, *stage, *purpose, trial, offsets, *fight)
            }
        };
        let is_played = |Record { bench, played, .. }: &Record, item: &usize| {
            self.catalogue.items[*item].zone.is_none() || study.kinds(*bench, *item).any(|kind| played.contains(&kind))
        };
        let plays_them = |record: &Record| trial.with.iter().all(|item| is_played(record, item));
        // A game that is lost with the cards and without them shows little.
        let wins_with_them = |it: &Record| trial.with.is_empty() || it.outcome() == Outcome::Won;
        let with = study.first_replay(stage, purpose, trial, offsets, &[&plays_them, &wins_with_them])?;
        let without = (!trial.with.is_empty())
            .then(|| study.replay(stage, purpose, &trial.control(), with.offset))
            .transpose()?;
        let given = indexmap::IndexSet::<&str>::from_iter(trial.with.iter().map(|it| &*self.catalogue.items[*it].name));
        let mut caption = match &without {
            Some(without) => {
                say("audit_game_with", [listing(given, 8), self.ending(&with.record), self.ending(&without.record)])
            }
            None => say("audit_plain_game", [self.ending(&with.record)]),
        };
        caption = match self.catalogue.is_versus {
            true => say("audit_as_player", [caption, text(with.player + 1)]),
            false => say("audit_with_deck", [caption, text(study.deck_of(&with.record))]),
        };
        let is_one_fight = stage == Stage::Telling && self.battles[0].is_run();
        let only = with.entries.iter().map(|entry| entry.fight).max().filter(|_| is_one_fight);
        let beside = without.map(|without| without.entries).unwrap_or_default();
        let opening = study.into_opening(with.record.bench, with.player, with.start);
        Ok(Shown { opening, caption, seed: with.seed, entries: with.entries, beside, fight: fight.or(only) })
    }
}
