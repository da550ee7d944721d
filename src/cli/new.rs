//! `ashlab new`.

use std::path::{Path, PathBuf};

use super::arguments::New;
use super::print;
use crate::experiment::{FileKind, Lab};
use crate::render::{Format, escape, for_shell};
use crate::source::Result;
use crate::workflow::{Request, scaffold, scaffold_from};

/// Of each kind. The spec has them all.
const MOST_GAPS: usize = 10;

fn quoted(path: &Path) -> String {
    for_shell(&path.to_string_lossy())
}

fn print_written(files: &[PathBuf]) {
    files.iter().for_each(|file| print(format!("wrote {}", file.display())));
}

pub fn new(lab: &Lab, arguments: &New) -> Result<()> {
    let New { folder, genre, from, .. } = arguments;
    if let Some(sheet) = from {
        return from_sheet(lab, sheet, arguments);
    }
    let written = scaffold(lab, folder, *genre)?;
    print_written(&written);
    print(format!("next: ashlab run {}", quoted(folder)));
    print(format!("  or: ashlab play {0}\n  or: ashlab audit {0}", quoted(&written[0])));
    Ok(())
}

fn from_sheet(lab: &Lab, path: &Path, New { folder, kind, with, encoding, .. }: &New) -> Result<()> {
    let keys = encoding.iter().map(|name| format!("encoding={name}")).chain(with.iter().cloned()).collect();
    let (reading, files) = scaffold_from(lab, folder, &Request { path, kind: *kind, keys })?;
    let say = |line: String| print(escape(&line, Format::Text));
    say(format!("{} is {}.", path.display(), reading.verdict));
    reading
        .columns
        .iter()
        .for_each(|(head, fate)| print(format!("  {}", escape(&format!("{head}: {fate}"), Format::Text))));
    reading.notes.iter().for_each(|note| say(format!("note: {note}")));
    reading.unread.advice(MOST_GAPS).into_iter().for_each(say);
    print_written(&files);
    reading.choices.iter().for_each(|choice| say(format!("open: {choice}")));
    let first = if reading.choices.is_empty() {
        String::new()
    } else {
        format!("replace each `<choose: ...>` in {}, and then ", files[0].display())
    };
    match FileKind::of(&files[0]) {
        FileKind::Spec => print(format!("next: {first}ashlab audit {}", quoted(&files[0]))),
        _ => print(format!("next: {first}ashlab run {}", quoted(folder))),
    }
    Ok(())
}
