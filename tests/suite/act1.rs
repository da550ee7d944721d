//! The Ironclad's first act, against an independent simulator.

use crate::act1_reference::{manifest, rows};
use crate::project::{Project, numbers, repository};

const SEEDS: u64 = 4000;
const FIGURES: [(&str, &str); 4] =
    [("win", "won"), ("hp_left", "if(won, player.hp, 0)"), ("turns", "turns"), ("cards_played", "played")];

#[test]
#[ignore = "needs ../shared"]
fn nineteen_rows_in_twenty_agree_within_four_standard_errors() {
    let project = Project::from("spire-act1");
    let seeds = std::env::var("ACT1_SEEDS").map_or(SEEDS, |seeds| seeds.parse().unwrap());
    let metrics = FIGURES.map(|(id, formula)| {
        format!("metrics.{id} = {{ kind = 'mean', of = '{formula}' }}\nmetrics.{id}_2 = {{ kind = 'mean', of = '({formula}) * ({formula})' }}\n")
    });
    let metrics = metrics.concat().replace("(won) * (won)", "won");
    let (mut all, mut misses) = (0, Vec::new());
    for (encounter, rows) in rows(&repository(""), &["cards", "encounters", "relics", "mixed"]) {
        project.write("m.toml", manifest(&rows, seeds) + &metrics);
        let only = format!("encounter={encounter}");
        let results = project.ashlab(&["run", "m.toml", "--json", "--no-cache", "--only", &only]).exits(0).json();
        for (index, row) in rows.iter().enumerate() {
            let gaps = FIGURES.iter().filter_map(|(id, _)| {
                let [mean, square] = ["", "_2"].map(|end| numbers(&results, &format!("{id}{end}.value"))[index]);
                let [theirs, their_error] = ["", "_se"].map(|end| row[&format!("{id}{end}")].parse::<f64>().unwrap());
                // Where our seeds saw no spread, theirs tells what it is.
                let variance = (square - mean * mean).max(their_error.powi(2) * row["fights"].parse::<f64>().unwrap());
                let errors = (mean - theirs) / (variance / seeds as f64 + their_error.powi(2)).sqrt();
                (errors.abs() > 4.0).then(|| format!("{id} {mean:.3} for {theirs:.3} ({errors:+.1})"))
            });
            let gaps = gaps.collect::<Vec<_>>().join(", ");
            misses.extend((!gaps.is_empty()).then(|| format!("{} against {encounter}: {gaps}", row["id"])));
            all += 1;
        }
    }
    println!("{} of {all} rows miss\n{}", misses.len(), misses.join("\n"));
    assert!(all > 250 && misses.len() * 20 <= all);
}
