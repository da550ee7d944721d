//! Writes new numbers into the files that hold the old ones, and leaves every other byte alone.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use crate::experiment::Loaded;
use crate::expr::Value;
use crate::simulate::Edit;
use crate::source::{Data, Error, File, Node, Place, Result, parse_toml, read_bytes};

/// Each file's text, before and after.
#[derive(Default)]
pub struct Patch(pub BTreeMap<PathBuf, [String; 2]>);

fn out_of_reach(edit: &Edit) -> Error {
    let cause = format!("`{}` is not written where it could be changed in place", edit.path.join("."));
    Error::at(&edit.place, cause, "make the change yourself, or write the number out in a TOML file")
}

/// The stretch to replace, and what to put there. A key that is absent goes after the last of its table.
fn splice(loaded: &Loaded, edit: &Edit) -> Option<(Place, String)> {
    let number = Value::of_node(&edit.value).to_string();
    if let Some(old) = loaded.at(edit) {
        let needs_point = matches!(old.data, Data::Decimal(_)) && !number.contains('.');
        return Some((old.place.clone(), if needs_point { number + ".0" } else { number }));
    }
    let (key, above) = edit.path.split_last()?;
    let table = loaded.at(&Edit { path: above.to_vec(), ..edit.clone() })?;
    let (_, last) = table.entries().filter(|(_, sibling)| sibling.table().is_none()).last()?;
    let is_bare = key.chars().all(|mark| mark.is_ascii_alphanumeric() || "_-".contains(mark));
    let key = if is_bare { key.clone() } else { toml::Value::from(key.as_str()).to_string() };
    let (file, end) = (&last.place.file, last.place.span.end);
    if table.place.text().starts_with('{') {
        return Some((Place::new(file, end..end), format!(", {key} = {number}")));
    }
    let before = &file.text[..last.key_place().span.start];
    let end = file.text[end..].find('\n').map_or(file.text.len(), |rest| end + rest);
    Some((Place::new(file, end..end), format!("\n{}{key} = {number}", before.rsplit('\n').next()?)))
}

/// A place counts in text that has no byte order mark and no carriage returns. This finds it in the text as it is saved.
fn as_saved(place: &Place, saved: &str) -> Option<Range<usize>> {
    let mark = saved.len() - saved.trim_start_matches('\u{feff}').len();
    let find = |at: usize| {
        let (lines, column) = (
            place.file.text[..at].matches('\n').count(),
            place.file.text[..at].rsplit('\n').next().map_or(0, str::len),
        );
        mark + saved[mark..].split_inclusive('\n').take(lines).map(str::len).sum::<usize>() + column
    };
    (saved[mark..].replace("\r\n", "\n") == place.file.text).then(|| find(place.span.start)..find(place.span.end))
}

impl Patch {
    pub fn of(loaded: &Loaded, edits: &[Edit]) -> Result<Patch> {
        let splices = edits.iter().map(|edit| Ok((splice(loaded, edit).ok_or_else(|| out_of_reach(edit))?, edit)));
        let mut splices = splices.collect::<Result<Vec<_>>>()?;
        splices.sort_by_key(|((place, _), _)| std::cmp::Reverse(place.span.start));
        let mut patch = Patch::default();
        for ((place, text), edit) in splices {
            let path = &place.file.path;
            if !patch.0.contains_key(path) {
                let saved = read_bytes(path, None)
                    .ok()
                    .and_then(|bytes| String::from_utf8(bytes).ok())
                    .ok_or_else(|| out_of_reach(edit))?;
                patch.0.insert(path.clone(), [saved.clone(), saved]);
            }
            let Some([saved, changed]) = patch.0.get_mut(path) else { continue };
            let span = as_saved(&place, saved).ok_or_else(|| {
                Error::new(format!("`{}` has changed since it was read", path.display()), "tune again")
            })?;
            changed.replace_range(span, &if saved.contains("\r\n") { text.replace('\n', "\r\n") } else { text });
            let reread = parse_toml(&File::new(path, changed.trim_start_matches('\u{feff}'))).ok();
            if reread.and_then(|root| root.at(&edit.path).and_then(Node::number)) != edit.value.number() {
                return Err(out_of_reach(edit));
            }
        }
        Ok(patch)
    }

    /// In the unified format.
    pub fn diff(&self) -> String {
        let of_file = |(path, [before, after]): (&PathBuf, &[String; 2])| {
            let path = path.to_string_lossy();
            similar::TextDiff::from_lines(before, after)
                .unified_diff()
                .context_radius(1)
                .header(&path, &path)
                .to_string()
        };
        self.0.iter().map(of_file).collect()
    }
}
