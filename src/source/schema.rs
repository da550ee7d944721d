//! Checking a file against its JSON Schema, with errors in the file's own terms.

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, SchemaGenerator, json_schema};
use serde_json::Value as Json;

use super::syntax::grouping_hint;
use super::{Error, Errors, Node, Problem, Result};

pub fn either<A: JsonSchema, B: JsonSchema>(generator: &mut SchemaGenerator) -> schemars::Schema {
    json_schema!({ "anyOf": [generator.subschema_for::<A>(), generator.subschema_for::<B>()] })
}

/// The schema of `T`. `define` may add or replace definitions first.
pub fn schema_of<T: JsonSchema>(define: impl FnOnce(&mut SchemaGenerator)) -> Json {
    // Draft 7 is the newest that TOML editors read.
    let mut generator = SchemaSettings::draft07().with_transform(RecursiveTransform(tidy)).into_generator();
    T::json_schema(&mut generator);
    define(&mut generator);
    generator.into_root_schema_for::<T>().to_value()
}

/// TOML has no null, and Rust's integer widths mean nothing to a designer.
fn tidy(schema: &mut schemars::Schema) {
    let Some(schema) = schema.as_object_mut() else { return };
    if schema.get("format").is_some_and(Json::is_string) {
        schema.shift_remove("format");
    }
    schema.shift_remove("default");
    if let Some(Json::Array(options)) = schema.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
    if let Some(Json::Array(types)) = schema.get_mut("type") {
        types.retain(|name| name != "null");
        if let [only] = &types[..] {
            schema["type"] = only.clone();
        }
    }
    // A strict editor takes a table that says nothing of other keys to forbid them.
    if schema.get("type").is_some_and(|name| name == "object") {
        schema.entry("additionalProperties").or_insert(true.into());
    }
    if let Some(Json::Array(options)) = schema.get_mut("anyOf") {
        options.retain(|option| option.get("type").is_none_or(|name| name != "null"));
    }
}

pub struct Schema {
    json: Json,
    validator: Validator,
}

impl Schema {
    pub fn new(json: Json) -> Result<Schema> {
        let validator = jsonschema::validator_for(&json).map_err(|error| {
            Error::failure(format!("a registered schema is invalid: {error}"), "mend the parameter type that made it")
        })?;
        Ok(Schema { json, validator })
    }

    pub fn check(&self, root: &Node) -> Result<()> {
        let mut errors = Errors::default();
        let json = root.to_json();
        for error in self.validator.iter_errors(&json).take(100) {
            self.explain(&error, root, &mut errors);
        }
        errors.check()
    }

    fn explain(&self, error: &ValidationError, root: &Node, errors: &mut Errors) {
        let keys =
            error.instance_path().as_str().split('/').skip(1).map(|key| key.replace("~1", "/").replace("~0", "~"));
        let node = root.at(keys).unwrap_or(root);
        let rule = self.json.pointer(error.schema_path().as_str().rsplit_once('/').map_or("", |(rule, _)| rule));
        let rule = rule.unwrap_or(&Json::Null);
        let problem = match error.kind() {
            Kind::AdditionalProperties { unexpected } => {
                for key in unexpected {
                    let known = rule["properties"].as_object().into_iter().flat_map(|known| known.keys());
                    errors.add(Problem::unknown("key", key, known).at(node.get(key).unwrap_or(node).key_place()));
                }
                return;
            }
            Kind::Required { property } => {
                let key = property.as_str().unwrap_or_default();
                let about = rule["properties"][key]["description"].as_str().unwrap_or_default();
                let hint = format!("add `{key} = ...`. {about}");
                return errors.add(Error::at(node.key_place(), format!("the key `{key}` is missing"), hint.trim()));
            }
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                // The user meant the alternative that is at least of the right shape.
                let fitting = context.iter().filter(|branch| !branch.iter().any(|inner| misfits(inner, error)));
                if let Some(branch) = fitting.min_by_key(|branch| branch.len()) {
                    return branch.iter().for_each(|inner| self.explain(inner, root, errors));
                }
                self.mismatch(node, rule)
            }
            Kind::Type { .. } | Kind::Enum { .. } | Kind::Constant { .. } => self.mismatch(node, rule),
            Kind::Minimum { limit } => Problem::new("this number is too small", format!("the least is {limit}")),
            Kind::Maximum { limit } => Problem::new("this number is past the limit", format!("the most is {limit}")),
            Kind::MinItems { limit } => {
                Problem::new("this list is empty or too short", format!("give at least {limit}"))
            }
            Kind::MaxItems { limit } => Problem::new("this list is too long", format!("the limit is {limit} items")),
            _ => Problem::new(error.to_string(), "`ashlab schema` says what each key takes"),
        };
        errors.add(problem.at(&node.place));
    }

    fn mismatch(&self, node: &Node, rule: &Json) -> Problem {
        let (mut shapes, mut words) = (Vec::new(), Vec::new());
        self.alternatives(rule, &mut shapes, &mut words);
        if let (Some(text), false) = (node.text(), words.is_empty()) {
            return Problem::unknown("value", text, words);
        }
        shapes.extend(words.iter().map(|word| format!("\"{word}\"")));
        let expected = shapes.join(" or ");
        let hint = node.text().filter(|_| expected.contains("number")).and_then(grouping_hint);
        let hint = hint.unwrap_or_else(|| format!("write {expected} here"));
        Problem::new(format!("expected {expected}, found {}", node.describe()), hint)
    }

    fn alternatives(&self, rule: &Json, shapes: &mut Vec<String>, words: &mut Vec<String>) {
        let listed = |key: &str| rule[key].as_array().map_or(std::slice::from_ref(&rule[key]), Vec::as_slice);
        let target = rule["$ref"].as_str().and_then(|target| self.json.pointer(target.trim_start_matches('#')));
        for inner in
            ["anyOf", "oneOf", "allOf"].into_iter().flat_map(listed).chain(target).filter(|inner| !inner.is_null())
        {
            self.alternatives(inner, shapes, words);
        }
        let before = words.len();
        words.extend(listed("enum").iter().chain(listed("const")).filter_map(Json::as_str).map(String::from));
        for name in listed("type").iter().filter_map(Json::as_str).filter(|_| words.len() == before) {
            let shape = match name {
                "object" => "a table",
                "array" => "a list",
                "string" => "text in quotes",
                "integer" => "a whole number",
                "number" => "a number",
                _ => "true or false",
            };
            if !shapes.iter().any(|seen| seen == shape) {
                shapes.push(shape.into());
            }
        }
    }
}

/// Whether an alternative failed on the value's very shape, and not on something inside it.
fn misfits(inner: &ValidationError, outer: &ValidationError) -> bool {
    inner.instance_path() == outer.instance_path()
        && match inner.kind() {
            Kind::Type { .. } | Kind::Constant { .. } | Kind::Enum { .. } => true,
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                context.iter().all(|branch| branch.iter().any(|deeper| misfits(deeper, outer)))
            }
            _ => false,
        }
}
