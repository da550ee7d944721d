//! The strength and speed of `auto`, on seeds that its settings were not chosen on.

use std::path::Path;

use serde_json::Value as Json;

use super::reference_rows::{ACT_1, IRONCLAD, Row, cases};
use super::{Bench, Stopwatch, peak_megabytes, race};

const FIRST_SEED: u64 = 7_000_001;
const CARELESS: &str = "{ kind = 'auto', picks = 'random' }";

fn numbers(results: &Json, metric: &str) -> Vec<f64> {
    fn flatten(json: &Json) -> Vec<f64> {
        json.as_array()
            .map_or_else(|| json.as_f64().into_iter().collect(), |items| items.iter().flat_map(flatten).collect())
    }
    flatten(&results["metrics"][metric]["values"])
}

fn mean(numbers: &[f64]) -> f64 {
    numbers.iter().sum::<f64>() / numbers.len() as f64
}

fn matchup(root: &Path, row: &Row, effort: &str) -> String {
    format!(
        "{}{}
        policies.auto = {{ kind = 'auto', effort = {effort} }}
        metrics = {{ won = 'wins / games', hp = {{ kind = 'mean', of = 'if(won, player.hp, 0)' }} }}",
        ACT_1.files(root, &["spec", "encounters"]),
        cases(std::slice::from_ref(row), "")
    )
}

impl Bench {
    fn timed(&self, manifest: &Path, jobs: usize, flags: &[&str]) -> (Json, f64) {
        let start = Stopwatch::start();
        let output = self.cached(manifest, jobs).arg("--json").args(flags).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        (serde_json::from_slice(&output.stdout).unwrap(), start.seconds())
    }

    /// The results, and the processor seconds of learning and of play. The first run leaves its learning in the cache.
    fn learn_and_play(&self, body: &str, seeds: u64, flags: &[&str]) -> (Json, f64, f64) {
        _ = std::fs::remove_dir_all(self.scratch.path().join("out"));
        let manifest =
            |from, count| self.manifest("auto", &format!("seeds = {{ from = {from}, count = {count} }}\n{body}"));
        let (_, learning) = self.timed(&manifest(1, 1), 2, flags);
        let (results, playing) = self.timed(&manifest(FIRST_SEED, seeds), 1, flags);
        (results, learning, playing)
    }

    pub fn auto_fights(&self) {
        const SEEDS: u64 = 1000;
        let rows = ACT_1.by_encounter(&self.root, &["players"]);
        let rows: Vec<_> = rows.values().flatten().filter(|row| row["player"] == "simple_agent").collect();
        let [unit] = race(3, [self.baseline("jaw_worm", 1_000_000)]);
        let efforts = std::env::var("EFFORTS").unwrap_or("0 1 2 3 4".into());
        for effort in efforts.split(' ') {
            let (mut wins, mut hp, mut slowest, mut seconds) = (Vec::new(), Vec::new(), 0.0_f64, 0.0);
            for &row in &rows {
                let body = matchup(&self.root, row, effort);
                let (results, learning, playing) =
                    self.learn_and_play(&body, SEEDS, &["--only", &format!("encounter={}", row["encounter"])]);
                wins.extend(numbers(&results, "won"));
                hp.extend(numbers(&results, "hp.value"));
                (slowest, seconds) = (slowest.max(learning), seconds + playing);
            }
            let each = seconds / (SEEDS * rows.len() as u64) as f64;
            println!(
                "{} matchups, effort {effort}: {:.1} HP left (at least 47), {:.1}% won (84), {:.0} fights a second on one core (1,000), each as long as {:.0} of jaw_worm.cpp's; learning takes up to {slowest:.1} s",
                rows.len(),
                mean(&hp),
                100.0 * mean(&wins),
                1.0 / each,
                each / unit * 1e6
            );
        }
    }

    /// Against the earlier release, on every sixth matchup.
    pub fn auto_speed(&self) {
        let Some(earlier) = self.earlier() else { return };
        let rows = ACT_1.by_encounter(&self.root, &["players"]);
        let rows = Vec::from_iter(rows.values().flatten().filter(|row| row["player"] == "simple_agent").step_by(6));
        let (mut seconds, mut hp) = ([0.0; 2], [0.0; 2]);
        for row in &rows {
            for (at, bench) in [self, &earlier].into_iter().enumerate() {
                let only = ["--only", &format!("encounter={}", row["encounter"])];
                let (results, _, playing) = bench.learn_and_play(&matchup(&self.root, row, "3"), 3000, &only);
                seconds[at] += playing;
                hp[at] += numbers(&results, "hp.value")[0] / rows.len() as f64;
            }
        }
        println!(
            "auto, one core: {:.2}x as fast as the earlier release (at least 4), with {:.2} HP left for its {:.2}",
            seconds[1] / seconds[0],
            hp[0],
            hp[1]
        );
    }

