//! The battle engine against hand-written C++.

use std::path::Path;
use std::process::Command;

use super::reference_rows::{ACT_1, IRONCLAD, Reference, cases};
use super::{Bench, ROUNDS, output, peak_megabytes, race, words};

impl Bench {
    pub fn book(&self) {
        let grid = |seeds: u64| self.grid(seeds, "");
        self.against_earlier("book grid", "at least 1", |bench| bench.ashlab(&bench.grid(200_000, ""), 1));
        let with_probe = self.grid(200_000, "metrics.turns = { kind = 'mean', of = 'turns' }");
        let [baseline, one, two, probed] = race(
            ROUNDS,
            [
                self.baseline("ash", 200_000),
                self.ashlab(&grid(200_000), 1),
                self.ashlab(&grid(200_000), 2),
                self.ashlab(&with_probe, 1),
            ],
        );
        println!(
            "book grid, one core: {one:.2} s, ash.cpp {baseline:.2} s: {:.2}x the time (at most 2)",
            one / baseline
        );
        println!("book grid, two cores: {two:.2} s: {:.2}x faster than one (at least 1.8)", one / two);
        println!("book grid with a per-fight metric, one core: {probed:.2} s: {:.2}x the time", probed / baseline);
        let [few, many] = [2_000, 1_000_000].map(|seeds| peak_megabytes(self.ashlab(&grid(seeds), 2)));
        println!("book grid, peak memory: {few:.0} MB at 2,000 seeds, {many:.0} MB at 1,000,000 (under 100)");
    }

    pub fn mapping(&self) {
        let manifest = self.root.join("experiments/book/8.2-mapping.toml");
        let [one, two] = race(ROUNDS, [self.ashlab(&manifest, 1), self.ashlab(&manifest, 2)]);
        let peak = peak_megabytes(self.ashlab(&manifest, 2));
        println!("section 8.2: {two:.2} s on two cores, {one:.2} s on one (under 0.5), {peak:.0} MB");
    }

    /// Our time and a peer's on a reference's mixed decks, in µs a fight. The peer reads these columns of some rows.
    fn mixed_decks(&self, reference: &Reference, columns: &[&str], peer: impl Fn(&Path, u64) -> Command) -> [f64; 2] {
        const SEEDS: u64 = 30_000;
        let (table, files) = (self.scratch.path().join("rows.csv"), ["spec", "policies", "encounters"]);
        let head = format!("{}seeds.count = {SEEDS}\nmetrics.won = 'wins'\n", reference.files(&self.root, &files));
        let (mut seconds, mut fights) = ([0.0; 2], 0);
        for (encounter, rows) in reference.by_encounter(&self.root, &["mixed"]) {
            let lines = rows.iter().map(|row| Vec::from_iter(columns.iter().map(|key| &*row[*key])).join(",") + "\n");
            std::fs::write(&table, format!("heads\n{}", String::from_iter(lines))).unwrap();
            let mut command = self.ashlab(&self.manifest("mixed", &(head.clone() + &cases(&rows, ""))), 1);
            command.args(["--only", &format!("encounter={encounter}")]);
            let times = race(3, [command, peer(&table, SEEDS)]);
            (seconds, fights) = ([0, 1].map(|at| seconds[at] + times[at]), fights + SEEDS * rows.len() as u64);
        }
        seconds.map(|seconds| 1e6 * seconds / fights as f64)
    }

    pub fn act1(&self) {
        let checkout = std::env::var_os("LIGHTSPEED").expect("LIGHTSPEED names a checkout of sts_lightspeed");
        let peer = self.scratch.path().join("lightspeed");
        output(&mut words(&[&self.shared.join("baselines/build-lightspeed"), &checkout, &peer]));
        let columns = ["id", "deck", "relics", "encounter"];
        let [ours, theirs] =
            self.mixed_decks(&ACT_1, &columns, |table, seeds| words(&[&peer, &table, &seeds.to_string()]));
        println!(
            "Act 1's mixed decks, one core: {ours:.1} µs a fight, sts_lightspeed {theirs:.1}: {:.2}x as fast (at least 2)",
            theirs / ours
        );
    }

    pub fn ironclad(&self) {
        let peer = std::env::var_os("IRONCLAD_PEER").expect("IRONCLAD_PEER names the reference's program");
        let columns = ["id", "ascension", "deck", "relics", "potions", "encounter"];
        let [ours, theirs] =
            self.mixed_decks(&IRONCLAD, &columns, |table, seeds| words(&[&peer, &table, &seeds.to_string()]));
        println!(
            "Ironclad's mixed decks, one core: {ours:.1} µs a fight, sts_lightspeed {theirs:.1}: {:.2}x as fast (at least 1.5)",
            theirs / ours
        );
        let spec = self.experiment("ironclad/ironclad.spec.toml");
        let [loading] = race(ROUNDS, [words(&[&self.program, &"validate", &spec])]);
        println!("Ironclad's spec, read and checked whole: {loading:.2} s (under 0.5)");
    }

    pub fn market(&self) {
        const SEEDS: f64 = 30_000.0;
        let files = "spec = '@/market/market.spec.toml'\npolicies = '@/market/market.policies.toml'";
        let mirror = "match = { policies = ['big_money'], opponents = ['big_money'] }";
        let manifest =
            self.manifest("market", &format!("{files}\n{mirror}\nseeds.count = {SEEDS}\nmetrics.won = 'wins'"));
        let [time] = race(3, [self.ashlab(&manifest, 1)]);
        let (ours, theirs) = (2.0 * SEEDS / time, 1000.0 / self.peer("big_money 1000"));
        println!(
            "Big Money mirror, one core: {ours:.0} games a second, pyminion {theirs:.0}: {:.0}x as fast (at least 150), {:.0} MB",
            ours / theirs,
            peak_megabytes(self.ashlab(&manifest, 1))
        );
    }

    pub fn minions(&self) {
        const SEEDS: f64 = 200.0;
        let files = "spec = '@/minions/minions.spec.toml'\npolicies = '@/minions/minions.policies.toml'";
        let body = format!("{files}\nduel.policy = 'random'\nseeds.count = {SEEDS}\nmetrics.won = 'wins'");
        let command = |bench: &Bench| bench.ashlab(&bench.manifest("minions", &body), 1);
        let [time] = race(3, [command(self)]);
        let games = 8.0 * 8.0 * 2.0 * SEEDS;
        println!("minions, one core: {:.0} games a second, {:.0} MB", games / time, peak_megabytes(command(self)));
        self.against_earlier("minions", "at least 3", command);
    }

    pub fn jaw_worm(&self) {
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
            "Jaw Worm, one core: {ours:.2} s, jaw_worm.cpp {baseline:.2} s: {:.2}x the time (at most 2.5)",
            ours / baseline
        );
    }
}
