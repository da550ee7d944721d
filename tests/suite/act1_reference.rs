//! The rows of ../shared/spire/act1, as manifests. The benchmark uses them too.

use std::collections::BTreeMap;
use std::path::Path;

pub type Row = BTreeMap<String, String>;

/// By encounter.
pub fn rows(repository: &Path, files: &[&str]) -> BTreeMap<String, Vec<Row>> {
    let mut rows = BTreeMap::<_, Vec<Row>>::new();
    for file in files {
        let mut reader = csv::Reader::from_path(repository.join(format!("../shared/spire/act1/{file}.csv"))).unwrap();
        for row in reader.deserialize::<Row>().map(Result::unwrap) {
            rows.entry(row["encounter"].clone()).or_default().push(row);
        }
    }
    rows
}

/// It has a case for each row, and no metrics. It is to be run with `--only encounter=...`.
pub fn manifest(rows: &[Row], seeds: u64) -> String {
    let mut text = format!(
        "format = 2\nspec = 'act1.spec.toml'\npolicies = 'act1.policies.toml'\nencounters = 'act1.encounters.toml'
        seeds = {{ from = 1, count = {seeds} }}\n"
    );
    for (index, row) in rows.iter().enumerate() {
        let deck = row["deck"].split_whitespace().map(|entry| format!("'{}", entry.replace(':', "' = ")));
        let relics = row["relics"].split_whitespace().map(|relic| format!(", 'player.statuses.{relic}' = 1"));
        let (deck, relics) = (deck.collect::<Vec<_>>().join(", "), relics.collect::<String>());
        text += &format!("knobs.row.cases.r{index}.set = {{ 'player.deck' = {{ {deck} }}{relics} }}\n");
    }
    text
}
