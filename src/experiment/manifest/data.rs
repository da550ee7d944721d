//! The keys of `[data.D]`.

use crate::sheet::SheetSource;
use crate::source::{Error, Errors, Many, Placed, Result, Scalar, Values, deserialize_node};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

/// A dimension or an array. It has one of `values`, `rows` and `file`.
#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
pub struct DataSpec {
    #[schemars(flatten)]
    pub keys: DataKeys,
    #[schemars(flatten)]
    pub source: SheetSource,
}

#[derive(Deserialize, JsonSchema)]
pub struct DataKeys {
    /// The label shown to people.
    pub name: Option<String>,
    /// The labels of a dimension: a list, or `{ from, to, step }`.
    pub values: Option<Values>,
    /// A row for each label. Column `c` becomes the array `D.c`, and `name` is what people are shown.
    pub rows: Option<IndexMap<String, Placed<IndexMap<String, Scalar>>>>,
    /// The dimension that a table's rows are labels of: `D` by default. Rows are matched by name to one that exists.
    pub dimension: Option<Placed<String>>,
    /// Two dimensions. The sheet becomes the array `D` over them.
    pub grid: Option<[Placed<String>; 2]>,
    /// With `grid`: whether the first row and column are labels. By default they are if they hold text.
    pub labels: Option<bool>,
    /// With `grid`: the columns are the rows in the same order, whatever their heads.
    #[serde(default)]
    pub by_position: bool,
    /// With `grid`: the sheet has a row for each pair, whose labels are under these two heads. Column `c` becomes `D.c`.
    pub long: Option<[Placed<String>; 2]>,
    /// The sheet is a log, with a row for each game, pick or run. These columns, or none, become dimensions that group its rows.
    pub by: Option<Many<Placed<String>>>,
    /// With `by`: the log has a column for each card after each of these prefixes, as `drawn_` is in `drawn_Shock`.
    /// The cards become the dimension `card`, and a row counts for each that has a number above 0 in any of them.
    pub cards: Option<Many<Placed<String>>>,
    /// With `grid`: the sheet has a row for each match, and this column has the winner's name, or 1 or 2.
    pub winner: Option<Placed<String>>,
    /// Or this column says whether the first of the two won.
    pub won: Option<Placed<String>>,
    /// Or these two columns have their scores, of which the higher wins.
    pub scores: Option<[Placed<String>; 2]>,
    /// Whether a match has a row from each of its sides, and so counts once. By default, two such rows under one match's id do.
    pub both_sides: Option<bool>,
}

impl<'de> Deserialize<'de> for DataSpec {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        deserialize_node(from, |node| {
            let ((keys, _), (source, of_sheets)): ((DataKeys, _), (SheetSource, _)) =
                Errors::both(node.read_part(), node.read_part())?;
            let of_grids = ["labels", "by_position", "long", "winner", "won", "scores", "both_sides"];
            let needs = |key: &str| match key {
                _ if source.file.is_none() && (of_sheets.contains(&key) || key == "grid" || key == "by") => {
                    Some("`file` beside it")
                }
                _ if keys.grid.is_none() && of_grids.contains(&key) => Some("`grid` beside it"),
                "by" if keys.grid.is_some() || keys.dimension.is_some() => Some("no `grid` or `dimension` beside it"),
                "cards" if keys.by.is_none() => Some("`by` beside it"),
                "dimension" if keys.grid.is_some() => Some("a table, not a `grid`"),
                _ => None,
            };
            match node.entries().find_map(|(key, value)| Some((key, value, needs(key)?))) {
                Some((key, value, need)) => {
                    Err(Error::at(value.key_place(), format!("`{key}` needs {need}"), "remove it"))
                }
                None => Ok(DataSpec { keys, source }),
            }
        })
    }
}
