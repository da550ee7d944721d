//! Reading files with their spans, and errors as data: place, cause, hint.

mod commit;
mod confine;
mod de;
mod error;
mod file;
mod fraction;
mod git;
mod kinds;
mod node;
mod origin;
mod parse;
mod paths;
mod saved;
mod schema;
mod shapes;
mod syntax;
pub mod work;

pub use commit::Commit;
pub use confine::{ProjectFolder, check_inside_root, confine_to};
pub use de::{Placed, deserialize_node};
pub use error::{Error, Errors, Problem, Result, suggest};
pub use file::{File, MAX_FILE_BYTES, Place, list_folder, read_bytes, read_up_to};
pub use fraction::{Fraction, MAX_FRACTION_BITS, gcd};
pub use kinds::{Kind, read_kind, tagged_schema};
pub use node::{Data, Node, Table};
pub use origin::{Files, Origin};
pub use parse::{
    FORMAT, Format, OPEN_CHOICE, TOML_FORMAT, dotted_path, parse_key_path, parse_toml, parse_value, read_document,
    toml_key,
};
pub use paths::{is_same_file, path_between, real_path};
pub use saved::SavedText;
pub use schema::{Schema, either, schema_of};
pub use shapes::{MAX_LABELS, Many, Scalar, Values};
pub(crate) use syntax::ascii_twin;

/// Implements `Deserialize` and `JsonSchema` for a type that is written in more than one shape.
macro_rules! from_node {
    ($type:ident, $schema:expr, $build:expr) => {
        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                $crate::source::deserialize_node(from, $build)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                let schema: fn(&mut schemars::SchemaGenerator) -> schemars::Schema = $schema;
                schema(generator)
            }
        }
    };
}
pub(crate) use from_node;
