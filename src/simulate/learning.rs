//! Which games `auto` learns for a cell, and where what it has learnt is kept.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::Grid;
use super::cache::{Batch, Cache};
use super::fingerprint::{ENGINE, add_node, add_text};
use super::homework::Topic;
use crate::array::Position;
use crate::expr::Dims;
use crate::game::Key;
use crate::game::battle::spec::EncounterSpec;
use crate::game::battle::{Battle, Cast, Options};
use crate::policy::{AutoSpec, Learnt, Notebook, Student, Syllabus};
use crate::source::{Data, Error, Errors, Node, Result};

/// Past this many, all are forgotten. They come back the same, from the cache or by learning.
const MAX_REMEMBERED: usize = 64;
/// In learning a duel, each deck meets this many, itself included.
const MAX_OPPONENTS: usize = 8;

const PIECES: [&str; 3] = ["cards", "statuses", "enemies"];
const MAX_TWEAKS: usize = 6;

/// An unfinished learning is saved this often, unless that would take more than one part in so many of its time.
const DRAFT_PERIOD: Duration = Duration::from_millis(500);
const TIME_PER_DRAFT: u32 = 50;

/// What has been learnt, with a hash of all that it depends on.
pub type Learning = (u128, Arc<Learnt>);

type Game = (Node, EncounterSpec);

/// Specs whose learning `auto` may go on from, with a short refit. Each is an input, so the result does not depend on the cache.
#[derive(Clone, Default)]
pub struct StartingPoints {
    /// The manifest's `learn_from`.
    pub named: Option<Node>,
    /// Before `--set` and the knobs.
    pub as_written: Option<Node>,
}

/// There is none unless that is all in which they differ.
fn changed_numbers(new: &Node, old: &Node) -> Option<usize> {
    match (&new.data, &old.data) {
        _ if new == old => Some(0),
        (Data::Int(_) | Data::Decimal(_), Data::Int(_) | Data::Decimal(_)) => Some(1),
        (Data::List(new), Data::List(old)) if new.len() == old.len() => {
            new.iter().zip(old.iter()).map(|(new, old)| changed_numbers(new, old)).sum()
        }
        (Data::Table(_), Data::Table(_)) if new.keys().eq(old.keys()) => {
            new.entries().zip(old.entries()).map(|((_, new), (_, old))| changed_numbers(new, old)).sum()
        }
        _ => None,
    }
}

/// Whether a long game differs from another only in a few numbers of its pieces. A single fight is soon learnt afresh.
fn is_a_tweak_of(new: &Node, old: &Node) -> bool {
    let is_long = new.get("acts").is_some() || new.at(["rules", "seats"]).is_some() || new.get("decks").is_some();
    let has_the_same_rules = new.entries().all(|(key, own)| PIECES.contains(&key) || old.get(key) == Some(own));
    is_long && has_the_same_rules && changed_numbers(new, old).is_some_and(|count| count <= MAX_TWEAKS)
}

type Slot = Arc<OnceLock<Result<Arc<Learnt>>>>;

/// It is the process's, so that `watch` and `tune` learn a game once.
fn remembered() -> MutexGuard<'static, BTreeMap<u128, Slot>> {
    static ALL: Mutex<BTreeMap<u128, Slot>> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For what another machine has learnt.
pub fn remember((key, learnt): Learning) {
    remembered().insert(key, Arc::new(Ok(learnt).into()));
}

/// A thread of the usual pool that waited there for a learning could take up a block that needs the same one, and wait for ever.
fn on_other_threads(learn: impl FnOnce() -> Result<Learnt> + Send) -> Result<Learnt> {
    static POOL: LazyLock<Option<rayon::ThreadPool>> =
        LazyLock::new(|| rayon::ThreadPoolBuilder::new().num_threads(rayon::current_num_threads()).build().ok());
    let pool = POOL.as_ref().ok_or_else(|| Error::failure("cannot start a thread", "try fewer `--jobs`"))?;
    std::thread::scope(|scope| scope.spawn(|| pool.install(learn)).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// A learning as far as it has come, in the cache.
struct Draft<'a> {
    cache: Option<&'a Cache>,
    key: u128,
    due: Instant,
}

impl Notebook for Draft<'_> {
    fn read(&self) -> Option<Student> {
        self.cache?.draft(self.key)
    }

    fn write(&mut self, student: &Student) {
        let start = Instant::now();
        if let Some(cache) = self.cache.filter(|_| start >= self.due) {
            // If the cache cannot be written, the finished learning says so.
            _ = cache.keep_draft(self.key, student);
            self.due = Instant::now() + DRAFT_PERIOD.max(start.elapsed() * TIME_PER_DRAFT);
        }
    }
}

/// All of a spec's decks are learnt together, so that a deck plays the same whichever others a manifest picks.
pub fn duels_to_learn(spec: &Node) -> Vec<Cast<'_>> {
    let decks: Vec<&str> = spec.get("decks").into_iter().flat_map(Node::keys).collect();
    let (count, opponents) = (decks.len(), decks.len().min(MAX_OPPONENTS));
    let pairs =
        (0..count).flat_map(|first| (0..opponents).map(move |nth| [first, (first + nth * count / opponents) % count]));
    pairs.map(|pair| Cast::Duel(pair.map(|deck| decks[deck]))).collect()
}

