//! The reference pages and `ashlab list`, written from the same schemas that files are checked against.

use std::collections::HashSet;

use serde_json::Value as Json;

use crate::experiment::{FileKind, Lab};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Topic {
    Metrics,
    Renderers,
    Policies,
    /// The keys of a manifest and of encounters
    Manifest,
    /// The keys of a spec
    Spec,
    /// The keys of rule tests
    Tests,
    /// The cards, statuses and moves of a spec, in words
    Cards,
}

/// A kind, or a table of keys.
struct Section<'a> {
    name: String,
    schema: &'a Json,
}

fn one_line(text: &Json) -> String {
    text.as_str().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ")
}

fn table_name(definition: &str) -> String {
    let marks = definition
        .trim_end_matches("Spec")
        .chars()
        .flat_map(|mark| mark.is_uppercase().then_some(' ').into_iter().chain(mark.to_lowercase()));
    marks.collect::<String>().trim().into()
}

struct Reader<'a> {
    root: &'a Json,
    /// The tables that the sections so far refer to.
    tables: Vec<Section<'a>>,
    seen: HashSet<&'a str>,
}

impl<'a> Reader<'a> {
    /// What a key takes, in words.
    fn takes(&mut self, rule: &'a Json) -> String {
        if let Some(name) = rule["$ref"].as_str().and_then(|target| target.rsplit('/').next()) {
            let schema = &self.root["definitions"][name];
            return match name {
                "Formula" => "formula".into(),
                "DimensionName" => "dimension".into(),
                "MetricEntry" | "FigureEntry" | "PolicyEntry" => table_name(name.trim_end_matches("Entry")),
                _ if schema["description"].is_string() && schema["properties"].is_object() => {
                    if self.seen.insert(name) {
                        self.tables.push(Section { name: table_name(name), schema });
                    }
                    format!("*{}*", table_name(name))
                }
                _ => self.takes(schema),
            };
        }
        if let Some(usual) = rule.get("else") {
            return self.takes(usual);
        }
        if let Some(options) = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| rule[key].as_array()) {
            return options.iter().map(|option| self.takes(option)).collect::<Vec<_>>().join(" or ");
        }
        if let Some(words) = rule["enum"].as_array().map(Vec::as_slice).or(rule.get("const").map(std::slice::from_ref))
        {
            return words
                .iter()
                .map(|word| format!("`{}`", word.to_string().trim_matches('"')))
                .collect::<Vec<_>>()
                .join(", ");
        }
        let entry = rule.get("additionalProperties").filter(|entry| entry.is_object());
        match (rule["type"].as_str(), entry.or(rule["properties"].as_object().and_then(|keys| keys.values().next()))) {
            (Some("array"), _) => format!("list of {}", self.takes(&rule["items"])),
            (Some("object"), Some(entry)) => format!("table of {}", self.takes(entry)),
            (Some("object"), None) => "table".into(),
            (Some("string"), _) => "text".into(),
            (Some(simple), _) => simple.into(),
            (None, _) => "value".into(),
        }
    }

    fn write(&mut self, Section { name, schema }: &Section<'a>, markdown: bool) -> String {
        let mut text = match markdown {
            true => format!(
                "\n## {name}\n\n{}\n\n| key | takes | meaning |\n|---|---|---|\n",
                one_line(&schema["description"])
            ),
            false => format!("\n{name}\n  {}\n", one_line(&schema["description"])),
        };
        for (key, rule) in schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(key, rule)| *key != "kind" || rule.get("const").is_none())
        {
            let required = if schema["required"].as_array().is_some_and(|keys| keys.contains(&key.as_str().into())) {
                ", required"
            } else {
                ""
            };
            let (takes, meaning) = (self.takes(rule), one_line(&rule["description"]));
            text += &match markdown {
                true => format!("| `{key}` | {takes}{required} | {meaning} |\n"),
                false => format!("    {key} ({}{required}): {meaning}\n", takes.replace('*', "")),
            };
        }
        text
    }
}

pub fn reference(lab: &Lab, topic: Topic, markdown: bool) -> String {
    let (title, file, tagged) = match topic {
        Topic::Metrics => ("Metrics", FileKind::Manifest, Some("/definitions/MetricEntry/anyOf/1/allOf")),
        Topic::Renderers => ("Renderers", FileKind::Manifest, Some("/definitions/FigureEntry/allOf")),
        Topic::Policies => ("Policy kinds", FileKind::Policies, Some("/definitions/PolicyEntry/allOf")),
        Topic::Manifest => ("Keys of a manifest", FileKind::Manifest, None),
        Topic::Spec | Topic::Cards => ("Keys of a spec", FileKind::Spec, Some("/allOf")),
        Topic::Tests => ("Keys of rule tests", FileKind::Test, None),
    };
    let root = lab.schema(file);
    let kinds = tagged.and_then(|pointer| root.pointer(pointer)?.as_array()).into_iter().flatten().filter_map(|case| {
        Some(Section { name: case["then"]["properties"]["kind"]["const"].as_str()?.into(), schema: &case["then"] })
    });
    let top = tagged.is_none().then(|| Section { name: "top level".into(), schema: &root });
    let mut reader = Reader { root: &root, tables: kinds.chain(top).collect(), seen: HashSet::new() };
    let mut text = if markdown {
        format!(
            "# {title}\n\n`ashlab list` writes this page from the schemas. A name in *italics* has its own section.\n"
        )
    } else {
        title.to_uppercase() + "\n"
    };
    while !reader.tables.is_empty() {
        let section = reader.tables.remove(0);
        text += &reader.write(&section, markdown);
    }
    text
}
