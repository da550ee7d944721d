//! Runs an experiment again whenever a file that it reads is saved or a slider moves, for a live page.

mod numbers;
mod page;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use super::Patch;
use super::server::{self, Board};
use crate::experiment::{Experiment, Lab, Loaded, Overrides};
use crate::render::{Lang, Results};
use crate::simulate::{Edit, Grid};
use crate::source::work::set_cancelled;
use crate::source::{Error, Errors, Origin, Result};
use page::{Numbers, Phase, State, Wish};

const POLL: Duration = Duration::from_millis(20);
/// An error waits this long, in case its file is only half written.
const GRACE: Duration = Duration::from_millis(600);
/// A run that takes longer gives rough answers first, each from so many times the seeds of the last.
const QUICK: Duration = Duration::from_millis(700);
const FIRST_SEEDS: u64 = 16;
const GROWTH: u64 = 8;

/// Hears how far a run has come.
pub type Listener = Arc<dyn Fn(&str) + Send + Sync>;
pub type Runner<'a> = &'a dyn Fn(&Experiment, Listener) -> Result<Arc<Results>>;

pub struct Watch<'a> {
    /// With the token that lets a page change numbers.
    pub address: String,
    lab: &'a Lab,
    manifest: &'a Path,
    board: Board<State>,
    wishes: Option<Receiver<Wish>>,
    tried: Numbers,
    /// The last whole run of the files as they are saved, and its game.
    saved: Option<(Loaded, Arc<Grid>)>,
    is_saved_stale: bool,
    was_quick: bool,
}

/// The next wish, or none if a file is saved or the time is up.
fn wait(origin: &Origin, wishes: &Receiver<Wish>, mut is_over: impl FnMut() -> bool) -> Option<Wish> {
    while !origin.has_changed() && !is_over() {
        if let Ok(wish) = wishes.recv_timeout(POLL) {
            return Some(wish);
        }
    }
    None
}

fn words(lang: Lang) -> indexmap::IndexMap<&'static str, &'static str> {
    lang.all().filter_map(|(key, word)| Some((key.strip_prefix("live_")?, word))).collect()
}

