//! Tables whose `kind` key picks their other keys, as metrics, figures and policies do.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::{Node, Result};

/// A kind's name, and the schema of its parameters.
#[derive(Clone, Copy)]
pub struct Kind {
    pub name: &'static str,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
}

impl Kind {
    pub const fn of<T: JsonSchema>(name: &'static str) -> Kind {
        Kind { name, schema: T::json_schema }
    }
}

/// The schema of a table with the keys of `Common`, and those of its kind. `untagged` applies where there is no `kind`.
pub fn tagged_schema<Common: JsonSchema>(
    generator: &mut SchemaGenerator,
    kinds: &[Kind],
    untagged: Option<Kind>,
) -> Schema {
    let common = Common::json_schema(generator);
    let mut whole = |kind: &Kind| {
        let mut schema = (kind.schema)(generator).to_value();
        schema["properties"]["kind"] = json!({ "const": kind.name });
        for (key, rule) in common.get("properties").and_then(Json::as_object).into_iter().flatten() {
            schema["properties"][key] = rule.clone();
        }
        schema["additionalProperties"] = false.into();
        schema
    };
    let is = |kind: &Kind| json!({ "properties": { "kind": { "const": kind.name } }, "required": ["kind"] });
    let mut cases: Vec<Json> = kinds.iter().map(|kind| json!({ "if": is(kind), "then": whole(kind) })).collect();
    let tagged = json!({ "required": ["kind"] });
    cases.push(untagged.map_or(tagged.clone(), |kind| json!({ "if": tagged, "else": whole(&kind) })));
    let names: Vec<&str> = kinds.iter().map(|kind| kind.name).collect();
    json_schema!({ "type": "object", "properties": { "kind": { "enum": names } }, "allOf": cases })
}

/// Reads a tagged table's common keys, and gives the rest for its kind to read.
pub fn read_kind<Common: DeserializeOwned>(node: &Node) -> Result<(Common, Node)> {
    let ((common, keys), mut rest) = (node.read_part()?, node.clone());
    keys.iter().chain(&["kind"]).for_each(|key| _ = rest.remove(key));
    Ok((common, rest))
}