impl Grid {
    /// The manifest's first policy of the kind `auto`, or else the usual one.
    pub fn first_auto(&self, position: &Position) -> Result<AutoSpec> {
        let set = self.manifest.get("policies").map(|_| self.policies(self.dims_touching(&["policies"]), position));
        Ok(set.transpose()?.and_then(|set| set.autos().next().map(|(_, auto)| auto.clone())).unwrap_or_default())
    }

    /// The knobs for each of whose values it learns afresh.
    pub fn relearnt_dims(&self, auto: &AutoSpec) -> Dims {
        if auto.relearns() { self.game_dims() } else { Dims::NONE }
    }

    /// The spec whose learning that of `spec` goes on from, if there is one.
    fn starting_point(&self, spec: &Node, position: &Position, encounter: Option<&str>) -> Result<Option<Game>> {
        let StartingPoints { named, as_written } = &self.starting_points;
        let Some(start) = named.as_ref().or(as_written.as_ref()) else { return Ok(None) };
        let start = self.edited(start.clone(), Dims::NONE, position, encounter)?;
        Ok((start.0 != *spec && (named.is_some() || is_a_tweak_of(spec, &start.0))).then_some(start))
    }

    /// The games that `auto` learns for a cell, one after the other, each with a hash of it and of those before.
    pub(super) fn games_to_learn(
        &self,
        dims: Dims,
        position: &Position,
        encounter: Option<&str>,
    ) -> Result<Vec<(Game, Key)>> {
        if let Some(teacher) = &self.teacher {
            return teacher.games_to_learn(dims, position, encounter);
        }
        let (own, mut key) = (self.spec(dims, position, encounter)?, Key::default());
        add_text(ENGINE, &mut key);
        key.add(self.manifest.get("duel").is_some().into());
        let (start, mut games) = (self.starting_point(&own.0, position, encounter)?, Vec::new());
        for (game, dims) in start.map(|start| (start, Dims::NONE)).into_iter().chain([(own, dims)]) {
            add_node(&game.0, &mut key);
            let encounters = self.section("encounters", dims, position)?;
            if let Some(node) = encounter.and_then(|id| encounters.as_ref()?.get(id)) {
                add_node(node, &mut key);
            }
            games.push((game, key));
        }
        Ok(games)
    }

    /// A hash of all that `auto` learns from for a cell.
    pub fn learnt_game(&self, dims: Dims, position: &Position, encounter: Option<&str>) -> Result<Key> {
        Ok(self.games_to_learn(dims, position, encounter)?.pop().map(|(_, key)| key).unwrap_or_default())
    }

    pub(super) fn battles_of(&self, (spec, encounter): &Game) -> Result<Vec<Battle>> {
        let is_duel = self.manifest.get("duel").is_some();
        let casts = if is_duel { duels_to_learn(spec) } else { vec![Cast::Encounter(encounter)] };
        let options = Options { thinkers: self.thinkers(), ..Options::default() };
        Errors::all(casts.into_iter().map(|cast| Battle::compile(spec, cast, options)))
    }

    /// There is none where `auto` has nothing to learn.
    pub fn learning(&self, auto: &AutoSpec, position: &Position, encounter: Option<&str>) -> Result<Option<Learning>> {
        let mut learning: Option<Learning> = None;
        if !auto.learns() {
            return Ok(learning);
        }
        let mut games = self.games_to_learn(self.relearnt_dims(auto), position, encounter)?;
        games.iter_mut().for_each(|(_, key)| auto.learning_key().into_iter().for_each(|word| key.add(word)));
        // A worker is sent the last learning alone.
        let at_hand = |key: u128| Some((key, remembered().get(&key)?.get()?.clone().ok()?));
        if let Some(known) = games.last().and_then(|(_, key)| at_hand(key.finish())) {
            return Ok(Some(known));
        }
        for (nth, (game, key)) in games.into_iter().enumerate() {
            let (earlier, encounter) = (learning.take().map(|(_, learnt)| learnt), encounter.map(String::from));
            let topic = Topic { position: position.to_vec(), encounter, relearns: auto.relearns(), nth };
            let learn = |notebook: &mut dyn Notebook| {
                let syllabus = Syllabus { battles: &self.battles_of(&game)?, vary: None, earlier: earlier.as_deref() };
                auto.learn(syllabus, notebook, &|round| self.hand_out(&topic, round))
            };
            learning = Some(self.recall_or_learn(key.finish(), learn)?);
        }
        Ok(learning)
    }

    pub fn recall_or_learn(
        &self,
        key: u128,
        learn: impl FnOnce(&mut dyn Notebook) -> Result<Learnt> + Send,
    ) -> Result<Learning> {
        let slot = {
            let mut all = remembered();
            if all.len() > MAX_REMEMBERED && !all.contains_key(&key) {
                all.clear();
            }
            all.entry(key).or_default().clone()
        };
        let learnt = slot.get_or_init(|| {
            if let Some(learnt) = self.cache.as_ref().and_then(|cache| cache.get(key)) {
                return Ok(learnt);
            }
            let mut draft = Draft { cache: self.cache.as_deref(), key, due: Instant::now() + DRAFT_PERIOD };
            let (learnt, mut batch) = (on_other_threads(|| learn(&mut draft))?, Batch::default());
            batch.add(Some(key), &(0..1), &learnt);
            if let Some(cache) = draft.cache {
                cache.store(&batch, 0);
                cache.drop_draft(draft.key);
            }
            Ok(Arc::new(learnt))
        });
        // A learning that was cancelled may be wanted again.
        Ok((key, learnt.clone().inspect_err(|_| _ = remembered().remove(&key))?))
    }
}
