//! Fights that an independent simulator has played, as manifests. The benchmarks use them too.

use std::collections::BTreeMap;
use std::path::Path;

pub type Row = BTreeMap<String, String>;

/// Paths are from the top of the repository.
pub struct Reference {
    /// The folder of the tables.
    pub rows: &'static str,
    /// The spec's path, without `.spec.toml`.
    pub game: &'static str,
}

pub const ACT_1: Reference = Reference { rows: "../shared/spire/act1", game: "tests/fixtures/format-1-act1/act1" };
pub const IRONCLAD: Reference = Reference { rows: "tests/fixtures/ironclad", game: "experiments/ironclad/ironclad" };

impl Reference {
    pub fn table(&self, repository: &Path, name: &str) -> Vec<Row> {
        let mut reader = csv::Reader::from_path(repository.join(self.rows).join(format!("{name}.csv"))).unwrap();
        reader.deserialize().map(Result::unwrap).collect()
    }

    pub fn by_encounter(&self, repository: &Path, tables: &[&str]) -> BTreeMap<String, Vec<Row>> {
        let mut rows = BTreeMap::<_, Vec<Row>>::new();
        for row in tables.iter().flat_map(|name| self.table(repository, name)) {
            rows.entry(row["encounter"].clone()).or_default().push(row);
        }
        rows
    }

    /// A manifest's lines that name these kinds of file.
    pub fn files(&self, repository: &Path, kinds: &[&str]) -> String {
        let game = repository.join(self.game);
        kinds.iter().map(|kind| format!("{kind} = '{}.{kind}.toml'\n", game.display())).collect()
    }
}

/// A knob with a case for each row, which also has the settings `more`. It is to be run with `--only encounter=...`.
pub fn cases(rows: &[Row], more: &str) -> String {
    let case = |(index, row): (usize, &Row)| {
        let words = |key: &str| row.get(key).into_iter().flat_map(|cell| cell.split_whitespace());
        let deck = Vec::from_iter(words("deck").map(|entry| format!("'{}", entry.replace(':', "' = ")))).join(", ");
        let settings = (words("ascension").map(|level| format!(", 'params.ascension' = {level}")))
            .chain(words("relics").map(|relic| format!(", 'player.statuses.{relic}' = 1")))
            .chain(words("potions").map(|potion| format!(", 'player.zones.potions.{potion}' = 1")));
        format!(
            "knobs.row.cases.r{index}.set = {{ 'player.deck' = {{ {deck} }}{}{more} }}\n",
            String::from_iter(settings)
        )
    };
    rows.iter().enumerate().map(case).collect()
}
