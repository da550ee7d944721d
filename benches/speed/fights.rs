//! The battle engine against hand-written C++.

use super::{Bench, ROUNDS, act1_reference, output, peak_megabytes, race, words};

impl Bench {
    pub fn book(&self) {
        let grid = |seeds: u64| self.grid(seeds, "");
        self.against_earlier("book grid", "at least 1", |bench| bench.ashlab(&bench.grid(200_000, ""), 1));
        let with_probe = self.grid(200_000, "metrics.turns = { kind = 'mean', of = 'turns' }");
        let [baseline, one, two, probed] = race(
            3 * ROUNDS,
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

    pub fn act1(&self) {
        const SEEDS: u64 = 30_000;
        let checkout = std::env::var_os("LIGHTSPEED").expect("LIGHTSPEED names a checkout of sts_lightspeed");
        let (peer, table) = (self.scratch.path().join("lightspeed"), self.scratch.path().join("rows.csv"));
        output(&mut words(&[&self.shared.join("baselines/build-lightspeed"), &checkout, &peer]));
        let (mut ours, mut theirs, mut fights) = (0.0, 0.0, 0);
        for (encounter, rows) in act1_reference::rows(&self.root, &["mixed"]) {
            let lines =
                rows.iter().map(|row| ["id", "deck", "relics", "encounter"].map(|key| &*row[key]).join(",") + "\n");
            std::fs::write(&table, format!("heads\n{}", String::from_iter(lines))).unwrap();
            let body = act1_reference::manifest(&rows, SEEDS)
                .replace("'act1.", "'@/spire-act1/act1.")
                .replace("format = 2\n", "");
            let mut command = self.ashlab(&self.manifest("act1", &(body + "metrics.won = 'wins'")), 1);
            command.args(["--only", &format!("encounter={encounter}")]);
            let [peer_time, time] = race(3, [words(&[&peer, &table, &SEEDS.to_string()]), command]);
            (ours, theirs, fights) = (ours + time, theirs + peer_time, fights + SEEDS * rows.len() as u64);
        }
        println!(
            "Act 1's mixed decks, one core: {:.1} µs a fight, sts_lightspeed {:.1}: {:.2}x as fast (at least 2)",
            1e6 * ours / fights as f64,
            1e6 * theirs / fights as f64,
            theirs / ours
        );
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
