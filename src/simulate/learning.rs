//! Which games `auto` learns for a cell, and where what it has learnt is kept.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::Grid;
use super::cache::{Batch, Cache};
use super::fingerprint::{ENGINE, add_node, add_text};
use crate::array::Position;
use crate::expr::Dims;
use crate::game::Key;
use crate::game::battle::{Battle, Cast, Options};
use crate::policy::{AutoSpec, Learnt, Notebook, Student, Syllabus};
use crate::source::{Error, Errors, Node, Result};

/// Past this many, all are forgotten. They come back the same, from the cache or by learning.
const MAX_REMEMBERED: usize = 64;
/// In learning a duel, each deck meets this many, itself included.
const MAX_OPPONENTS: usize = 8;

/// An unfinished learning is saved this often, unless that would take more than one part in so many of its time.
const DRAFT_PERIOD: Duration = Duration::from_millis(500);
const TIME_PER_DRAFT: u32 = 50;

/// What has been learnt, with a hash of all that it depends on.
pub type Learning = (u128, Arc<Learnt>);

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
        self.cache?.get(self.key)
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
    /// The knobs for each of whose values it learns afresh.
    pub fn relearnt_dims(&self, auto: &AutoSpec) -> Dims {
        if auto.relearns() { self.game_dims() } else { Dims::NONE }
    }

    /// A hash of the game that `auto` learns for a cell.
    pub fn learnt_game(&self, dims: Dims, position: &Position, encounter: Option<&str>) -> Result<Key> {
        if let Some(teacher) = &self.teacher {
            return teacher.learnt_game(dims, position, encounter);
        }
        let mut key = Key::default();
        add_text(ENGINE, &mut key);
        add_node(&self.spec(dims, position, encounter)?.0, &mut key);
        key.add(self.manifest.get("duel").is_some().into());
        let encounters = self.section("encounters", dims, position)?;
        if let Some(node) = encounter.and_then(|id| encounters.as_ref()?.get(id)) {
            add_node(node, &mut key);
        }
        Ok(key)
    }

    /// `battle` is the cell's own game. There is none where `auto` has nothing to learn.
    pub fn learning(
        &self,
        auto: &AutoSpec,
        battle: &Battle,
        position: &Position,
        encounter: Option<&str>,
    ) -> Result<Option<Learning>> {
        if !auto.learns(battle) {
            return Ok(None);
        }
        let dims = self.relearnt_dims(auto);
        let mut key = self.learnt_game(dims, position, encounter)?;
        auto.learning_key().into_iter().for_each(|word| key.add(word));
        let learn = |notebook: &mut dyn Notebook| {
            let (spec, encounter) = self.teacher.as_deref().unwrap_or(self).spec(dims, position, encounter)?;
            let casts = if self.manifest.get("duel").is_some() {
                duels_to_learn(&spec)
            } else {
                vec![Cast::Encounter(&encounter)]
            };
            let battles = Errors::all(casts.into_iter().map(|cast| Battle::compile(&spec, cast, Options::default())))?;
            auto.learn(Syllabus::of(&battles), notebook)
        };
        self.recall_or_learn(key.finish(), learn).map(Some)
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
            let mut draft = Draft { cache: self.cache.as_deref(), key: !key, due: Instant::now() + DRAFT_PERIOD };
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
