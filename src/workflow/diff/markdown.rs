//! A comparison, short enough for a comment on a pull request.

use serde_json::Value as Json;

use super::{Compared, Comparison};
use crate::render::{Finding, Format, Lang, Severity, Tabular, briefly, escape};

/// GitHub takes 65,536 characters.
const MAX_CHARS: usize = 60_000;
const MAX_ROWS: usize = 30;
const MAX_CELL_CHARS: usize = 160;

fn clipped(text: String) -> String {
    text.char_indices().nth(MAX_CELL_CHARS).map_or(text.clone(), |(at, _)| format!("{}…", &text[..at]))
}

fn table(heads: &[&str], labels: usize, rows: Vec<Vec<String>>) -> Option<String> {
    let more = if rows.len() > MAX_ROWS {
        format!("\n…and {} more; `--json` has them all.", rows.len() - MAX_ROWS)
    } else {
        String::new()
    };
    let rows: Vec<Vec<String>> =
        rows.into_iter().take(MAX_ROWS).map(|row| row.into_iter().map(clipped).collect()).collect();
    (!rows.is_empty())
        .then(|| (Tabular::of_text(heads, labels, rows).text(Format::Markdown, Lang::En) + &more).trim_end().into())
}

fn listed(notes: &[String]) -> Option<String> {
    let items =
        notes.iter().take(MAX_ROWS).map(|note| format!("- {}", escape(&note.replace('`', ""), Format::Markdown)));
    Some(items.collect::<Vec<_>>().join("\n")).filter(|list| !list.is_empty())
}

fn shown(value: &Json) -> String {
    match value {
        Json::Null => "–".into(),
        Json::String(text) => text.clone(),
        _ => value.as_f64().map_or_else(|| value.to_string(), briefly),
    }
}

impl Compared {
    fn markdown(&self) -> Option<String> {
        let finding = |what: &str, finding: &Finding| {
            let severity = if finding.severity == Severity::Hard { "hard" } else { "soft" };
            vec![what.into(), format!("{} ({severity})", finding.id), finding.cell(), finding.message.clone()]
        };
        let stays = self.failing.iter().filter(|old| !self.came.iter().any(|new| new.id == old.id && new.at == old.at));
        let findings = (self.came.iter().map(|came| finding("came", came)))
            .chain(stays.map(|stays| finding("still fails", stays)))
            .chain(self.went.iter().map(|went| finding("went", went)));
        let moved = self.metrics.moved.iter().map(|movement| {
            let change = movement.new.as_f64().zip(movement.old.as_f64()).map(|(new, old)| new - old);
            let change = change
                .map_or(String::new(), |change| format!("{}{}", if change > 0.0 { "+" } else { "" }, briefly(change)));
            let p =
                movement.p.map_or("exact".into(), |p| if p < 0.001 { "under 0.001".into() } else { format!("{p:.3}") });
            vec![movement.metric.clone(), movement.cell.clone(), shown(&movement.old), shown(&movement.new), change, p]
        });
        let (count, noise) = (self.metrics.moved.len(), self.metrics.within_noise);
        let tally = (count + noise > 0).then(|| {
            let (cells, seeds) = (self.metrics.cells, self.metrics.seeds);
            let noise = match (seeds, noise) {
                (0, 0) => String::new(),
                (0, _) => format!(" beyond noise, and {noise} more differ within it"),
                _ => format!(" beyond noise on {seeds} paired seeds, and {noise} more differ within it"),
            };
            format!("{count} of {cells} cells moved{noise}.")
        });
        let parts = [
            table(&["finding", "id", "cell", "message"], 4, findings.collect()),
            tally,
            table(&["metric", "cell", "old", "new", "change", "p"], 2, moved.collect()),
        ];
        let parts: Vec<String> = parts.into_iter().flatten().collect();
        let heading = escape(&clipped(format!("{} ({})", self.title, self.manifest)), Format::Markdown);
        (!parts.is_empty()).then(|| format!("### {heading}\n\n{}", parts.join("\n\n")))
    }
}

impl Comparison {
    pub fn markdown(&self) -> String {
        let side = |written: &Option<String>| written.clone().unwrap_or_else(|| "–".into());
        let rules = self.rules.iter().map(|change| vec![change.path.clone(), side(&change.old), side(&change.new)]);
        let rules = table(&["path", "old", "new"], 3, rules.collect()).map(|table| format!("### Rules\n\n{table}"));
        let mut parts: Vec<String> =
            rules.into_iter().chain(self.experiments.iter().filter_map(Compared::markdown)).collect();
        let has_cells = self.experiments.iter().any(|compared| compared.metrics.cells > 0);
        match (parts.len(), self.rules.is_empty(), self.experiments.is_empty()) {
            (0, ..) if self.notes.is_empty() => parts.push("Nothing changed.".into()),
            (1, false, true) => parts.push("No manifest here names either spec, so nothing was played.".into()),
            (1, false, false) if has_cells => parts.push("No metric or finding changed.".into()),
            (1, false, false) => parts.push("There was no metric to compare.".into()),
            _ => {}
        }
        // A knob that hides a changed rule would pass for "this number does not matter".
        let hiding = self.experiments.iter().flat_map(|compared| &compared.notes);
        let hiding = hiding.filter(|note| self.rules.iter().any(|change| note.contains(&change.path)));
        parts.extend(listed(&hiding.cloned().collect::<Vec<_>>()));
        parts.splice(..0, listed(&self.notes));
        let (all, mut length) = (parts.len(), 0);
        parts.retain(|part| {
            length += part.chars().count() + 2;
            length <= MAX_CHARS
        });
        if parts.len() < all {
            parts.push(format!("…and {} more experiments; `--json` has them all.", all - parts.len()));
        }
        parts.join("\n\n")
    }
}
