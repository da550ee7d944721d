//! A game that is compiled, learnt and ready to be tampered with.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::catalogue::{Catalogue, Genre};
use super::mend::Mend;
use super::review::{Filed, Notebook, Review, Showing};
use super::subject::{Subject, Venue};
use crate::expr::Dims;
use crate::game::battle::Battle;
use crate::game::{Game, Key};
use crate::policy::{Auto, AutoSpec, Learnt, Syllabus};
use crate::simulate::add_text;
use crate::simulate::cache::Batch;
use crate::source::{Error, Errors, Result};

/// Games for each card, in a manifest with no `seeds`.
const USUAL_GAMES: u64 = 1000;
const GAMES: std::ops::RangeInclusive<u64> = 8..=1_000_000;

/// One of the games, with what the audit needs of it.
pub struct Bench {
    pub venue: Venue,
    /// By item: its kind of card, or its number. There is none for one that this game cannot reach.
    pub slots: Vec<Option<usize>>,
}

pub struct Study<'a> {
    pub subject: Subject<'a>,
    pub catalogue: Arc<Catalogue>,
    pub battles: Vec<Battle>,
    pub benches: Vec<Bench>,
    /// By battle: `auto`, and `auto` before it has learnt.
    pub players: Vec<[Auto; 2]>,
    pub first_seed: u64,
    /// Games for each card, before any are added for an open verdict.
    pub count: u64,
    pub has_learnt: bool,
    auto: AutoSpec,
    learnt: Arc<Learnt>,
    notebook: &'a Notebook,
    key: u128,
}

impl<'a> Study<'a> {
    pub fn new(subject: Subject<'a>, notebook: &'a Notebook) -> Result<Study<'a>> {
        let (grid, position) = (subject.grid, subject.position());
        let seeds = grid.manifest.get("seeds").map(|_| grid.seeds(position)).transpose()?;
        if let Some(seeds) = seeds.as_ref().filter(|seeds| !GAMES.contains(&seeds.count)) {
            let hint = format!("the limit is {} to {} for each card", GAMES.start(), GAMES.end());
            return Err(Error::at(&seeds.place, "an audit cannot play this many games", hint));
        }
        let policies =
            grid.manifest.get("policies").map(|_| grid.policies(grid.dims_touching(&["policies"]), position));
        let auto = policies.transpose()?.and_then(|set| set.autos().next().map(|(_, auto)| auto.clone()));
        let mut study = Study {
            catalogue: Catalogue::of(&subject)?.into(),
            battles: Vec::new(),
            benches: Vec::new(),
            players: Vec::new(),
            first_seed: seeds.as_ref().and_then(|seeds| seeds.get(0)).unwrap_or(1),
            count: seeds.map_or(USUAL_GAMES, |seeds| seeds.count),
            has_learnt: false,
            auto: auto.unwrap_or_default(),
            learnt: Learnt::nothing().into(),
            key: 0,
            notebook,
            subject,
        };
        study.compile()?;
        study.learn(None)?;
        Ok(study)
    }

    /// The same with other numbers. Unless it `relearns`, `auto` plays it by what it knew.
    pub(super) fn mended(&self, mends: &[Mend], relearns: bool) -> Result<Study<'a>> {
        let mut study = Study {
            subject: self.subject.mended(mends),
            catalogue: self.catalogue.clone(),
            battles: Vec::new(),
            benches: Vec::new(),
            players: Vec::new(),
            auto: self.auto.clone(),
            learnt: self.learnt.clone(),
            ..*self
        };
        study.compile()?;
        if relearns { study.learn(Some(&self.learnt)) } else { study.seat_players() }.map(|()| study)
    }

    fn compile(&mut self) -> Result<()> {
        let items = &self.catalogue.items;
        let cards: Vec<&str> = items.iter().filter(|item| item.zone.is_some()).map(|item| item.id.as_str()).collect();
        let (venues, battles) = self.subject.compile(&cards)?;
        let bench = |(venue, battle): (Venue, &Battle)| {
            let slot = |item: &super::catalogue::Item| match item.zone {
                Some(_) => battle.card_index(&item.id).map(usize::from),
                None => battle.number_index(&item.id),
            };
            Bench { venue, slots: items.iter().map(slot).collect() }
        };
        self.benches = venues.into_iter().zip(&battles).map(bench).collect();
        self.battles = battles;
        let mut key = self.subject.key()?;
        self.auto.learning_key().into_iter().for_each(|word| key.add(word));
        self.key = key.finish();
        Ok(())
    }

    fn learn(&mut self, earlier: Option<&Learnt>) -> Result<()> {
        self.has_learnt = self.auto.learns(&self.battles[0]);
        if self.has_learnt {
            let draftable = self.catalogue.draftable();
            let vary = |bench: usize, seed: u64| self.random_decks(bench, seed, &draftable);
            // Left alone, it would hardly learn to play the cards that it does not take.
            let varies = self.catalogue.genre != Genre::Table;
            let syllabus = Syllabus { battles: &self.battles, vary: varies.then_some(&vary), earlier };
            self.learnt =
                self.subject.grid.recall_or_learn(self.key, |notebook| self.auto.learn(syllabus, notebook))?.1;
        }
        self.seat_players()
    }

    fn seat_players(&mut self) -> Result<()> {
        let both = |battle: &Battle| Ok([self.auto.player(self.learnt.clone(), battle)?, Auto::novice(battle)?]);
        self.players = Errors::all(self.battles.iter().map(both))?;
        Ok(())
    }

    /// The share of wins that each team has in an even game.
    pub(super) fn even_share(&self) -> f64 {
        let battle = &self.battles[0];
        1.0 / (1 + (0..battle.players()).map(|player| battle.team_of_player(player)).max().unwrap_or(0)) as f64
    }

    /// Does a step once, for all the metrics that need it and for later runs.
    pub(super) fn once<T: Serialize + DeserializeOwned>(
        &self,
        step: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let (mut key, cache) = (Key::default(), self.subject.grid.cache.as_ref());
        key.add_wide(self.key);
        add_text(&format!("{step} {} {}", self.first_seed, self.count), &mut key);
        let key = key.finish();
        let known = self.notebook.steps().get(&key).and_then(|bytes| postcard::from_bytes(bytes).ok());
        if let Some(result) = known.or_else(|| cache?.get(key)) {
            return Ok(result);
        }
        let (result, mut batch) = (work()?, Batch::default());
        self.notebook.steps().extend(postcard::to_stdvec(&result).map(|bytes| (key, bytes)));
        batch.add(Some(key), &(0..1), &result);
        if let Some(cache) = cache {
            cache.store(&batch, 0);
        }
        Ok(result)
    }

    /// Hands in a metric's review. `dims` are those that the metric is repeated over.
    pub fn file(&self, metric: &str, dims: Dims, review: Review) -> Result<()> {
        let survey = self.survey()?;
        let discoveries = survey.cannot_judge().into_iter().chain(review.discoveries).map(|discovery| {
            let shown = discovery.showing.as_ref().map(|showing| match showing {
                Showing::Game { stage, trial, purpose, offset, fight } => {
                    self.show(*stage, trial, *purpose, *offset, *fight)
                }
                Showing::Loop(cards) => super::loops::show(self, cards),
            });
            Ok((discovery, shown.transpose()?))
        });
        let (cell, remarks) = (*self.subject.position(), [self.about(&survey), review.remarks].concat());
        let filed = Filed { cell, dims, discoveries: discoveries.collect::<Result<_>>()?, remarks };
        self.notebook.reviews().insert((metric.into(), dims.iter().map(|dim| cell[dim]).collect()), filed);
        Ok(())
    }
}
