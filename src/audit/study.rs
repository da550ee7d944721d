//! A game that is compiled and ready to be tampered with. `auto` learns it when a game first has to be played.

use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::aims::Aims;
use super::catalogue::{Catalogue, Supply};
use super::review::Notebook;
use super::subject::{Edition, Subject, Venue};
use crate::game::battle::Battle;
use crate::game::{Game, Key, hash, hash_text};
use crate::policy::{Auto, AutoSpec, Learnt, Syllabus};
use crate::simulate::add_text;
use crate::simulate::cache::Batch;
use crate::source::{Error, Errors, Result};

/// Games for each card, in a manifest with no `seeds`.
const USUAL_GAMES: u64 = 1000;
const MOST_MENDED: usize = 3;
const GAMES: std::ops::RangeInclusive<u64> = 8..=1_000_000;

/// All that sets one study of a subject apart from another.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Variant {
    pub played: Edition,
    pub learnt: Edition,
    /// Whether the player is that of a second learning.
    pub is_second_opinion: bool,
    /// Whether the player has had only a brief refit for the mends that it has learnt.
    pub is_rough: bool,
    /// By fight of the catalogue, how much it decides a run. With none, all count alike.
    pub weights: Vec<f32>,
}

pub struct Players {
    pub learnt: Arc<Learnt>,
    /// By battle: `auto`, and `auto` before it has learnt.
    pub by_battle: Vec<[Auto; 2]>,
}

pub struct Study<'a> {
    pub subject: Subject<'a>,
    pub catalogue: Arc<Catalogue>,
    pub variant: Variant,
    pub battles: Vec<Battle>,
    pub venues: Vec<Venue>,
    /// By battle and item: its kind of card, or its number. There is none for one that this game cannot reach.
    pub slots: Vec<Vec<Option<usize>>>,
    pub first_seed: u64,
    /// Games for each card, before any are added for an open verdict.
    pub count: u64,
    pub notebook: &'a Notebook,
    /// With these it is a round of a patch, in which every finding gets a number and none is confirmed.
    pub aims: Option<&'a Aims>,
    /// Of each method's findings, so many of the worst are given a number.
    pub most_mended: usize,
    auto: AutoSpec,
    players: OnceLock<Result<Players>>,
    key: Key,
}

