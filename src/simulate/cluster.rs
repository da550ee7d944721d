//! Shards on a Dask cluster. A small Python driver submits them, and each carries all that a worker needs.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ENGINE;
use super::external::Process;
use super::learning::Learning;
use super::runner::{Job, Run};
use super::shard::{Played, SHARD_SEEDS};
use crate::source::{Error, Result};

/// A task is cut to take about this long, and less towards the end, so that all workers finish together.
const TASK_SECONDS: Range<f64> = 0.3..4.0;
const MAX_LINE_BYTES: usize = 1 << 30;
/// The driver gives up sooner than this by itself, and says why.
const PATIENCE: Duration = Duration::from_secs(150);

/// On Windows `python3` is often a stub that opens the store.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

#[derive(clap::Args)]
pub struct ClusterFlags {
    /// Play the fights on the Dask scheduler at this address
    #[arg(long, value_name = "ADDRESS")]
    cluster: Option<String>,
    /// The Python that has Dask [default: python3, or python on Windows]
    #[arg(long, value_name = "PROGRAM", requires = "cluster")]
    python: Option<String>,
    /// This program, as the workers find it [default: ashlab]
    #[arg(long, value_name = "PROGRAM", requires = "cluster")]
    worker_binary: Option<String>,
    /// The certificate authority, for a tls:// address
    #[arg(long, value_name = "FILE", requires = "cluster")]
    tls_ca_file: Option<String>,
    /// This machine's certificate
    #[arg(long, value_name = "FILE", requires = "cluster")]
    tls_cert: Option<String>,
    /// Its key
    #[arg(long, value_name = "FILE", requires = "cluster")]
    tls_key: Option<String>,
}

#[derive(Deserialize, Serialize)]
pub struct Task {
    /// It comes first, so that any version can read it.
    pub engine: String,
    pub recipe: Vec<u8>,
    pub work: Work,
}

#[derive(Deserialize, Serialize)]
pub enum Work {
    Fights {
        cells: Vec<usize>,
        offsets: Range<u64>,
        learnings: Vec<Learning>,
    },
    /// As `audit` packs it.
    Audit(Vec<u8>),
    /// A packed `Homework`.
    Learning(Vec<u8>),
}

/// What was played and the seconds that it took, or the error that the games met and whether the input was at fault.
pub type Answer = Result<(Vec<u8>, f64), (String, bool)>;

pub fn pack(message: &impl Serialize) -> String {
    BASE64_STANDARD.encode(postcard::to_stdvec(message).unwrap_or_default())
}

pub fn unpack<T: DeserializeOwned>(text: &str) -> Option<T> {
    postcard::from_bytes(&BASE64_STANDARD.decode(text.trim()).ok()?).ok()
}

pub struct Cluster {
    command: Vec<String>,
    /// It starts with the first shard that is not cached.
    driver: Mutex<Option<Driver>>,
    /// For `map`, which a shard's learning needs while other shards are out.
    side_driver: Mutex<Option<Driver>>,
}

struct Driver {
    process: Process,
    threads: usize,
    submitted: u64,
    /// The numbers of the tasks that have not come back.
    out: HashSet<u64>,
}

impl ClusterFlags {
    pub fn cluster(&self) -> Option<Cluster> {
        let or = |given: &Option<String>, default: &str| given.clone().unwrap_or_else(|| default.into());
        // Python would otherwise import from the project's folder first.
        let source = format!("import sys; sys.path[:] = filter(None, sys.path)\n{}", include_str!("cluster.py"));
        let program = [or(&self.python, PYTHON), "-c".into(), source];
        let settings = [self.cluster.clone()?, or(&self.worker_binary, "ashlab"), format!("ashlab {ENGINE}")];
        let tls = [&self.tls_ca_file, &self.tls_cert, &self.tls_key].map(|file| or(file, ""));
        Some(Cluster {
            command: [program, settings, tls].concat(),
            driver: Mutex::default(),
            side_driver: Mutex::default(),
        })
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::failure(
        format!("the cluster failed: {cause}"),
        "finished shards are in the cache, so the same command goes on from them",
    )
}

/// A task's number, its result, and the seconds that it took.
type Done<T> = (u64, T, f64);

impl Driver {
    /// Each thread has one task at work, and one waiting.
    fn has_room(&self) -> bool {
        self.out.len() < 2 * self.threads
    }

    /// Gives the task's number.
    fn submit(&mut self, recipe: &[u8], work: Work) -> u64 {
        self.submitted += 1;
        self.out.insert(self.submitted);
        let task = Task { engine: ENGINE.into(), recipe: recipe.into(), work };
        self.process.send(format!("{} {}", self.submitted, pack(&task)).into());
        self.submitted
    }

