//! The JSON Schema of each kind of file.

use schemars::{JsonSchema, json_schema};
use serde_json::{Value as Json, json};

use super::manifest::{EncounterFile, FigureEntry, FormulaMetric, Manifest, MetricCommon, MetricEntry, PolicyFile};
use super::{FileKind, Lab};
use crate::expr::Formula;
use crate::game::battle::TestFile;
use crate::game::battle::spec::{BattleSpec, CardSpec, RESERVED_CARD_KEYS};
use crate::render::Stored;
use crate::simulate::{Exchange, Family};
use crate::source::{Kind, Node, Result, Schema, schema_of, tagged_schema};

struct AnySpec;

#[derive(JsonSchema)]
struct NoCommonKeys {}

crate::source::from_node!(AnySpec, |generator| tagged_schema::<NoCommonKeys>(generator, &Family::KINDS, None), |_| Ok(
    AnySpec
));

impl Lab {
    pub(crate) fn schema(&self, kind: FileKind) -> Json {
        match kind {
            FileKind::Manifest => schema_of::<Manifest>(|generator| {
                let table = tagged_schema::<MetricCommon>(
                    generator,
                    &self.metrics.kinds(),
                    Some(Kind::of::<FormulaMetric>("formula")),
                );
                let metric = json_schema!({ "anyOf": [generator.subschema_for::<Formula>(), table] });
                let figure = self.renderers.schema(generator);
                generator.definitions_mut().insert(MetricEntry::schema_name().into(), metric.into());
                generator.definitions_mut().insert(FigureEntry::schema_name().into(), figure.into());
            }),
            FileKind::Spec => {
                // A card may have keys of its own only in a spec that declares some, or in an external game.
                let mut schema = schema_of::<AnySpec>(|_| {});
                let card = schema["definitions"][&*CardSpec::schema_name()]["properties"].as_object();
                let keys: Json = card.into_iter().flatten().map(|(key, _)| (key, true)).collect();
                let card = schema["definitions"][&*CardSpec::schema_name()]["properties"].as_object_mut();
                // A plain value under a later key may be such a field.
                for (_, rule) in
                    card.into_iter().flatten().filter(|(key, _)| !RESERVED_CARD_KEYS.contains(&key.as_str()))
                {
                    let plain = json!({ "type": ["string", "number", "boolean"] });
                    *rule = json!({ "description": rule["description"], "if": plain, "else": rule });
                }
                schema["if"] = json!({ "anyOf": [{ "required": ["card_fields"] }, { "properties": { "kind": { "const": "external" } }, "additionalProperties": true }] });
                schema["else"]["properties"]["cards"]["additionalProperties"] =
                    json!({ "properties": keys, "additionalProperties": false });
                schema["else"]["additionalProperties"] = true.into();
                schema
            }
            FileKind::Part => {
                let mut schema = schema_of::<BattleSpec>(|_| {});
                schema["required"] = json!(["format"]);
                schema
            }
            FileKind::Policies => schema_of::<PolicyFile>(|_| {}),
            FileKind::Encounters => schema_of::<EncounterFile>(|_| {}),
            FileKind::Protocol => schema_of::<Exchange>(|_| {}),
            FileKind::Results => schema_of::<Stored>(|_| {}),
            FileKind::Test => schema_of::<TestFile>(|_| {}),
        }
    }

    pub(super) fn check_schema(&self, kind: FileKind, root: &Node) -> Result<()> {
        self.schemas[kind as usize]
            .get_or_init(|| Schema::new(self.schema(kind)))
            .as_ref()
            .map_err(Clone::clone)?
            .check(root)
    }
}