impl<'a> Study<'a> {
    pub fn new(subject: Subject<'a>, variant: Variant, notebook: &'a Notebook) -> Result<Study<'a>> {
        let (grid, position) = (subject.grid, &subject.position);
        let seeds = grid.manifest.get("seeds").map(|_| grid.seeds(position)).transpose()?;
        if let Some(seeds) = seeds.as_ref().filter(|seeds| !GAMES.contains(&seeds.count)) {
            let hint = format!("the limit is {} to {} for each card", GAMES.start(), GAMES.end());
            return Err(Error::at(&seeds.place, "an audit cannot play this many games", hint));
        }
        let first_seed = seeds.as_ref().and_then(|seeds| seeds.get(0)).unwrap_or(1);
        let blank = Study {
            catalogue: Catalogue::of(&subject)?.into(),
            variant: Variant::default(),
            battles: Vec::new(),
            venues: Vec::new(),
            slots: Vec::new(),
            // No patch is judged on the games that suggested it.
            first_seed: subject.patch.iter().fold(first_seed, |seed, mend| hash(seed, hash_text(&format!("{mend:?}")))),
            aims: None,
            most_mended: MOST_MENDED,
            count: seeds.map_or(USUAL_GAMES, |seeds| seeds.count),
            auto: grid.first_auto(position)?,
            players: OnceLock::new(),
            key: subject.key()?,
            notebook,
            subject,
        };
        blank.varied(|own| *own = variant)
    }

    pub fn aiming_at(self, aims: Option<&'a Aims>) -> Study<'a> {
        Study { aims, most_mended: aims.map_or(MOST_MENDED, |aims| aims.most_changes), ..self }
    }

    pub(super) fn varied(&self, change: impl FnOnce(&mut Variant)) -> Result<Study<'a>> {
        let (mut variant, items) = (self.variant.clone(), &self.catalogue.items);
        change(&mut variant);
        let cards = Vec::from_iter(items.iter().filter(|item| item.zone.is_some()).map(|item| item.id.as_str()));
        let (venues, battles) = self.subject.compile(&variant.played, &cards)?;
        let slots = |battle: &Battle| {
            let slot = |id: &str, is_card| {
                if is_card { battle.card_index(id).map(usize::from) } else { battle.number_index(id) }
            };
            items.iter().map(|item| slot(&item.id, item.zone.is_some())).collect()
        };
        Ok(Study {
            subject: self.subject.clone(),
            catalogue: self.catalogue.clone(),
            slots: battles.iter().map(slots).collect(),
            auto: self.auto.clone(),
            players: OnceLock::new(),
            variant,
            battles,
            venues,
            ..*self
        })
    }

    /// The game without the numbers that `auto` has not learnt, if there are any and a state of that game is one of this.
    pub(super) fn as_learnt(&self) -> Result<Option<Study<'a>>> {
        if self.variant.played.mends == self.variant.learnt.mends {
            return Ok(None);
        }
        let other = self.varied(|it| it.played.mends = it.learnt.mends.clone())?;
        other.players_with(|| Ok(self.players()?.learnt.clone()))?;
        let is_alike = self.battles.iter().zip(&other.battles).all(|(own, other)| own.has_the_layout_of(other));
        Ok(is_alike.then_some(other))
    }

    pub fn learns(&self) -> bool {
        self.auto.learns()
    }

    pub fn is_hurried(&self) -> bool {
        self.notebook.is_hurried.load(Ordering::Relaxed)
    }

    fn key_with(&self, auto: &AutoSpec, text: &str) -> u128 {
        let mut key = self.key;
        auto.learning_key().into_iter().for_each(|word| key.add(word));
        add_text(text, &mut key);
        key.finish()
    }

    /// With other numbers it goes on from what it learnt of those that are written.
    fn learning(&self, edition: &Edition, auto: &AutoSpec) -> Result<Arc<Learnt>> {
        let (Subject { grid, position, .. }, is_run) = (&self.subject, self.catalogue.supply == Supply::Rewards);
        let (unmended, is_patched) = (Edition { mends: Vec::new(), ..*edition }, !self.subject.patch.is_empty());
        let of_another = |subject| Study::new(subject, Variant::default(), self.notebook)?.learning(&unmended, auto);
        let earlier = match (&grid.teacher, &self.subject.ids()[..]) {
            _ if unmended != *edition => Some(self.learning(&unmended, auto)?),
            _ if is_patched => Some(of_another(Subject { patch: Vec::new(), ..self.subject.clone() })?),
            (Some(teacher), _) => return of_another(Subject { grid: teacher, ..self.subject.clone() }),
            // A run tries every card as it learns, so any other experiment's learning will do.
            (None, [encounter])
                if is_run
                    && *edition == Edition::default()
                    && let Some((_, learnt)) = grid.learning(auto, position, *encounter)? =>
            {
                return Ok(learnt);
            }
            _ => None,
        };
        let auto = if self.variant.is_rough && unmended != *edition { &auto.briefly() } else { auto };
        let learning = grid.recall_or_learn(self.key_with(auto, &format!("{edition:?}")), |notebook| {
            let (study, draftable) = (self.varied(|it| it.played = edition.clone())?, self.catalogue.draftable());
            let vary = |bench: usize, seed: u64| study.lesson(bench, seed, &draftable);
            let (battles, earlier) = (&study.battles, earlier.as_deref());
            auto.learn(
                Syllabus { battles, vary: (!is_run && !draftable.is_empty()).then_some(&vary), earlier },
                notebook,
                &|_| Ok(None),
            )
        });
        Ok(learning?.1)
    }

    pub(super) fn players(&self) -> Result<&Players> {
        self.players_with(|| match (self.learns(), self.variant.is_second_opinion) {
            (false, _) => Ok(Learnt::nothing().into()),
            (_, false) => self.learning(&self.variant.learnt, &self.auto),
            (_, true) => self
                .learning(&self.variant.learnt, &self.auto.second_opinion(&self.battles, &self.catalogue.spec.place)),
        })
    }

    pub(super) fn players_with(&self, learn: impl FnOnce() -> Result<Arc<Learnt>>) -> Result<&Players> {
        let seat = || {
            let learnt = learn()?;
            let both = |battle: &Battle| Ok([self.auto.player(learnt.clone(), battle)?.brisk(), Auto::novice(battle)?]);
            Ok(Players { by_battle: Errors::all(self.battles.iter().map(both))?, learnt })
        };
        self.players.get_or_init(seat).as_ref().map_err(Error::clone)
    }

    /// The share of wins that each team has in an even game.
    pub(super) fn even_share(&self) -> f64 {
        let battle = &self.battles[0];
        1.0 / (1 + (0..battle.players()).map(|player| battle.team_of_player(player)).max().unwrap_or(0)) as f64
    }

    /// A hash of all that a step depends on.
    pub(super) fn key_of(&self, step: &str) -> u128 {
        self.key_with(&self.auto, &format!("{step} {} {:?}", self.first_seed, self.variant))
    }

    /// What another metric or an earlier run has found.
    pub(super) fn recall<T: DeserializeOwned>(&self, key: u128) -> Option<T> {
        let known = self.notebook.steps().get(&key).and_then(|bytes| postcard::from_bytes(bytes).ok());
        known.or_else(|| self.subject.grid.cache.as_ref()?.get(key))
    }

    /// It took so many games.
    pub(super) fn keep(&self, key: u128, result: &impl Serialize, games: u64) {
        self.notebook.steps().extend(postcard::to_stdvec(result).map(|bytes| (key, bytes)));
        if let Some(cache) = &self.subject.grid.cache {
            let mut batch = Batch::default();
            batch.add(Some(key), &(0..1), result);
            cache.store(&batch, games);
        }
    }
}
