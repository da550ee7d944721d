//! Putting cards in decks: the audit's own gifts, and drafts for a game that has none.

use super::catalogue::Genre;
use super::games::{Desk, Scene, Trial};
use super::study::Study;
use crate::game::battle::{Change, Tamper, Tampering, View};
use crate::game::{Game, Seeded, Stream, hash};
use crate::source::Result;

const MOST_PICKS: usize = 8;
const OFFERED: usize = 3;
/// Games in which a drafted deck is weighed.
const WEIGHINGS: usize = 3;

impl Study<'_> {
    fn deck_size(&self, bench: usize, seat: usize) -> usize {
        self.battles[bench].starting_cards(seat, self.catalogue.home).len()
    }

    /// A draft adds at most as many cards as a deck starts with.
    pub(super) fn most_picks(&self) -> usize {
        self.deck_size(0, 0).clamp(2, MOST_PICKS)
    }

    /// How many copies of a card one gift is. In a duel one card of many would hardly show.
    pub(super) fn dose(&self) -> usize {
        let copies = || self.battles.iter().flat_map(|battle| battle.starting_cards(0, self.catalogue.home));
        match self.catalogue.genre {
            Genre::Decks => {
                let most = copies().map(|card| usize::from(card.copy) + 1).max().unwrap_or(1);
                (self.deck_size(0, 0) / 10).clamp(1, most)
            }
            _ => 1,
        }
    }

    /// Adds the change that gives a player an item, with `nth` gifts before it.
    fn give(&self, scene: &Scene, item: usize, nth: usize, changes: &mut Vec<Change>) {
        let (battle, bench) = (&self.battles[scene.bench], &self.benches[scene.bench]);
        let (Some(zone), Some(kind)) = (self.catalogue.items[item].zone, bench.slots[item]) else { return };
        let (kind, seats) = (kind as u16, Vec::from_iter(battle.seats_of(scene.player)));
        let has_it = |seat: usize| {
            let last = changes.iter().rev().filter(|change| change.seat == seat).find_map(|change| match change.edit {
                Tamper::Add(own) if own == kind => Some(true),
                Tamper::Remove(own) if own == kind => Some(false),
                _ => None,
            });
            last.unwrap_or_else(|| battle.starting_cards(seat, zone).iter().any(|card| card.kind == kind))
        };
        // A skill is no use to a hero who has it already.
        let mut in_turn = seats.iter().copied().cycle().skip(scene.seed as usize % seats.len()).take(seats.len());
        let Some(seat) = in_turn.find(|seat| battle.plays_from_a_deck() || !has_it(*seat)) else { return };
        let is_thinned = changes.iter().any(|change| matches!(change.edit, Tamper::Remove(_)));
        let edit = if self.catalogue.genre == Genre::Decks && !is_thinned {
            let mut slots = Vec::from_iter(0..self.deck_size(scene.bench, seat));
            Stream::new(scene.seed, 11).shuffle(&mut slots);
            Tamper::Swap(slots.get(nth).copied().unwrap_or(usize::MAX), kind)
        } else {
            Tamper::Add(kind)
        };
        changes.push(Change { seat, zone, edit });
    }

    /// The scene's changes and the trial's, and the relic that it gives.
    pub(super) fn tampering(&self, scene: &Scene, trial: &Trial) -> (Tampering, Option<usize>) {
        let (mut changes, mut relic, slots) = (scene.drafted.clone(), None, &self.benches[scene.bench].slots);
        for item in &trial.removals {
            let (Some(zone), Some(kind)) = (self.catalogue.items[*item].zone, slots[*item]) else { continue };
            let removal = |seat| Change { seat, zone, edit: Tamper::Remove(kind as u16) };
            changes.extend(self.battles[scene.bench].seats_of(scene.player).map(removal));
        }
        for (nth, choices) in trial.gifts.iter().enumerate() {
            let item = choices[(hash(scene.seed, nth as u64) % choices.len() as u64) as usize];
            relic = relic.or(slots[item].filter(|_| self.catalogue.items[item].zone.is_none()));
            self.give(scene, item, nth, &mut changes);
        }
        let bans = (scene.player, self.kinds(scene.bench, &trial.bans).collect());
        let mut closed = self.closed(scene.bench, scene.seed);
        closed.extend(self.kinds(scene.bench, &trial.closed));
        (Tampering { changes, bans, closed }, relic)
    }

    /// If it says no, a trial may still change nothing.
    pub(super) fn changes_nothing_but_bans(&self, scene: &Scene, trial: &Trial) -> bool {
        let is_absent = |item: &usize| {
            let kind = self.benches[scene.bench].slots[*item];
            let adds_it = |change: &Change| matches!(change.edit, Tamper::Add(own) if Some(own.into()) == kind);
            self.catalogue.genre == Genre::Battle
                && !self.catalogue.items[*item].is_in_starting_deck
                && !scene.drafted.iter().any(adds_it)
        };
        trial.gifts.is_empty() && trial.closed.is_empty() && trial.removals.iter().all(is_absent)
    }

    /// Decks to learn from, which between them hold every card, at times twice.
    pub(super) fn random_decks(&self, bench: usize, seed: u64, draftable: &[usize]) -> Tampering {
        let (mut random, mut changes) = (Stream::new(seed, 12), Vec::new());
        // In a market, players go on to build their own.
        let most = 2 + if self.catalogue.genre == Genre::Market { 0 } else { self.most_picks() };
        for player in (0..self.battles[bench].players()).filter(|_| !draftable.is_empty()) {
            let mut item = None;
            for nth in 0..random.below(most as u64 + 1) as usize {
                let again = item.filter(|_| random.below(4) == 0);
                let item =
                    *item.insert(again.unwrap_or_else(|| draftable[random.below(draftable.len() as u64) as usize]));
                let seed = if self.catalogue.genre == Genre::Decks { seed } else { random.next() };
                self.give(&Scene { bench, player, seed, ..Scene::default() }, item, nth, &mut changes);
            }
        }
        Tampering { changes, closed: self.closed_in_a_lesson(bench, seed), ..Tampering::default() }
    }

    /// `auto` takes the best of a few cards at random, or none, so many times.
    pub(super) fn draft(&self, scene: &Scene, picks: usize, desk: &mut Desk) -> Result<Vec<Change>> {
        let (draftable, mut random) = (self.catalogue.draftable(), Stream::new(scene.seed, 13));
        let mut weigh = |changes: &[Change]| {
            // It does not know which fight will come.
            let benches = (0..WEIGHINGS.min(self.benches.len())).map(|nth| match self.benches.len() {
                few @ ..=WEIGHINGS => nth % few,
                many => (hash(scene.seed, nth as u64) % many as u64) as usize,
            });
            benches.map(|bench| self.prospects(scene, bench, changes, desk)).sum::<Result<f32>>()
        };
        let mut best = (weigh(&[])?, Vec::new());
        for _ in (0..picks).filter(|_| !draftable.is_empty()) {
            let (before, hero) =
                (best.1.clone(), Scene { seed: random.next(), bench: scene.bench, ..Scene::default() });
            for _ in 0..OFFERED {
                let mut changes = before.clone();
                self.give(&hero, draftable[random.below(draftable.len() as u64) as usize], 0, &mut changes);
                let worth = weigh(&changes)?;
                // A player who has learnt nothing sees no difference, and takes the first.
                if worth > best.0 || !self.has_learnt && best.1.len() == before.len() {
                    best = (worth, changes);
                }
            }
        }
        Ok(best.1)
    }

    fn prospects(&self, scene: &Scene, bench: usize, changes: &[Change], desk: &mut Desk) -> Result<f32> {
        let (battle, own) = (&self.battles[bench], &self.battles[scene.bench]);
        let translated = |change: &Change| match change.edit {
            Tamper::Add(kind) => battle
                .card_index(&own.cards[usize::from(kind)].id)
                .map(|kind| Change { edit: Tamper::Add(kind), ..*change }),
            _ => Some(*change),
        };
        let tampering = Tampering { changes: changes.iter().filter_map(translated).collect(), ..Tampering::default() };
        let state = &battle.start_pausing(&mut Seeded::new(scene.seed), Some(tampering), &mut ())?;
        self.players[bench][0].prospects(View { battle, state }, 0, &mut desk.pilots[0])
    }
}
