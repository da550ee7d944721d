//! A spec that is written in several files.

use std::sync::Arc;

use crate::source::{Data, Error, Errors, Node, Result, Table};

/// Keys that only the spec itself has.
const OF_THE_WHOLE: [&str; 3] = ["kind", "name", "include"];

/// The spec with its `include` written in: the entries of each file in turn, and then its own.
pub fn with_parts(mut spec: Node, read: impl Fn(&Node) -> Result<Node>) -> Result<Node> {
    let Some(names) = spec.remove("include") else { return Ok(spec) };
    let parts = Errors::all(names.as_many().iter().map(|name| read(name).and_then(|part| checked(part, &spec))))?;
    let (mut whole, mut errors) = (Node::new_table(Table::new(), &spec.place), Errors::default());
    for (section, added) in parts.iter().chain([&spec]).flat_map(Node::entries) {
        match whole.get_mut(section) {
            Some(known) => _ = errors.keep(join(section, known, added)),
            None => whole.insert(section, added.clone()),
        }
    }
    errors.check().map(|()| whole)
}

fn checked(mut part: Node, spec: &Node) -> Result<Node> {
    if let Some(format) = part.remove("format").filter(|format| Some(format) != spec.get("format")) {
        return Err(Error::at(
            &format.place,
            "this is not the format of the spec that includes it",
            "make them the same",
        ));
    }
    match OF_THE_WHOLE.into_iter().find_map(|key| Some((key, part.get(key)?))) {
        Some((key, value)) => {
            Err(Error::at(value.key_place(), format!("a part has no `{key}`"), "move it to the spec"))
        }
        None => Ok(part),
    }
}

fn join(section: &str, known: &mut Node, added: &Node) -> Result<()> {
    let twice = |path: &str, first: &Node, second: &Node| {
        let cause = format!("`{path}` is written here and at {}", first.key_place().in_short());
        Error::at(second.key_place(), cause, "keep one of the two")
    };
    match (&mut known.data, &added.data) {
        (Data::List(items), Data::List(more)) => Arc::make_mut(items).extend(more.iter().cloned()),
        (Data::Table(entries), Data::Table(more)) => {
            let entries = Arc::make_mut(entries);
            let add = |(id, entry): (&Arc<str>, &Node)| match entries.insert(id.clone(), entry.clone()) {
                Some(first) => Err(twice(&format!("{section}.{id}"), &first, entry)),
                None => Ok(()),
            };
            Errors::all(more.iter().map(add))?;
        }
        _ => return Err(twice(section, known, added)),
    }
    Ok(())
}
