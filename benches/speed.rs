//! Speed and memory, each against a baseline timed in the same run. `cargo bench -- WORD` runs those whose name has the word.
//!
//! It needs `g++`, GNU `time`, `lrs`, and the reference material in `../shared`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

const ROUNDS: usize = 7;

struct Bench {
    root: PathBuf,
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

fn peak_megabytes(command: Command) -> f64 {
    let printed =
        output(Command::new("/usr/bin/time").args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()));
    printed.lines().last().and_then(|kilobytes| kilobytes.parse::<f64>().ok()).expect("GNU time prints the peak")
        / 1024.0
}

impl Bench {
    fn baseline(&self, name: &str, size: u64) -> Command {
        let program = self.scratch.path().join(name);
        output(&mut words(&[&"g++", &"-O3", &self.shared.join(format!("baselines/{name}.cpp")), &"-o", &program]));
        words(&[&program, &size.to_string()])
    }

    fn ashlab(&self, manifest: &Path, jobs: usize) -> Command {
        words(&[
            &env!("CARGO_BIN_EXE_ashlab"),
            &"run",
            &manifest,
            &"--jobs",
            &jobs.to_string(),
            &"--out",
            &self.scratch.path().join("out"),
        ])
    }

    fn manifest(&self, name: &str, body: &str) -> PathBuf {
        let path = self.scratch.path().join(format!("{name}.toml"));
        std::fs::write(
            &path,
            format!("format = 1\n{}", body.replace('@', &self.root.join("experiments").to_string_lossy())),
        )
        .unwrap();
        path
    }

    fn book(&self) {
        let grid = |seeds: u64| {
            let files = "spec = '@/book/ash.spec.toml'\npolicies = '@/book/ash.policies.toml'\nencounters = '@/book/ash.encounters.toml'";
            self.manifest(
                &format!("grid-{seeds}"),
                &format!("{files}\nseeds = {{ from = 401, count = {seeds} }}\nmetrics.won = 'wins'"),
            )
        };
        let [baseline, one, two] = race(
            ROUNDS,
            [self.baseline("ash", 200_000), self.ashlab(&grid(200_000), 1), self.ashlab(&grid(200_000), 2)],
        );
        println!(
            "book grid, one core: {one:.2} s, ash.cpp {baseline:.2} s: {:.2}x the time (at most 4)",
            one / baseline
        );
        println!("book grid, two cores: {two:.2} s: {:.2}x faster than one (at least 1.8)", one / two);
        let [few, many] = [2_000, 1_000_000].map(|seeds| peak_megabytes(self.ashlab(&grid(seeds), 2)));
        println!("book grid, peak memory: {few:.0} MB at 2,000 seeds, {many:.0} MB at 1,000,000 (under 100)");
    }

    fn mapping(&self) {
        let manifest = self.root.join("experiments/book/8.2-mapping.toml");
        let [one, two] = race(ROUNDS, [self.ashlab(&manifest, 1), self.ashlab(&manifest, 2)]);
        let peak = peak_megabytes(self.ashlab(&manifest, 2));
        println!("section 8.2: {two:.2} s on two cores, {one:.2} s on one (under 0.5), {peak:.0} MB");
    }

    fn jaw_worm(&self) {
        let manifest = self.manifest(
            "jaw-worm",
            r#"spec = '@/spire/spire.spec.toml'
               encounters.jaw_worm.enemies = ["jaw_worm"]
               policies.order.rules = [{ prefer = ["card.id == 'defend'", "card.id == 'bash'"] }]
               seeds = { from = 1, count = 1000000 }
               metrics.won = "wins""#,
        );
        let [baseline, ours] = race(ROUNDS, [self.baseline("jaw_worm", 1_000_000), self.ashlab(&manifest, 1)]);
        println!(
            "Jaw Worm, one core: {ours:.2} s, jaw_worm.cpp {baseline:.2} s: {:.2}x the time (at most 8)",
            ours / baseline
        );
    }

    fn nash(&self) {
        let sheet = self.shared.join("solvers/m200.csv");
        let data = format!("data.m = {{ file = '{}', grid = ['row', 'column'] }}", sheet.display());
        let manifest = self.manifest(
            "m200",
            &format!("{data}\nmetrics.game = {{ kind = 'nash', of = 'm', rows = 'row', columns = 'column' }}"),
        );
        // The same game as a linear program: the most weight on the columns that holds every row to 1.
        let text = std::fs::read_to_string(&sheet).unwrap();
        let size = text.lines().count();
        let rows = text.lines().map(|row| format!("1 -{}\n", row.trim().replace(',', " -").replace("-0 ", "0 ")));
        let program = format!(
            "m200\nH-representation\nnonnegative\nbegin\n{size} {} rational\n{}end\nmaximize 0{}\nlponly\n",
            size + 1,
            rows.collect::<String>(),
            " 1".repeat(size)
        );
        let input = self.scratch.path().join("m200.ine");
        std::fs::write(&input, program).unwrap();
        let ([ours], start) = (race(ROUNDS, [self.ashlab(&manifest, 1)]), Instant::now());
        let (printed, lrs) = (output(&mut words(&[&"lrs", &input])), start.elapsed().as_secs_f64());
        let results = std::fs::read_to_string(self.scratch.path().join("out/m200/results.json")).unwrap();
        let results: serde_json::Value = serde_json::from_str(&results).unwrap();
        let (top, bottom) = results["metrics"]["game.value"]["exact"].as_str().unwrap().split_once('/').unwrap();
        assert!(printed.contains(&format!("{bottom}/{top}")), "the program's optimum is 1 over the game's value");
        let peak = peak_megabytes(self.ashlab(&manifest, 1));
        println!(
            "200 x 200 game, one core: {ours:.2} s, lrs {lrs:.1} s: {:.0}x faster (at least 30), {peak:.0} MB (under 200)",
            lrs / ours
        );
    }
}

fn main() {
    let root = PathBuf::from(env!("CARGO_MANIFEST_DIR"));
    let bench = Bench { shared: root.join("../shared"), root, scratch: tempfile::tempdir().unwrap() };
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let all = [
        ("book", Bench::book as fn(&Bench)),
        ("mapping", Bench::mapping),
        ("jaw_worm", Bench::jaw_worm),
        ("nash", Bench::nash),
    ];
    for (_, run) in
        all.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| name.contains(word.as_str())))
    {
        run(&bench);
    }
}
