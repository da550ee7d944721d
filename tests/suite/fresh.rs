//! What is generated and committed is current.

use crate::project::{ashlab, repository};

#[test]
fn the_schemas_and_reference_pages_are_current() {
    let schemas = ["manifest", "spec", "policies", "encounters", "test", "protocol", "results"]
        .map(|kind| (format!("schema {kind}"), format!("schemas/{kind}.schema.json")));
    let pages = ["metrics", "renderers", "policies", "manifest", "spec", "tests"];
    let pages = pages.map(|topic| (format!("list {topic} --markdown"), format!("docs/reference/{topic}.md")));
    for (command, file) in schemas.into_iter().chain(pages) {
        let current = ashlab(&repository(""), &command.split(' ').collect::<Vec<_>>()).exits(0).out;
        assert!(
            std::fs::read_to_string(repository(&file)).is_ok_and(|text| text == current),
            "stale; run: cargo run -- {command} > {file}"
        );
    }
}

#[test]
fn every_shipped_file_is_valid_and_names_its_schema() {
    let checked = ashlab(&repository(""), &["validate", "experiments", "templates", "--root", "."]).exits(0).out;
    assert!(checked.lines().count() > 20);
    for file in checked.lines().map(|line| repository(line.strip_prefix("ok ").unwrap())) {
        let text = std::fs::read_to_string(&file).unwrap();
        let schema = text.lines().next().unwrap().strip_prefix("#:schema ").unwrap();
        assert!(file.with_file_name(schema).is_file(), "{file:?}");
    }
}

#[test]
fn the_reference_has_every_key_that_a_schema_describes() {
    let pages = std::fs::read_dir(repository("docs/reference")).unwrap();
    let pages: String = pages.map(|page| std::fs::read_to_string(page.unwrap().path()).unwrap()).collect();
    for kind in ["manifest", "spec", "policies", "encounters", "test"] {
        let schema = ashlab(&repository(""), &["schema", kind]).exits(0).json();
        let tables = schema["definitions"].as_object().unwrap().iter().filter(|(name, _)| !name.ends_with("Entry"));
        for (key, rule) in tables.filter_map(|(_, table)| table["properties"].as_object()).flatten() {
            let first_line = rule["description"].as_str().and_then(|text| text.lines().next());
            assert!(first_line.is_none_or(|line| pages.contains(line)), "{kind}: {key}");
        }
    }
}

#[test]
fn the_engines_folders_import_only_from_those_above_them() {
    let page = std::fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| folder")).take_while(|line| line.starts_with('|'));
    let folders = Vec::from_iter(table.filter_map(|row| row.split('`').nth(1)));
    assert!(folders.len() > 10, "{folders:?}");
    for (index, folder) in folders.iter().enumerate() {
        for file in std::fs::read_dir(repository(&format!("src/game/battle/{folder}"))).unwrap() {
            let (path, later) = (file.unwrap().path(), &folders[index + 1..]);
            let text = std::fs::read_to_string(&path).unwrap();
            let is_imported =
                |later: &&&str| ["battle", "super"].iter().any(|from| text.contains(&format!("{from}::{later}::")));
            assert_eq!(later.iter().find(is_imported), None, "{path:?}");
        }
    }
}
