use std::collections::BTreeMap;

use crate::expr::{Type, Value};
use crate::source::{MAX_LABELS, Problem, suggest};

/// A named axis, with a label for each position on it.
#[derive(Clone, Debug)]
pub struct Dimension {
    /// Its place in the one fixed order of an experiment's dimensions.
    pub(crate) id: usize,
    pub(crate) name: String,
    /// What people are shown for the dimension itself.
    pub(crate) title: String,
    pub(crate) ty: Type,
    labels: Vec<Value>,
    shown: Vec<Option<String>>,
    /// Labels that `--only` left out stay here, with no position.
    positions: BTreeMap<Value, Option<usize>>,
    keeps_first: bool,
}

impl Dimension {
    /// Each label may come with the name that people are shown for it.
    pub(crate) fn new(
        name: &str,
        labels: impl IntoIterator<Item = (Value, Option<String>)>,
    ) -> Result<Dimension, Problem> {
        let (labels, shown): (Vec<_>, Vec<_>) = labels.into_iter().unzip();
        if labels.is_empty() || labels.len() > MAX_LABELS {
            let cause = format!("`{name}` has {} labels", labels.len());
            return Err(Problem::new(cause, format!("give it at least one, and at most the limit of {MAX_LABELS}")));
        }
        let mixed =
            || Problem::new(format!("the labels of `{name}` are of different types"), "use all numbers, or all text");
        let ty = Type::of_all(&labels).ok_or_else(mixed)?;
        let mut positions = BTreeMap::new();
        for (index, label) in labels.iter().enumerate() {
            if positions.insert(label.clone(), Some(index)).is_some() {
                return Err(Problem::new(format!("`{name}` has the label `{label}` twice"), "remove one of them"));
            }
        }
        Ok(Dimension { id: 0, name: name.into(), title: name.into(), ty, labels, shown, positions, keeps_first: true })
    }

    pub(crate) fn numbered(self, id: usize) -> Dimension {
        Dimension { id, ..self }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn labels(&self) -> &[Value] {
        &self.labels
    }

    pub(crate) fn len(&self) -> usize {
        self.labels.len()
    }

    /// What people are shown for a position: its name, or else its label.
    pub(crate) fn shown(&self, index: usize) -> String {
        self.shown[index].clone().unwrap_or_else(|| self.labels[index].to_string())
    }

    /// For a legend or a column's head, where a bare number would not say what it is.
    pub(crate) fn captioned(&self, index: usize) -> String {
        if self.ty.is_number() { format!("{} = {}", self.title, self.shown(index)) } else { self.shown(index) }
    }

    /// `None` is a label that exists but is not part of this run.
    pub(crate) fn find(&self, label: &Value) -> Result<Option<usize>, Problem> {
        self.positions.get(label).copied().ok_or_else(|| self.unknown(&label.to_string()))
    }

    /// Each label and each name that is shown for one, with its position unless `--only` left it out.
    pub(crate) fn every_name(&self) -> impl Iterator<Item = (String, Option<usize>)> {
        let shown = self.shown.iter().enumerate().filter_map(|(index, shown)| Some((shown.clone()?, Some(index))));
        shown.chain(self.positions.iter().map(|(label, position)| (label.to_string(), *position)))
    }

    /// The position of the label that was written first, unless `--only` left it out.
    pub(crate) fn first_written(&self) -> Option<usize> {
        self.keeps_first.then_some(0)
    }

    fn unknown(&self, label: &str) -> Problem {
        let hint = suggest(label, self.labels.iter().take(10_000).map(Value::to_string));
        Problem::new(format!("`{}` has no label `{label}`", self.name), hint)
    }

    /// The position of a label as it is typed on the command line.
    pub(crate) fn find_written(&self, text: &str) -> Result<usize, Problem> {
        let number = Value::from(crate::source::Fraction::from_decimal(text));
        self.labels
            .iter()
            .position(|label| *label == number || label.to_string() == text)
            .ok_or_else(|| self.unknown(text))
    }

    /// Keeps the labels that are written as `wanted`, and gives the positions that they had.
    pub(crate) fn keep_only(&mut self, wanted: &[String]) -> Result<Vec<usize>, Problem> {
        let mut kept = wanted.iter().map(|text| self.find_written(text)).collect::<Result<Vec<_>, _>>()?;
        kept.sort_unstable();
        kept.dedup();
        self.keeps_first &= kept.first() == Some(&0);
        for position in self.positions.values_mut() {
            *position = position.and_then(|old| kept.binary_search(&old).ok());
        }
        self.labels = kept.iter().map(|&old| self.labels[old].clone()).collect();
        self.shown = kept.iter().map(|&old| self.shown[old].clone()).collect();
        Ok(kept)
    }
}
