//! Writes new numbers into the files that hold the old ones, and leaves every other byte alone.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::experiment::disk::replace_files;
use crate::experiment::{Experiment, Lab, Loaded, Overrides};
use crate::expr::Value;
use crate::simulate::Edit;
use crate::source::{Data, Error, File, Files, Fraction, Node, Origin, Place, Result, SavedText, parse_toml};

#[derive(Default)]
pub struct Patch(BTreeMap<PathBuf, Rewrite>);

struct Rewrite {
    saved: SavedText,
    changed: String,
}

fn has_extension(file: &File, extensions: &[&str]) -> bool {
    file.path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// A cell of a CSV file keeps its quotes, its spaces and its decimal mark.
fn splice_cell(old: &Node, number: String) -> Option<(Place, String)> {
    let (written, file) = (old.place.text(), &old.place.file);
    let digits = written.trim_matches([' ', '"']);
    let is_plain = Fraction::from_decimal(&digits.replace(',', ".")).is_some_and(|own| Some(own) == old.number());
    // Nothing shows which mark a file with semicolons would have.
    let mark_is_open = number.contains('.') && !digits.contains([',', '.']) && file.text.lines().next()?.contains(';');
    let start = old.place.span.start + written.find(digits)?;
    let number = if digits.contains(',') { number.replace('.', ",") } else { number };
    (is_plain && !mark_is_open && has_extension(file, &["csv", "tsv", "txt"]))
        .then(|| (Place::new(file, start..start + digits.len()), number))
}

/// Whether the number is a word of a card's text, and stands for nothing else in its rule.
fn is_in_a_text(loaded: &Loaded, edit: &Edit) -> bool {
    let entry = (1..edit.path.len())
        .filter_map(|depth| loaded.spec.as_ref()?.at(&edit.path[..depth]))
        .find(|it| it.get("text").is_some());
    entry.zip(loaded.at(edit)).is_some_and(|(entry, old)| {
        let is_digits = Fraction::from_decimal(old.place.text()).is_some_and(|own| Some(own) == old.number());
        is_digits
            && entry.with_descendants().filter(|node| node.place.span == old.place.span).count() == 1
            && entry.get("text").is_some_and(|it| it.place.span.contains(&old.place.span.start))
    })
}

/// The card `ID+` may be written as the table `upgraded` of `ID`.
fn written_at<'a>(root: &'a Node, path: &[String]) -> Option<&'a Node> {
    root.at(path).or_else(|| {
        let base = path.get(1)?.strip_suffix('+')?;
        written_at(root, &[&[path[0].clone(), base.into(), "upgraded".into()], &path[2..]].concat())
    })
}

fn spot((place, text): &(Place, String)) -> (&Path, &Range<usize>, &str) {
    (&place.file.path, &place.span, text)
}

fn out_of_reach(edit: &Edit) -> Error {
    let cause = format!("`{}` is not written where it could be changed in place", edit.path.join("."));
    Error::at(&edit.place, cause, "make the change yourself, or write the number out in a TOML or CSV file")
}

/// The stretch to replace, and what to put there. A key that is absent goes after the last of its table.
fn splice(loaded: &Loaded, edit: &Edit) -> Option<(Place, String)> {
    let number = Value::of_node(&edit.value).to_string();
    if let Some(old) = loaded.at(edit) {
        if !has_extension(&old.place.file, &["toml"]) {
            return splice_cell(old, number);
        }
        let needs_point = matches!(old.data, Data::Decimal(_)) && !number.contains('.');
        return Some((old.place.clone(), if needs_point { number + ".0" } else { number }));
    }
    let (key, above) = edit.path.split_last()?;
    let table = loaded.at(&Edit { path: above.to_vec(), ..edit.clone() })?;
    // A key beside a text would become the whole rule.
    let is_worded = |depth| loaded.spec.as_ref().and_then(|spec| spec.at(&edit.path[..depth])?.get("text")).is_some();
    (!(1..edit.path.len()).any(is_worded)).then_some(())?;
    let (_, last) = table.entries().filter(|(_, sibling)| sibling.table().is_none()).last()?;
    has_extension(&last.place.file, &["toml"]).then_some(())?;
    let key = crate::source::toml_key(key);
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
        // A card and its upgrade may share a number.
        splices.dedup_by(|(one, _), (other, _)| !one.0.span.is_empty() && spot(one) == spot(other));
        let mut patch = Patch::default();
        for ((place, text), edit) in splices {
            let path = &place.file.path;
            if !patch.0.contains_key(path) {
                let saved = SavedText::of(&place.file).ok_or_else(|| out_of_reach(edit))?;
                patch.0.insert(path.clone(), Rewrite { changed: saved.text.clone(), saved });
            }
            let Some(Rewrite { saved, changed }) = patch.0.get_mut(path) else { continue };
            let span = as_saved(&place, &saved.text).ok_or_else(|| {
                Error::new(format!("`{}` has changed since it was read", path.display()), "tune again")
            })?;
            changed.replace_range(span, &saved.with_own_line_ends(&text));
            let reread = parse_toml(&File::new(path, changed.trim_start_matches('\u{feff}'))).ok();
            let number = reread.and_then(|root| written_at(&root, &edit.path)?.number());
            if has_extension(&place.file, &["toml"]) && number != edit.value.number() && !is_in_a_text(loaded, edit) {
                return Err(out_of_reach(edit));
            }
        }
        Ok(patch)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.0.keys().map(PathBuf::as_path)
    }

    fn files(&self) -> Files {
        self.0.iter().map(|(path, rewrite)| (path.clone(), rewrite.saved.encode(&rewrite.changed))).collect()
    }

    /// The disk as this would leave it.
    pub fn outcome(&self) -> Origin {
        Origin::with_edits(self.files())
    }

    /// Writes nothing if the manifest or its spec would then be refused, with no flag to cover the new numbers.
    pub fn write(&self, lab: &Lab, manifest: &Path) -> Result<()> {
        Experiment::load(lab, manifest, &Overrides::default().reading_from(self.outcome()))
            .and_then(|experiment| experiment.rehearse())
            .map_err(|error| error.context("the change was not written".into()))?;
        let files = self.files();
        replace_files(&Vec::from_iter(files.iter().map(|(path, bytes)| (path, &bytes[..]))), &[], None)
    }

    /// In the unified format.
    pub fn diff(&self) -> String {
        let of_file = |(path, Rewrite { saved, changed }): (&PathBuf, &Rewrite)| {
            let path = path.to_string_lossy();
            similar::TextDiff::from_lines(&saved.text, changed)
                .unified_diff()
                .context_radius(1)
                .header(&path, &path)
                .to_string()
        };
        self.0.iter().map(of_file).collect()
    }
}
