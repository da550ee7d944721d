//! The solvers against their peers.

use std::time::Instant;

use super::{Bench, ROUNDS, Stopwatch, output, peak_megabytes, race, words};

impl Bench {
    /// The best of a few tries.
    pub fn peer(&self, task: &str) -> f64 {
        let once = |_| {
            let printed =
                output(words(&[&"python3", &self.root.join("benches/speed/time_peer.py")]).args(task.split(' ')));
            printed
                .lines()
                .find_map(|line| line.strip_prefix("seconds ")?.parse::<f64>().ok())
                .expect("the peer prints its time")
        };
        (0..2).map(once).fold(f64::MAX, f64::min)
    }

    pub fn nash(&self) {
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

    pub fn exact(&self) {
        let manifest = self.manifest(
            "exact",
            "spec = '@/book/ash.spec.toml'\nencounters = '@/book/ash.encounters.toml'\nmetrics.best.kind = 'best_play'",
        );
        println!(
            "the Ash Deck's eight exact chances, one core: {:.2} s (under 1)",
            race(ROUNDS, [self.ashlab(&manifest, 1)])[0]
        );
    }

    /// Both search each position of the same game.
    pub fn search(&self) {
        const SIMULATIONS: u64 = 20_000;
        let body = format!(
            "spec = '@/boards/connect-four.spec.toml'\nseeds.count = 1\npolicies.search = {{ kind = 'mcts', simulations = {SIMULATIONS} }}"
        );
        let manifest = self.manifest("search", &body);
        let replay = |seed: &str| {
            words(&[
                &env!("CARGO_BIN_EXE_ashlab"),
                &"replay",
                &manifest,
                &"--json",
                &"--jobs",
                &"1",
                &"--seed",
                &seed,
                &"--root",
                &"/",
            ])
        };
        let game: serde_json::Value = serde_json::from_str(&output(&mut replay("1"))).unwrap();
        let events = game["events"].as_array().unwrap().iter();
        let searches =
            events.filter(|event| event["legal"].as_array().is_some_and(|legal| legal.len() > 1)).count() as f64;
        let [seconds] = race(ROUNDS, [replay("1")]);
        let moves: Vec<&str> =
            game["events"].as_array().unwrap().iter().filter_map(|event| event["id"].as_str()).collect();
        let theirs = self.peer(&format!("connect_four {SIMULATIONS} {}", moves.join(" ")));
        let [ours, theirs_rate] = [seconds, theirs].map(|seconds| searches * SIMULATIONS as f64 / seconds);
        println!(
            "Connect Four, one core: {ours:.0} simulations a second, OpenSpiel {theirs_rate:.0}: {:.1}x (at least 5)",
            theirs / seconds
        );
    }

    pub fn leduc(&self) {
        let specs =
            [("spec", self.experiment("poker/leduc.spec.toml")), ("efg", self.shared.join("solvers/leduc.efg"))];
        let manifests = specs.each_ref().map(|(name, spec)| {
            self.manifest(name, &format!("spec = '{}'\nmetrics.s = {{ kind = 'cfr', target = 0.001 }}", spec.display()))
        });
        let (ours, peers) = (
            race(4 * ROUNDS, manifests.each_ref().map(|manifest| self.ashlab(manifest, 1))),
            ["leduc_openspiel", "leduc_liteefg"].map(|task| self.peer(task)),
        );
        for ((name, _), ours) in specs.iter().zip(ours) {
            let [openspiel, liteefg] = peers.map(|theirs| format!("{theirs:.2} s, {:.0}x", theirs / ours));
            println!(
                "Leduc from its {name}, one core: {ours:.3} s; OpenSpiel {openspiel} (at least 100); LiteEFG {liteefg} (at least 15)"
            );
        }
    }

    /// Each manifest's thresholds hold the strength that it has to reach.
    pub fn training(&self) {
        let copy = self.scratch.path().join("experiments");
        output(&mut words(&[&"cp", &"-r", &self.experiment(""), &copy]));
        for name in ["tic-tac-toe", "ash-deck", "go"] {
            let manifest = copy.join(format!("self-play/{name}.toml"));
            let start = Stopwatch::start();
            output(&mut words(&[
                &env!("CARGO_BIN_EXE_ashlab"),
                &"train",
                &manifest,
                &"--restart",
                &"--jobs",
                &"2",
                &"--out",
                &copy,
                &"--root",
                &copy,
            ]));
            let seconds = start.seconds();
            println!("{name}, trained in {seconds:.0} processor seconds:\n{}", output(&mut self.ashlab(&manifest, 2)));
        }
        for name in ["best-play/search", "best-play/ladder", "poker/holdem"] {
            let start = Stopwatch::start();
            let table = output(&mut self.ashlab(&self.experiment(&format!("{name}.toml")), 2));
            println!("{name}, in {:.0} processor seconds:\n{table}", start.seconds());
        }
    }
}
