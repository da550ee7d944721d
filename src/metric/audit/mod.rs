//! The methods of an audit, as metric kinds. Each plays games of its own with `auto`, and raises findings of its own.

mod cards;
mod game;
mod patch;

pub use cards::{Combos, Loops, Worth};
pub use game::{Difficulty, SeatEdge, Skill, Ways};
pub use patch::Patch;

use std::collections::HashMap;

use super::{DimensionName, MetricPlan, Slice};
use crate::array::{Dimension, ORIGIN};
use crate::audit::{Aims, Catalogue, Measure, Review, Study, Subject};
use crate::expr::Value;
use crate::source::{Fraction, Node, Problem, Result};

/// Figures are rounded to a millionth, so that they are the same on every machine.
const GRAIN: i128 = 1_000_000;

fn encounters(axis: Option<&Dimension>) -> Vec<(String, String)> {
    axis.iter().flat_map(|axis| (0..axis.len()).map(|at| (axis.labels()[at].to_string(), axis.shown(at)))).collect()
}

impl MetricPlan<'_> {
    /// Has it run once for all the encounters, at each point of the knobs that change the game or the play.
    fn audits(&mut self) -> Result<Catalogue> {
        let encounter = self.namespace.encounter()?;
        let grid = self.namespace.grid();
        let catalogue = Catalogue::of(&Subject::new(grid, ORIGIN, encounters(encounter.as_deref()))?);
        let dims = grid.game_dims() | grid.dims_touching(&["policies"]) | grid.dims_touching(&["seeds"]);
        (self.games, self.is_audit) = (Some((dims, encounter)), true);
        catalogue
    }

    /// A dimension of ids and names. If the game has none, it has the one label `none`.
    fn named_dimension(&mut self, name: &DimensionName, labels: Vec<(String, String)>) -> Result<()> {
        let labels = if labels.is_empty() { vec![("none".into(), "none".into())] } else { labels };
        let labels = labels.into_iter().map(|(id, name)| (id.as_str().into(), Some(name)));
        let dimension = Dimension::new(name.as_str(), labels).map_err(|problem| problem.at(self.place))?;
        self.namespace.add_axis(dimension, &name.0.place).map(drop)
    }
}

impl Slice<'_> {
    fn audit<T>(&self, method: impl FnOnce(&Study) -> Result<(T, Review)>) -> Result<T, Problem> {
        self.audit_for(None, method)
    }

    fn is_chinese(&self) -> bool {
        self.world.grid.manifest.get("lang").and_then(Node::text) == Some("zh")
    }

    fn audit_for<T>(
        &self,
        aims: Option<&Aims>,
        method: impl FnOnce(&Study) -> Result<(T, Review)>,
    ) -> Result<T, Problem> {
        let work = || {
            let subject = Subject::new(self.world.grid, self.position, encounters(self.encounter()))?;
            let study = Study::new(subject, Default::default(), self.world.notebook)?.aiming_at(aims);
            let (outputs, review) = method(&study)?;
            study.file(self.world.id, self.repeated_over(), review).map(|()| outputs)
        };
        work().map_err(Problem::standing_for)
    }

    /// For each label of a dimension, the thing with that id.
    fn lined_up<'a, T>(
        &self,
        dimension: &DimensionName,
        things: impl IntoIterator<Item = (&'a str, T)>,
    ) -> Vec<Option<T>> {
        let mut by_id: HashMap<&str, T> = things.into_iter().collect();
        self.labels(dimension).iter().map(|label| by_id.remove(label.text()?)).collect()
    }
}

/// The dimension that the user has named, or the usual one.
fn or_usual(name: &Option<DimensionName>, usual: &str) -> DimensionName {
    name.clone().unwrap_or_else(|| DimensionName::new(usual, &crate::source::Place::of_text("ashlab", usual)))
}

fn rounded(number: f64) -> Fraction {
    Fraction::ratio((number * GRAIN as f64).round() as i128, GRAIN)
}

/// The three outputs of an estimate, kept inside what is `possible`.
fn estimate<T>(things: &[Option<T>], possible: [f64; 2], measure: impl Fn(&T) -> Option<Measure>) -> Vec<Vec<Value>> {
    let column = |cell: &dyn Fn(Measure) -> Value| {
        things.iter().map(|it| it.as_ref().and_then(&measure).map(cell).into()).collect()
    };
    let end = |end: f64| rounded(end.clamp(possible[0], possible[1])).to_f64().into();
    vec![column(&|it| rounded(it.mean).into()), column(&|it| end(it.low())), column(&|it| end(it.high()))]
}

fn column<T, V: Into<Value>>(things: &[Option<T>], cell: impl Fn(&T) -> V) -> Vec<Vec<Value>> {
    vec![things.iter().map(|thing| thing.as_ref().map(&cell).into()).collect()]
}

const ANY: [f64; 2] = [f64::MIN, f64::MAX];
const SHARE: [f64; 2] = [0.0, 1.0];