impl<'a> Watch<'a> {
    pub fn serve(lab: &'a Lab, manifest: &'a Path, port: Option<u16>) -> Result<Watch<'a>> {
        let board = Board::<State>::default();
        let (address, wishes) = server::serve(manifest, port, &board)?;
        board.change(|state| state.words = words(Lang::En));
        let (tried, wishes) = (Numbers::new(), Some(wishes));
        Ok(Watch { address, lab, manifest, board, wishes, tried, saved: None, is_saved_stale: true, was_quick: false })
    }

    fn sets(&self) -> Vec<String> {
        self.tried.iter().map(|(path, number)| format!("{path}={number}")).collect()
    }

    fn patch(&self) -> Result<Patch> {
        let edits = Errors::all(self.sets().iter().map(|flag| Edit::from_flag(flag)))?;
        self.saved.as_ref().map_or(Ok(Patch::default()), |(loaded, _)| Patch::of(loaded, &edits))
    }

    fn show(&self, experiment: &Experiment, results: &Arc<Results>, phase: Phase) -> Result<()> {
        let report = String::from_utf8_lossy(&experiment.page(results)?).into();
        // A `--set` hides an edit from the one, and a slider's from the other.
        let specs = |loaded: &Loaded| [loaded.spec.clone(), loaded.starting_points.as_written.clone()];
        let pairs = self.saved.iter().flat_map(|(saved, _)| specs(saved).into_iter().zip(specs(&experiment.loaded)));
        let mut changes = pairs.filter_map(|(old, new)| Some(numbers::changes(&old?, &new?)));
        let changes = changes.find(|changes| !changes.is_empty()).unwrap_or_default();
        let mut why_still = Vec::from_iter(changes.iter().map(|(path, _)| experiment.why_idle(path)));
        why_still.extend(changes.is_empty().then(|| experiment.lang.word("live_same").into()));
        let edits = Vec::from_iter(changes.into_iter().map(|(_, words)| words));
        self.board.change(|state| {
            (state.report, state.edition, state.phase, state.words) =
                (report, state.edition + 1, phase, words(experiment.lang));
            (state.why_still, state.edits, state.is_simulated) =
                (why_still, edits, results.fights > 0 || results.is_review);
            state.is_saved = phase == Phase::Current && experiment.grid.teacher.is_none();
        });
        Ok(())
    }

    fn listener(&self) -> Listener {
        let board = self.board.clone();
        Arc::new(move |progress| board.change(|state| state.progress = progress.into()))
    }

    /// A few seeds may well divide by zero, so an error here is left for the whole run to find.
    fn show_rough_answers(&self, experiment: &Experiment, runner: Runner) -> Option<()> {
        let all = experiment.grid.seeds(&crate::array::ORIGIN).ok()?.count;
        let mut must_learn = experiment.has_auto() && experiment.grid.teacher.is_none();
        let mut seeds = FIRST_SEEDS.min(all);
        while must_learn || seeds * GROWTH / 2 <= all {
            let (start, rough) = (Instant::now(), experiment.rough(self.lab, seeds, !must_learn).ok()?);
            let results = runner(&rough, self.listener());
            if !must_learn && start.elapsed().as_secs_f64() * ((all / seeds) as f64) < QUICK.as_secs_f64() {
                break;
            }
            results.and_then(|results| self.show(&rough, &results, Phase::Rough)).ok()?;
            (seeds, must_learn) = (seeds * GROWTH, false);
        }
        Some(())
    }

    fn run(&mut self, overrides: &Overrides, runner: Runner) -> Result<()> {
        let teacher = self
            .saved
            .as_ref()
            .filter(|_| !self.is_saved_stale && !self.tried.is_empty())
            .map(|(_, grid)| grid.clone());
        let mut overrides = overrides.and_sets(&if teacher.is_some() { self.sets() } else { Vec::new() })?;
        overrides.teacher = teacher;
        let experiment = Experiment::load_alone(self.lab, self.manifest, &overrides)?;
        if !self.was_quick || experiment.has_auto() && overrides.teacher.is_none() {
            self.show_rough_answers(&experiment, runner);
        }
        let start = Instant::now();
        self.was_quick = false;
        let results = runner(&experiment, self.listener())?;
        self.was_quick = start.elapsed() < QUICK;
        // A save would have `auto` learn the game again, and so may give other figures.
        let is_as_learnt = overrides.teacher.is_some() && (experiment.has_auto() || results.is_review);
        self.show(&experiment, &results, if is_as_learnt { Phase::AsLearnt } else { Phase::Current })?;
        if overrides.teacher.is_none() {
            let numbers = experiment.loaded.spec.iter().flat_map(numbers::numbers_in).collect();
            self.board.change(|state| (state.numbers, state.may_try) = (numbers, true));
            (self.saved, self.is_saved_stale) = (Some((experiment.loaded, experiment.grid.into())), false);
        }
        Ok(())
    }

    /// Cancels the run as soon as a file that it has read is saved again, or the page asks for something.
    fn run_until_stale(&mut self, overrides: &Overrides, runner: Runner) -> (Result<()>, Option<Wish>) {
        let ((running, ended), wishes, origin) = (channel::<()>(), self.wishes.take(), &overrides.origin);
        let (ran, (wish, wishes)) = std::thread::scope(|scope| {
            let lookout = scope.spawn(move || {
                let mut wish = None;
                while ended.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                    wish = wish.or_else(|| wishes.as_ref()?.try_recv().ok());
                    set_cancelled(wish.is_some() || origin.has_changed());
                }
                (wish, wishes)
            });
            let ran = self.run(overrides, runner);
            drop(running);
            (ran, lookout.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        set_cancelled(false);
        self.wishes = wishes;
        (ran, wish)
    }

    fn grant(&mut self, wish: Wish) -> Result<()> {
        match wish {
            Wish::Try(numbers) => {
                let known = self
                    .saved
                    .iter()
                    .filter(|_| !self.is_saved_stale)
                    .flat_map(|(loaded, _)| &loaded.spec)
                    .flat_map(numbers::numbers_in)
                    .collect::<Numbers>();
                self.tried = numbers.into_iter().filter(|(path, _)| known.contains_key(path)).collect();
                Ok(())
            }
            Wish::Write(numbers) if numbers == self.tried => self.patch()?.write(self.lab, self.manifest),
            Wish::Write(_) => {
                Err(Error::new("the sliders moved before this was written", "look at the change, and write it again"))
            }
        }
    }

    /// `tell` hears how each run went.
    pub fn follow(mut self, overrides: &Overrides, runner: Runner, tell: impl Fn(Result<Duration>)) -> ! {
        let mut refusal = String::new();
        loop {
            // An external game starts afresh too, since its code may be what was edited.
            let mut overrides = overrides.reading_from(Origin::default());
            overrides.programs = overrides.programs.map(|_| Arc::default());
            let diff = self.patch().map_or_else(|error| error.to_string(), |patch| patch.diff());
            self.board.change(|state| {
                (state.phase, state.progress, state.error) =
                    (Phase::Running, String::new(), std::mem::take(&mut refusal));
                (state.tried, state.diff, state.may_try) = (self.tried.clone(), diff, !self.is_saved_stale);
            });
            let (start, origin) = (Instant::now(), overrides.origin.clone());
            let (ran, mut wish) = self.run_until_stale(&overrides, runner);
            let (ended, Some(wishes)) = (Instant::now(), self.wishes.take()) else { continue };
            match ran {
                Ok(()) => tell(Ok(start.elapsed())),
                Err(error) => {
                    wish = wish.or_else(|| wait(&origin, &wishes, || ended.elapsed() > GRACE));
                    if wish.is_none() && !origin.has_changed() {
                        self.board.change(|state| (state.phase, state.error) = (Phase::Error, error.to_string()));
                        tell(Err(error));
                    }
                }
            }
            for wish in wish.or_else(|| wait(&origin, &wishes, || false)).into_iter().chain(wishes.try_iter()) {
                refusal = self.grant(wish).err().map(|error| error.to_string()).unwrap_or_default();
            }
            if origin.has_changed() {
                // A slider tries a change to a game that has been run as it is saved.
                (self.tried, self.is_saved_stale) = (Numbers::new(), true);
            }
            self.wishes = Some(wishes);
        }
    }
}