    pub fn auto_ash(&self) {
        let body = "spec = '@/book/ash.spec.toml'\nencounters = '@/book/ash.encounters.toml'
            metrics = { won = 'wins / games', best.kind = 'best_play' }";
        let (results, learning, _) = self.learn_and_play(body, 20_000, &["--set", "rules.shuffle=hash"]);
        let gap = 1000.0 * (mean(&numbers(&results, "best.win")) - mean(&numbers(&results, "won")));
        println!(
            "Ash Deck: {gap:.1}‰ below best play (at most 20), {:.1} s of learning for each encounter",
            learning / 8.0
        );
        let body =
            "spec = '@/spire/spire.spec.toml'\nencounters.nob.enemies = ['gremlin_nob']\nmetrics.won = 'wins / games'";
        let (results, ..) = self.learn_and_play(body, 5000, &[]);
        println!(
            "the starter deck against the Gremlin Nob: {:.1}% won (at least 95)",
            100.0 * mean(&numbers(&results, "won"))
        );
    }

    pub fn auto_ironclad(&self) {
        const SEEDS: u64 = 2000;
        let metrics = "metrics = { won = 'wins / games', reached = 'run.reached / games' }";
        let body = IRONCLAD.files(&self.root, &["spec"]) + metrics;
        let (results, learning, playing) = self.learn_and_play(&body, SEEDS, &[]);
        // Whoever reaches a boss's chest has cleared its act.
        let acts = |results: &Json| [17, 34].map(|floor| 100.0 * numbers(results, "reached")[floor - 1]);
        let careless =
            format!("seeds = {{ from = {FIRST_SEED}, count = {SEEDS} }}\npolicies.careless = {CARELESS}\n{body}");
        println!("with random picks: {:.1?}", acts(&self.timed(&self.manifest("auto", &careless), 2, &[]).0));
        let [first, second] = acts(&results);
        println!(
            "Ironclad at ascension 20: {first:.1}%, {second:.1}% and {:.1}% clear each act (at least 85, 35 and 5); learnt in {learning:.0} s, {:.0} runs a second",
            100.0 * mean(&numbers(&results, "won")),
            SEEDS as f64 / playing
        );
        let manifest = self.manifest("auto", &format!("seeds = {{ from = {FIRST_SEED}, count = {SEEDS} }}\n{body}"));
        let refitted = self.timed(&manifest, 2, &["--set", "cards.body_slam.cost=0"]).0;
        println!("after a refit for one buff: {:.1}% (no fewer)", 100.0 * mean(&numbers(&refitted, "won")));
    }

    pub fn auto_run(&self) {
        const SEEDS: u64 = 1000;
        let body = &(ACT_1.files(&self.root, &["spec"]) + "metrics.won = 'wins / games'");
        let (results, learning, playing) = self.learn_and_play(body, SEEDS, &[]);
        let quick = self
            .manifest("memory", &format!("seeds.count = 1\npolicies.auto = {{ kind = 'auto', effort = 1 }}\n{body}"));
        println!(
            "the first act: {:.1}% cleared (at least 85), {:.0} runs a second on one core (50), {learning:.0} s of learning (360), {:.0} MB at effort 1",
            100.0 * mean(&numbers(&results, "won")),
            SEEDS as f64 / playing,
            peak_megabytes(self.ashlab(&quick, 2))
        );
    }

    pub fn auto_voyage(&self) {
        let body = format!(
            "spec = '{}'\npolicies = {{ auto.kind = 'auto', careless = {CARELESS} }}\nmetrics.won = 'wins / games'",
            self.root.join("benches/games/voyage.spec.toml").display()
        );
        let (results, learning, _) = self.learn_and_play(&body, 2000, &[]);
        let cleared = Vec::from_iter(numbers(&results, "won").iter().map(|share| 100.0 * share));
        println!("Voyage: {cleared:.1?}% cleared, with its own picks and at random; {learning:.0} s of learning");
    }

    pub fn auto_dominion(&self) {
        let policies = std::fs::read_to_string(self.experiment("market/market.policies.toml")).unwrap();
        let cards: Vec<&str> =
            policies.lines().filter_map(|line| line.strip_prefix("[policies.bm_")?.strip_suffix(']')).collect();
        let (mut against_money, mut against_best, mut slowest) = (Vec::new(), Vec::new(), 0.0_f64);
        for kingdom in 0..10 {
            let mut piles = cards.clone();
            piles.sort_by_key(|card| *blake3::hash(format!("{kingdom} {card}").as_bytes()).as_bytes());
            piles.truncate(10);
            let sizes = piles
                .iter()
                .map(|card| format!(", 'zones.supply.cards.{card}' = {}", if *card == "gardens" { 8 } else { 10 }));
            let bots: String = piles.iter().map(|card| format!(", 'bm_{card}'")).collect();
            let body = format!(
                "spec = '@/market/market.spec.toml'\nmatch = {{ policies = ['auto'], opponents = ['big_money'{bots}] }}
                knobs.kingdom.cases.k.set = {{ 'params.pile' = 0{} }}
                metrics.score = 'mean((wins + ties / 2) / games over seat)'\n{}\n[policies.auto]\nkind = 'auto'",
                sizes.collect::<String>(),
                &policies[policies.find("[policies").unwrap()..]
            );
            let (results, learning, _) = self.learn_and_play(&body, 150, &[]);
            let scores = numbers(&results, "score");
            against_money.push(scores[0]);
            against_best.push(scores[1..].iter().copied().fold(1.0, f64::min));
            slowest = slowest.max(learning);
        }
        println!(
            "Dominion, ten kingdoms: {:.0}% against Big Money (at least 70), {:.0}% against the bot that does best against it (75), up to {slowest:.0} s of learning (360)",
            100.0 * mean(&against_money),
            100.0 * mean(&against_best)
        );
        println!("by kingdom: {against_money:.2?} and {against_best:.2?}");
    }