    /// Waits for one line, which may end a task. A driver that fails is gone.
    fn receive<T: DeserializeOwned>(mut self) -> Result<(Driver, Option<Done<T>>)> {
        let line = match self.process.receive(PATIENCE) {
            Ok(line) => String::from_utf8_lossy(&line).into_owned(),
            Err(fault) => return Err(failure(format!("its Python driver {fault}")).context(self.process.last_words())),
        };
        match line.trim_end().split_once(' ').unwrap_or_default() {
            ("threads", count) => self.threads = count.parse().unwrap_or(1),
            ("failed", cause) => return Err(failure(serde_json::from_str(cause).unwrap_or_else(|_| cause.to_owned()))),
            // A task that ran twice is no longer out the second time.
            ("done", rest)
                if let Some((name, answer)) = rest.split_once(' ')
                    && let Some(number) = name.parse().ok().and_then(|number| self.out.take(&number)) =>
            {
                let unreadable = || failure("a worker's answer cannot be read");
                let answer: Answer = unpack(answer).ok_or_else(unreadable)?;
                let (bytes, seconds) = answer.map_err(|(text, is_bad_input)| match is_bad_input {
                    true => Error::new("a worker met bad input", "the same run without `--cluster` shows it too")
                        .context(text),
                    false => failure(text),
                })?;
                return Ok((self, Some((number, postcard::from_bytes(&bytes).map_err(|_| unreadable())?, seconds))));
            }
            _ => {}
        }
        Ok((self, None))
    }
}

impl Cluster {
    fn start(&self) -> Result<Driver> {
        let process = Process::start(&self.command, Path::new(""), MAX_LINE_BYTES);
        let hint = "it needs a Python with Dask: `pip install \"dask[distributed]\"`, and `--python`";
        let process =
            process.map_err(|error| Error::failure(format!("cannot start `{}`: {error}", self.command[0]), hint))?;
        Ok(Driver { process, threads: 0, submitted: 0, out: HashSet::new() })
    }

    /// Those of all its workers, when it last heard. It waits for the first.
    pub fn threads(&self) -> Result<usize> {
        let mut slot = self.side_driver.lock().unwrap_or_else(PoisonError::into_inner);
        let mut driver = slot.take().map_or_else(|| self.start(), Ok)?;
        while driver.threads == 0 {
            driver = driver.receive::<()>()?.0;
        }
        Ok(slot.insert(driver).threads)
    }

    /// Has the workers do some tasks. Each result is delivered with its task's place among them.
    pub fn map<T: DeserializeOwned>(
        &self,
        recipe: &[u8],
        tasks: impl Iterator<Item = Work>,
        mut deliver: impl FnMut(usize, T) -> Result<()>,
    ) -> Result<()> {
        let mut slot = self.side_driver.lock().unwrap_or_else(PoisonError::into_inner);
        let mut driver = slot.take().map_or_else(|| self.start(), Ok)?;
        let (mut tasks, first) = (tasks.peekable(), driver.submitted + 1);
        while tasks.peek().is_some() || !driver.out.is_empty() {
            if let Some(work) = tasks.next_if(|_| driver.has_room()) {
                driver.submit(recipe, work);
                continue;
            }
            let done;
            (driver, done) = driver.receive()?;
            done.into_iter().try_for_each(|(number, result, _)| deliver((number - first) as usize, result))?;
        }
        *slot = Some(driver);
        Ok(())
    }

    pub(super) fn play(
        &self,
        run: &Run,
        recipe: &[u8],
        mut blocks_left: usize,
        blocks: &mut dyn Iterator<Item = Result<Vec<Job>>>,
    ) -> Result<()> {
        let mut slot = self.driver.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut waiting, mut out): (VecDeque<(Arc<Job>, u64)>, _) = (VecDeque::new(), HashMap::new());
        let mut fights_a_second = 0.0;
        loop {
            while waiting.is_empty()
                && let Some(jobs) = blocks.next()
            {
                blocks_left -= 1;
                waiting.extend(
                    jobs?.into_iter().map(|job| (job.offsets.start, Arc::new(job))).map(|(from, job)| (job, from)),
                );
            }
            if waiting.is_empty() && out.is_empty() {
                return Ok(());
            }
            let mut driver = slot.take().map_or_else(|| self.start(), Ok)?;
            match waiting.front_mut() {
                Some((job, from)) if driver.has_room() => {
                    let seeds_a_second = fights_a_second / job.cells.len() as f64;
                    let seeds_left = (job.offsets.end - *from) as f64
                        + blocks_left as f64 * (job.offsets.end - job.offsets.start) as f64;
                    let fair_share = seeds_left / (3 * driver.threads) as f64;
                    let seeds =
                        fair_share.clamp(TASK_SECONDS.start * seeds_a_second, TASK_SECONDS.end * seeds_a_second) as u64;
                    let offsets = *from..job.offsets.end.min(*from + seeds.max(1).next_multiple_of(SHARD_SEEDS));
                    let cells = job.cells.iter().map(|position| run.shape.index(position)).collect();
                    let work = Work::Fights { cells, offsets: offsets.clone(), learnings: run.learnings(job)? };
                    *from = offsets.end;
                    out.insert(driver.submit(recipe, work), (job.clone(), offsets));
                    waiting.pop_front_if(|(job, from)| *from == job.offsets.end);
                }
                _ => {
                    let done;
                    (driver, done) = driver.receive::<Played>()?;
                    if let Some((number, played, seconds)) = done
                        && let Some((job, offsets)) = out.remove(&number)
                    {
                        fights_a_second = played.games() as f64 / seconds.max(1e-3);
                        (run.progress)(played.games())?;
                        run.deliver(&job, &offsets, played)?;
                    }
                }
            }
            *slot = Some(driver);
        }
    }
}
