//! The strategies that metrics found, as files and as tables.

use super::Experiment;
use crate::render::{Drawn, Format, Results, Tabular};
use crate::simulate::Solution;
use crate::source::{Error, Result};

/// A metric with more strategies than this has only their files.
const MAX_TABLES: usize = 4;
const MAX_ROWS: usize = 200;

impl Experiment {
    pub(super) fn add_strategies(&self, results: &mut Results) -> Result<()> {
        let solutions = self.grid.solutions();
        for alike in solutions.chunk_by(|a, b| a.metric == b.metric).filter(|alike| !alike[0].metric.starts_with('_')) {
            for (index, Solution { metric, dims, position, strategy }) in alike.iter().enumerate() {
                let stem: String = metric
                    .chars()
                    .take(50)
                    .map(|mark| if mark.is_alphanumeric() || mark == '-' { mark } else { '_' })
                    .collect();
                let stem = if alike.len() > 1 { format!("{stem}-{}", index + 1) } else { stem };
                let (file, id, cell) = (
                    format!("{stem}.strategy.json"),
                    format!("{stem}-strategy"),
                    self.names.store.space.only(*dims).describe(position),
                );
                if results.figures.iter().any(|figure| figure.id == id)
                    || results.strategies.iter().any(|(other, ..)| *other == file)
                {
                    return Err(Error::at(
                        &self.grid.manifest.place,
                        format!("two outputs would be called `{id}`"),
                        "rename the figure or the metric",
                    ));
                }
                results.strategies.push((
                    file.clone(),
                    super::threshold::labels_at(&self.names.store.space.only(*dims), position),
                    strategy.clone(),
                ));
                if alike.len() > MAX_TABLES {
                    continue;
                }
                // The shortest names are the earliest decisions.
                let mut sets: Vec<_> = strategy.sets.0.iter().collect();
                sets.sort_by_key(|(name, _)| name.len());
                let rows = sets.into_iter().take(MAX_ROWS).map(|(name, odds)| {
                    let played = odds
                        .iter()
                        .filter(|(_, odds)| *odds >= 0.0005)
                        .map(|(action, odds)| format!("{action} {:.1}%", 100.0 * odds));
                    vec![name.clone(), played.collect::<Vec<_>>().join(", ")]
                });
                let table =
                    Tabular::of_text(&["situation", "play"].map(|head| self.lang.word(head)), 2, rows.collect());
                let shown = self.lang.phrase("strategy", &[&file, &table.rows.len(), &strategy.sets.0.len()]);
                let bytes = [Format::Markdown, Format::Html]
                    .map(|format| (format, table.text(format, self.lang).into_bytes()))
                    .into();
                results.figures.push(Drawn {
                    id,
                    title: if cell.is_empty() { shown } else { format!("{shown} ({cell})") },
                    bytes,
                });
            }
        }
        Ok(())
    }
}
