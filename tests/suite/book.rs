use std::path::Path;

use serde_json::Value as Json;

use crate::project::{Project, finding_ids, repository};

/// A metric's values with the dimensions in `at` fixed.
fn picked(values: &Json, dims: &[Json], at: &Json, labels: &Json) -> Json {
    let Some((dim, rest)) = dims.split_first() else { return values.clone() };
    match at.get(dim.as_str().unwrap()) {
        Some(label) => {
            let index =
                labels[dim.as_str().unwrap()].as_array().unwrap().iter().position(|known| known == label).unwrap();
            picked(&values[index], rest, at, labels)
        }
        None => values.as_array().unwrap().iter().map(|inner| picked(inner, rest, at, labels)).collect(),
    }
}

fn check_figures(manifests: &Path, expected: &Path) {
    let expected: Json = serde_json::from_slice(&std::fs::read(expected).unwrap()).unwrap();
    assert_eq!(expected.as_object().unwrap().len(), 6);
    for (stem, figures) in expected.as_object().unwrap() {
        let manifest = manifests.join(format!("{stem}.toml"));
        let results = Project::empty().ashlab(&["run", manifest.to_str().unwrap(), "--json"]).exits(0).json();
        for (id, wanted) in figures.as_object().unwrap() {
            if id == "findings" {
                assert_eq!(Json::from(finding_ids(&results)), *wanted, "{stem}");
                continue;
            }
            let (metric, at) = (&results["metrics"][id], &wanted["at"]);
            let dims = metric["dims"].as_array().unwrap();
            let left: Json = dims.iter().filter(|dim| at.get(dim.as_str().unwrap()).is_none()).cloned().collect();
            assert_eq!(left, wanted.get("dims").cloned().unwrap_or(Json::Array(Vec::new())), "{stem} {id}");
            assert_eq!(
                picked(&metric["values"], dims, at, &results["dimensions"]),
                *wanted.get("values").unwrap_or(wanted),
                "{stem} {id}"
            );
        }
    }
}

#[test]
fn the_shipped_manifests_give_the_books_figures() {
    check_figures(&repository("experiments/book"), &repository("tests/fixtures/book-expected.json"));
}

#[test]
#[ignore = "needs ../shared"]
fn the_unchanged_drafts_give_the_books_figures() {
    check_figures(&repository("../shared/book"), &repository("../shared/book/expected.json"));
}
