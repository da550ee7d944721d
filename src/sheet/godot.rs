//! A Godot resource, `.tres`, as one record: the properties under its `[resource]`.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use crate::source::{Error, File, Place, Result};

/// The length of the value that a text starts with. It goes on over lines while a string or a bracket is open.
fn value_length(text: &str) -> Option<usize> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0_usize, false, false);
    for (at, mark) in text.char_indices() {
        match mark {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' if is_quoted => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.checked_sub(1)?,
            '\n' if depth == 0 => return Some(at),
            _ => {}
        }
    }
    (depth == 0 && !is_quoted).then_some(text.len())
}

/// What JSON has no form for, such as a link to another resource, stays as it is written.
fn value(written: &str) -> Json {
    let typed = written.strip_prefix("Array[").and_then(|rest| rest.split_once("](")?.1.strip_suffix(')'));
    let packed =
        written.strip_prefix("PackedStringArray(").and_then(|rest| Some(format!("[{}]", rest.strip_suffix(')')?)));
    let json = packed.unwrap_or(typed.unwrap_or(written).into());
    let json = match json.trim_start_matches('&') {
        string if string.starts_with('"') => string.replace('\n', "\\n").replace('\t', "\\t"),
        other => other.replace("&\"", "\""),
    };
    serde_json::from_str(&json).unwrap_or_else(|_| written.into())
}

pub(super) fn parse(file: &Arc<File>) -> Result<Json> {
    let refuse = |at: usize, cause: &str| Error::at(&Place::new(file, at..at), cause, "save it again from Godot");
    let start = file.text.find("\n[resource]").ok_or_else(|| refuse(0, "this resource has no `[resource]` section"))?;
    let (mut rest, mut record) = (file.text[start + "\n[resource]".len()..].trim_start(), Map::new());
    while !rest.is_empty() {
        let broken = || refuse(file.text.len() - rest.len(), "this is no property, such as `cost = 1`");
        let (key, after) = rest.split_once('=').filter(|(key, _)| !key.contains('\n')).ok_or_else(broken)?;
        let (written, after) = after.split_at(value_length(after).ok_or_else(broken)?);
        if key.trim() != "script" && record.insert(key.trim().into(), value(written.trim())).is_some() {
            return Err(refuse(file.text.len() - rest.len(), "this property is given twice"));
        }
        rest = after.trim_start();
    }
    Ok(vec![record].into())
}