    pub fn auto_drafts(&self) {
        for game in ["experiments/draft/draft", "benches/games/fleets", "benches/games/feast"] {
            let body = format!(
                "spec = '{}.spec.toml'\npolicies = {{ auto.kind = 'auto', careless = {CARELESS} }}
                match = {{ policies = ['auto'], opponents = ['careless'] }}\nmetrics.score = 'mean((wins + ties / 2) / games over seat)'",
                self.root.join(game).display()
            );
            let (results, learning, _) = self.learn_and_play(&body, 500, &[]);
            let score = 100.0 * numbers(&results, "score")[0];
            println!("{game}: {score:.1}% against random picks (at least 70), {learning:.0} s of learning");
        }
    }

    /// A refit after one number has changed, against a fresh learning of the same game.
    pub fn auto_refit(&self) {
        const SEEDS: u64 = 3000;
        let written = std::fs::read_to_string(self.root.join("benches/games/crypt.spec.toml")).unwrap();
        let body = |name: &str, text: &str| {
            std::fs::write(self.scratch.path().join(format!("{name}.spec.toml")), text).unwrap();
            format!("spec = '{name}.spec.toml'\nmetrics.won = 'wins / games'\n")
        };
        let cleared = |results: &Json| 100.0 * numbers(results, "won")[0];
        for (old, new) in [
            ("damage = 2, hits = 3", "damage = 4, hits = 3"),
            ("apply.rot = 2", "apply.rot = 1"),
            ("hp = 62", "hp = 80"),
        ] {
            let edited = body("new", &written.replace(old, new));
            let (fresh, learning, _) = self.learn_and_play(&edited, SEEDS, &[]);
            self.learn_and_play(&body("old", &written), 1, &[]);
            let refit = |seeds: u64| {
                let seeds =
                    format!("learn_from = 'old.spec.toml'\nseeds = {{ from = {FIRST_SEED}, count = {seeds} }}\n");
                self.timed(&self.manifest("auto", &(seeds + &edited)), 2, &[])
            };
            let (refitting, refitted) = (refit(1).1, refit(SEEDS).0);
            println!(
                "{new}: {:.1}% cleared after {learning:.0} s of learning (120), and {:.1}% after a refit in {:.2} of that time (0.1)",
                cleared(&fresh),
                cleared(&refitted),
                refitting / learning
            );
        }
    }

    pub fn auto_duels(&self) {
        const SEEDS: u64 = 100;
        let spec = std::fs::read_to_string(self.experiment("minions/minions.spec.toml")).unwrap();
        let decks: Vec<&str> =
            spec.lines().filter_map(|line| line.strip_prefix("[decks.")?.strip_suffix(']')).collect();
        // A deck has one policy, so a mirror needs a twin.
        let twins: String = spec[spec.find("[decks.").unwrap()..].replace("[decks.", "[decks.twin_");
        std::fs::write(self.scratch.path().join("twins.spec.toml"), spec.clone() + &twins).unwrap();
        let policies = std::fs::read_to_string(self.experiment("minions/minions.policies.toml")).unwrap();
        let mirrors = |own: &str, other: &str| {
            let (mut scores, mut seconds) = (Vec::new(), 0.0);
            for deck in &decks {
                let body = format!(
                    "spec = 'twins.spec.toml'\nseeds = {{ from = {FIRST_SEED}, count = {SEEDS} }}\nmetrics.score = '(wins + ties / 2) / games'
                    duel.policies = {{ {deck} = '{own}', twin_{deck} = '{other}' }}\nduel.decks = ['{deck}', 'twin_{deck}']
                    policies.auto.kind = 'auto'\npolicies.search = {{ kind = 'mcts', simulations = 4 }}\n{}",
                    &policies[policies.find("[policies").unwrap()..]
                );
                let only = ["--only", &format!("deck={deck}"), "--only", &format!("opponent=twin_{deck}")];
                let (results, time) =
                    self.timed(&self.manifest("mirror", &body), if seconds == 0.0 { 2 } else { 1 }, &only);
                scores.extend(numbers(&results, "score"));
                seconds += time;
            }
            (100.0 * mean(&scores), seconds)
        };
        let (against_face, with_learning) = mirrors("auto", "face");
        let [(against_search, _), (_, ours), (_, theirs)] =
            [("auto", "search"), ("auto", "random"), ("search", "random")].map(|(own, other)| mirrors(own, other));
        println!(
            "minions, mirrors: {against_face:.1}% against `face` (at least 90), {against_search:.1}% against `mcts` with {:.1}x the time (50), {:.0} s of learning (360)",
            theirs / ours,
            with_learning - ours
        );
    }
}
