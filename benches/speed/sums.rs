//! Dice, and a long log.

use std::fmt::Write;

use super::{Bench, ROUNDS, peak_megabytes, race};

impl Bench {
    /// Start-up is taken out by timing the same roll once and many times over.
    pub fn dice(&self) {
        const REPEATS: usize = 200;
        for roll in ["100d6", "20d10kh5"] {
            let manifest = |repeats: usize| {
                let body = format!(
                    "data.n.values = {{ from = 1, to = {repeats} }}\nmetrics._r = {{ kind = 'dice', roll = '{roll} + {{0 * n}}' }}"
                );
                self.ashlab(&self.manifest(&format!("dice-{repeats}"), &body), 1)
            };
            let [once, many] = race(ROUNDS, [manifest(1), manifest(REPEATS + 1)]);
            let (ours, theirs) = ((many - once) / REPEATS as f64, self.peer(&format!("dice {roll}")));
            println!(
                "{roll}, with both tails: {:.2} ms, {:.1}x as fast as icepool (at least 10)",
                1000.0 * ours,
                theirs / ours
            );
        }
    }

    pub fn log(&self) {
        let mut text = String::from("run,player,encounter,deck,won,hp_lost,turns\n");
        for row in 0..1_000_000_u64 {
            let [player, encounter, deck, won, hp, turns] =
                [500, 19, 7, 2, 61, 13].map(|kinds| (row.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 20) % kinds);
            _ = writeln!(text, "r{row},p{player},e{encounter},d{deck},{won},{hp},{turns}");
        }
        std::fs::write(self.scratch.path().join("log.csv"), text).unwrap();
        let body = "data.log = { file = 'log.csv', by = ['encounter', 'deck'] }
            metrics = { win = { kind = 'wilson', of = 'log.won' }, hp = { kind = 'mean', of = 'log.hp_lost' }, q = { kind = 'quantiles', of = 'log.turns' } }";
        let manifest = self.manifest("log", body);
        let [seconds] = race(2, [self.ashlab(&manifest, 1)]);
        println!(
            "a log of a million rows: {seconds:.1} s (at most 5), {:.0} MB (500)",
            peak_megabytes(self.ashlab(&manifest, 1))
        );
    }
}
