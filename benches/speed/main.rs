//! Speed and memory, each against a baseline timed in the same run. `cargo bench -- WORD` runs those whose name has the word.
//!
//! It needs Linux, `g++`, GNU `time`, `lrs`, the reference material in `../shared`, and a `python3` with `open_spiel`, `LiteEFG`, `pyminion`, `icepool`, Playwright and Dask.
//! `LIGHTSPEED` names a checkout of gamerpuppy/sts_lightspeed at 7476a81, for `act1`.
//! `IRONCLAD_PEER` names the program that `benches/peers/ironclad.cpp` builds as C++20, for `ironclad`.
//! `EARLIER` may name one of an earlier release, built with `--release`.

mod audit;
mod fights;
#[path = "../../tests/suite/planted.rs"]
mod planted;
mod player;
#[path = "../../tests/suite/reference_rows.rs"]
mod reference_rows;
mod scale;
mod solvers;
mod sums;
mod text;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 5;

struct Bench {
    root: PathBuf,
    program: PathBuf,
    shared: PathBuf,
    scratch: tempfile::TempDir,
}

fn words(command: &[&dyn AsRef<std::ffi::OsStr>]) -> Command {
    let mut built = Command::new(command[0]);
    built.args(&command[1..]);
    built
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned()
}

/// The least wall time of each command. They take turns, so that a slow spell hits all alike.
fn race<const N: usize>(rounds: usize, mut commands: [Command; N]) -> [f64; N] {
    let mut best = [f64::MAX; N];
    for _ in 0..rounds {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let start = Instant::now();
            output(command);
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    best
}

/// Counts the processor time of the commands that end while it runs, so that a long job's figure does not hang on idle cores.
struct Stopwatch(f64);

impl Stopwatch {
    fn start() -> Stopwatch {
        Stopwatch(ticks_in_seconds("self", CHILDRENS_TICKS))
    }

    fn seconds(&self) -> f64 {
        Stopwatch::start().0 - self.0
    }
}

/// Where a process's user and system time stand in Linux's `/proc/PID/stat`, and those of its children.
const OWN_TICKS: usize = 13;
const CHILDRENS_TICKS: usize = 15;

fn ticks_in_seconds(process: &str, first: usize) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    stat.split(' ').skip(first).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

fn peak_megabytes(command: Command) -> f64 {
    let printed =
        output(Command::new("/usr/bin/time").args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()));
    printed.lines().last().and_then(|kilobytes| kilobytes.parse::<f64>().ok()).expect("GNU time prints the peak")
        / 1024.0
}

impl Bench {
    /// The same jobs for an earlier release, on its own copies of the games.
    fn earlier(&self) -> Option<Bench> {
        let root = PathBuf::from(std::env::var_os("EARLIER")?);
        let (program, scratch) = (root.join("target/release/ashlab"), tempfile::tempdir().unwrap());
        Some(Bench { root, program, shared: self.shared.clone(), scratch })
    }

    /// Prints how many times as fast a job is as in the earlier release, if one is named.
    fn against_earlier(&self, job: &str, aim: &str, command: impl Fn(&Bench) -> Command) {
        let Some(earlier) = self.earlier() else { return };
        let [now, then] = race(ROUNDS, [command(self), command(&earlier)]);
        println!("{job}, one core: {:.2}x as fast as the earlier release ({aim})", then / now);
    }

    fn baseline(&self, name: &str, size: u64) -> Command {
        let program = self.scratch.path().join(name);
        output(&mut words(&[&"g++", &"-O3", &self.shared.join(format!("baselines/{name}.cpp")), &"-o", &program]));
        words(&[&program, &size.to_string()])
    }

    fn experiment(&self, name: &str) -> PathBuf {
        self.root.join("experiments").join(name)
    }

    fn ashlab(&self, manifest: &Path, jobs: usize) -> Command {
        let mut command = self.cached(manifest, jobs);
        command.arg("--no-cache");
        command
    }

    fn cached(&self, manifest: &Path, jobs: usize) -> Command {
        words(&[
            &self.program,
            &"run",
            &manifest,
            &"--jobs",
            &jobs.to_string(),
            &"--out",
            &self.scratch.path().join("out"),
            // The scratch manifests name files of the repository and of `../shared`.
            &"--root",
            &"/",
        ])
    }

    fn manifest(&self, name: &str, body: &str) -> PathBuf {
        let path = self.scratch.path().join(format!("{name}.toml"));
        let spec = std::fs::read_to_string(self.experiment("book/ash.spec.toml")).unwrap();
        let format = spec.lines().find(|line| line.starts_with("format")).unwrap();
        let body = body.replace('@', &self.root.join("experiments").to_string_lossy());
        std::fs::write(&path, format!("{format}\n{body}")).unwrap();
        path
    }

    /// The book's 6 policies and 8 encounters.
    fn grid(&self, seeds: u64, more: &str) -> PathBuf {
        let files = "spec = '@/book/ash.spec.toml'\npolicies = '@/book/ash.policies.toml'\nencounters = '@/book/ash.encounters.toml'";
        self.manifest(
            &format!("grid-{seeds}-{}", more.len()),
            &format!("{files}\nseeds = {{ from = 401, count = {seeds} }}\nmetrics.won = 'wins'\n{more}"),
        )
    }
}

fn main() {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let (program, scratch) = (env!("CARGO_BIN_EXE_ashlab").into(), tempfile::tempdir().unwrap());
    let bench = Bench { shared: root.join("../shared"), root, program, scratch };
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let all = [
        ("book", Bench::book as fn(&Bench)),
        ("mapping", Bench::mapping),
        ("jaw_worm", Bench::jaw_worm),
        ("act1", Bench::act1),
        ("ironclad", Bench::ironclad),
        ("market", Bench::market),
        ("minions", Bench::minions),
        ("auto_fights", Bench::auto_fights),
        ("auto_speed", Bench::auto_speed),
        ("auto_ash", Bench::auto_ash),
        ("auto_run", Bench::auto_run),
        ("auto_ironclad", Bench::auto_ironclad),
        ("auto_voyage", Bench::auto_voyage),
        ("auto_dominion", Bench::auto_dominion),
        ("auto_drafts", Bench::auto_drafts),
        ("auto_refit", Bench::auto_refit),
        ("auto_duels", Bench::auto_duels),
        ("audit_faults", Bench::audit_faults),
        ("tune_pools", Bench::tune_pools),
        ("audit_cores", Bench::audit_cores),
        ("audit_growth", Bench::audit_growth),
        ("text", Bench::text),
        ("nash", Bench::nash),
        ("exact", Bench::exact),
        ("search", Bench::search),
        ("leduc", Bench::leduc),
        ("watch", Bench::watch),
        ("slider", Bench::slider),
        ("play", Bench::play),
        ("dice", Bench::dice),
        ("log", Bench::log),
        ("cache", Bench::cache),
        ("growth", Bench::growth),
        ("limits", Bench::limits),
        ("large", Bench::large),
        ("cluster", Bench::cluster),
        ("training", Bench::training),
    ];
    for (_, run) in
        all.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| name.contains(word.as_str())))
    {
        run(&bench);
    }
}
