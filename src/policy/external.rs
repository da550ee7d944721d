use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::PolicyKind;

pub type Params = serde_json::Map<String, serde_json::Value>;

/// A way to play that an external game's program knows by this policy's id.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExternalSpec {
    /// Any values and tables, which the program is sent.
    #[serde(default)]
    pub params: Params,
}

impl PolicyKind for ExternalSpec {}
