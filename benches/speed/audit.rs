//! How often an audit finds a planted fault or cries wolf, and how its cost grows.

use std::process::Command;

use serde_json::Value as Json;

use super::planted::{GENRES, faults, fixes, game, pool};
use super::{Bench, Stopwatch, peak_megabytes, race, words};

const FIRST_SEED: u64 = 401;

impl Bench {
    fn audit(&self, spec: &str) -> Command {
        let folder = tempfile::tempdir_in(self.scratch.path()).unwrap().keep();
        std::fs::write(folder.join("g.spec.toml"), spec).unwrap();
        words(&[
            &env!("CARGO_BIN_EXE_ashlab"),
            &"audit",
            &folder.join("g.spec.toml"),
            &"--json",
            &"--out",
            &folder.join("out"),
        ])
    }

    fn audited(&self, spec: &str, flags: &[&str]) -> Json {
        let output = self.audit(spec).args(flags).output().unwrap();
        assert!(output.status.success(), "{spec}\n{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// `GAMES` is how many games there are of each genre and fault.
    pub fn audit_faults(&self) {
        let games: u64 = std::env::var("GAMES").map_or(2, |games| games.parse().unwrap());
        for genre in GENRES {
            let (mut planted, mut first, mut missed, mut mended, mut uncleared) = (0, 0, Vec::new(), 0, Vec::new());
            for (fault, seed) in faults(genre).into_iter().flat_map(|it| (0..games).map(move |seed| (it, seed))) {
                let game = game(genre, fault, FIRST_SEED + seed);
                let results = self.audited(&game.spec, &[]);
                planted += 1;
                let Some(finding) = game.finding(&results) else {
                    missed.push(fault);
                    continue;
                };
                first += usize::from(finding["rank"] == 1);
                if let Some(path) = finding["fix"]["path"].as_str() {
                    let flags = ["--set", &format!("{path}={}", finding["fix"]["to"]), "--set", "seeds.from=5000001"];
                    mended += 1;
                    uncleared.extend(game.finding(&self.audited(&game.spec, &flags)).map(|_| fault));
                }
            }
            let cries_wolf =
                |seed: &u64| self.audited(&game(genre, "", FIRST_SEED + seed).spec, &[])["findings"][0].is_object();
            println!(
                "{genre}: of {planted} faults, {first} came first (90%) and {missed:?} were missed; of {mended} suggested numbers, {uncleared:?} did not clear (10%); {} of {} sound games raised a finding (5%)",
                (0..3 * games).filter(cries_wolf).count(),
                3 * games
            );
        }
    }

    /// `GAMES` is how many games there are of each genre, and `GENRE` picks one.
    pub fn tune_pools(&self) {
        let games: u64 = std::env::var("GAMES").map_or(2, |games| games.parse().unwrap());
        let tuned = |spec: &str| {
            let folder = tempfile::tempdir_in(self.scratch.path()).unwrap().keep();
            std::fs::write(folder.join("g.spec.toml"), spec).unwrap();
            let [_, (results, seconds)] = ["audit", "tune"].map(|verb| {
                let (start, mut command) = (Stopwatch::start(), words(&[&env!("CARGO_BIN_EXE_ashlab"), &verb]));
                let output = command.args(["g.spec.toml", "--json"]).current_dir(&folder).output().unwrap();
                (serde_json::from_slice::<Json>(&output.stdout).unwrap(), start.seconds())
            });
            (results, seconds)
        };
        for genre in GENRES.into_iter().filter(|genre| std::env::var("GENRE").ok().is_none_or(|it| it == *genre)) {
            for seed in FIRST_SEED..FIRST_SEED + games {
                let pool = pool(genre, 40, 5, seed);
                let ((results, seconds), (sound, _)) = (tuned(&pool.spoilt), tuned(&pool.sound));
                println!(
                    "{genre} {seed}: {} changes (at most 8), of which {} undo a spoiling (at least 4), and {} findings left, in {seconds:.0} processor seconds after the audit; {} changes to the sound game",
                    fixes(&results).count(),
                    pool.undone(&results),
                    results["metrics"]["patch.left"]["values"],
                    fixes(&sound).count(),
                );
            }
        }
    }

    pub fn audit_cores(&self) {
        let spec = game("battle", "", FIRST_SEED).spec;
        let on = |cores: &str| {
            let mut command = self.audit(&spec);
            command.args(["--no-cache", "--jobs", cores]);
            command
        };
        let [one, two] = race(3, [on("1"), on("2")]);
        println!("an audit of a battle: {two:.1} s on two cores, {:.2}x as fast as on one (at least 1.8)", one / two);
    }

    pub fn audit_growth(&self) {
        for cards in [12, 120] {
            // Cards that differ only in their names would be played once for all.
            let card = |nth: usize| {
                format!(
                    "c{nth} = {{ cost = 1, damage = {}, block = {}, tags = ['t{nth}'] }}\n",
                    3 + nth % 7,
                    9 - nth % 7
                )
            };
            let spec = format!(
                "format = 2\nkind = 'battle'\nplayer = {{ hp = 50, deck = {{ c0 = 5, c1 = 5 }} }}
                enemies.ogre = {{ hp = 70, moves.club.damage = {{ from = 16, to = 26 }} }}\n[cards]\n{}",
                String::from_iter((0..cards).map(card))
            );
            let start = Stopwatch::start();
            let megabytes = peak_megabytes(self.audit(&spec));
            println!("an audit of {cards} cards: {:.1} processor seconds, {megabytes:.0} MB", start.seconds());
        }
    }
}
