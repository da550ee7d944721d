//! The battle engine against hand-written C++.

use super::{Bench, ROUNDS, peak_megabytes, race};

impl Bench {
    pub fn book(&self) {
        let grid = |seeds: u64| self.grid(seeds, "");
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
            "Jaw Worm, one core: {ours:.2} s, jaw_worm.cpp {baseline:.2} s: {:.2}x the time (at most 4)",
            ours / baseline
        );
    }
}
