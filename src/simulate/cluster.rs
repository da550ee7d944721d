//! Shards on a Dask cluster. A small Python driver submits them, and each carries all that a worker needs.

use std::collections::{HashMap, VecDeque};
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
    pub cells: Vec<usize>,
    pub offsets: Range<u64>,
    pub learnings: Vec<Learning>,
}

/// The sums and the seconds that they took, or the error that the fights met and whether the input was at fault.
pub type Answer = Result<(Played, f64), (String, bool)>;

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
}

struct Driver {
    process: Process,
    threads: usize,
    submitted: u64,
}

impl ClusterFlags {
    pub fn cluster(&self) -> Option<Cluster> {
        let or = |given: &Option<String>, default: &str| given.clone().unwrap_or_else(|| default.into());
        // Python would otherwise import from the project's folder first.
        let source = format!("import sys; sys.path[:] = filter(None, sys.path)\n{}", include_str!("cluster.py"));
        let program = [or(&self.python, PYTHON), "-c".into(), source];
        let settings = [self.cluster.clone()?, or(&self.worker_binary, "ashlab"), format!("ashlab {ENGINE}")];
        let tls = [&self.tls_ca_file, &self.tls_cert, &self.tls_key].map(|file| or(file, ""));
        Some(Cluster { command: [program, settings, tls].concat(), driver: Mutex::default() })
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::failure(
        format!("the cluster failed: {cause}"),
        "finished shards are in the cache, so the same command goes on from them",
    )
}

impl Cluster {
    fn start(&self) -> Result<Driver> {
        let process = Process::start(&self.command, Path::new(""), MAX_LINE_BYTES);
        let hint = "it needs a Python with Dask: `pip install \"dask[distributed]\"`, and `--python`";
        let process =
            process.map_err(|error| Error::failure(format!("cannot start `{}`: {error}", self.command[0]), hint))?;
        Ok(Driver { process, threads: 0, submitted: 0 })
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
                Some((job, from)) if out.len() < 2 * driver.threads => {
                    let seeds_a_second = fights_a_second / job.cells.len() as f64;
                    let seeds_left = (job.offsets.end - *from) as f64
                        + blocks_left as f64 * (job.offsets.end - job.offsets.start) as f64;
                    let fair_share = seeds_left / (3 * driver.threads) as f64;
                    let seeds =
                        fair_share.clamp(TASK_SECONDS.start * seeds_a_second, TASK_SECONDS.end * seeds_a_second) as u64;
                    let offsets = *from..job.offsets.end.min(*from + seeds.max(1).next_multiple_of(SHARD_SEEDS));
                    let cells = job.cells.iter().map(|position| run.shape.index(position)).collect();
                    driver.submitted += 1;
                    let learnings = run.learnings(job)?;
                    let task = Task {
                        engine: ENGINE.into(),
                        recipe: recipe.into(),
                        cells,
                        offsets: offsets.clone(),
                        learnings,
                    };
                    driver.process.send(format!("{} {}", driver.submitted, pack(&task)).into());
                    *from = offsets.end;
                    out.insert(driver.submitted.to_string(), (job.clone(), offsets));
                    waiting.pop_front_if(|(job, from)| *from == job.offsets.end);
                }
                _ => {
                    let line = match driver.process.receive(PATIENCE) {
                        Ok(line) => String::from_utf8_lossy(&line).into_owned(),
                        Err(fault) => {
                            return Err(
                                failure(format!("its Python driver {fault}")).context(driver.process.last_words())
                            );
                        }
                    };
                    match line.trim_end().split_once(' ').unwrap_or_default() {
                        ("threads", count) => driver.threads = count.parse().unwrap_or(1),
                        ("failed", cause) => {
                            return Err(failure(serde_json::from_str(cause).unwrap_or_else(|_| cause.to_owned())));
                        }
                        // A task that ran twice is no longer out the second time.
                        ("done", rest)
                            if let Some((name, answer)) = rest.split_once(' ')
                                && let Some((job, offsets)) = out.remove(name) =>
                        {
                            let answer: Answer =
                                unpack(answer).ok_or_else(|| failure("a worker's answer cannot be read"))?;
                            let (played, seconds) = answer.map_err(|(text, is_bad_input)| match is_bad_input {
                                true => Error::new(
                                    "a worker met bad input",
                                    "the same run without `--cluster` shows it too",
                                )
                                .context(text),
                                false => failure(text),
                            })?;
                            fights_a_second = played.games() as f64 / seconds.max(1e-3);
                            (run.progress)(played.games())?;
                            run.deliver(&job, &offsets, played)?;
                        }
                        _ => {}
                    }
                }
            }
            *slot = Some(driver);
        }
    }
}
