//! The numbers that tuning may change, and the space that they span.

use crate::experiment::{Experiment, Loaded};
use crate::simulate::{Edit, Operation};
use crate::source::{Data, Error, Errors, Fraction, Node, Result, Values};

const MAX_LEVERS: usize = 64;

pub struct Lever {
    edit: Edit,
    /// Rising, and with the present value among them.
    pub values: Vec<Fraction>,
    /// The index of the present value.
    pub start: usize,
    /// The knobs that would set it to something else.
    knobs: Vec<String>,
}

/// An index into each lever's values.
pub type Point = Vec<usize>;

pub struct Levers(pub Vec<Lever>);

fn written_levers(table: &Node, above: &str, edits: &mut Vec<Result<Edit>>) {
    for (key, value) in table.entries() {
        let path = format!("{above}{key}");
        if value.table().is_some() && value.get("from").and_then(Node::number).is_none() {
            written_levers(value, &format!("{path}."), edits);
        } else {
            edits.push(Edit::new(&path, value.key_place(), Operation::Set, value));
        }
    }
}

impl Lever {
    /// The edit's value is the list or the range.
    fn new(edit: Edit, loaded: &Loaded, knobs: &[(String, Edit)]) -> Result<Lever> {
        let mut probed = loaded.clone();
        probed.apply(&Edit {
            operation: Operation::Add,
            value: Node::new(Data::Int(0), &edit.place),
            ..edit.clone()
        })?;
        let present = probed.at(&edit).and_then(Node::number).ok_or_else(|| {
            let hint = "vary a number inside it, or put the number in `[params]` and vary that";
            Error::at(&edit.place, format!("`{}` is not a plain number", edit.path.join(".")), hint)
        })?;
        let mut values = Errors::all(edit.value.read::<Values>()?.0.iter().map(Node::read::<Fraction>))?;
        values.push(present.clone());
        values.sort();
        values.dedup();
        let knobs = knobs.iter().filter(|(_, knob)| knob.path == edit.path).map(|(name, _)| name.clone()).collect();
        Ok(Lever { start: values.partition_point(|value| *value < present), values, knobs, edit })
    }

    pub fn edit(&self, index: usize) -> Edit {
        Edit { value: Node::new_number(self.values[index].clone(), &self.edit.value.place), ..self.edit.clone() }
    }

    /// As a share of its range.
    fn distance(&self, index: usize) -> f64 {
        let range = &self.values[self.values.len() - 1] - &self.values[0];
        (&self.values[index] - &self.values[self.start]).abs().checked_div(&range).map_or(0.0, |share| share.to_f64())
    }
}

impl Levers {
    pub fn of(experiment: &Experiment, vary: Option<&Node>) -> Result<Levers> {
        let loaded = &experiment.loaded;
        let knobs = loaded.manifest.get("knobs").into_iter().flat_map(Node::entries).filter_map(|(name, knob)| {
            let path = knob.get("path")?;
            Some((name.to_owned(), Edit::new(path.text()?, &path.place, Operation::Set, knob.get("set")?).ok()?))
        });
        let knobs: Vec<(String, Edit)> = knobs.collect();
        let mut edits = Vec::new();
        match vary {
            Some(table) => written_levers(table, "", &mut edits),
            None => {
                let is_number =
                    |edit: &&Edit| edit.is_in_spec() && loaded.at(edit).is_some_and(|node| node.number().is_some());
                edits.extend(knobs.iter().map(|(_, edit)| edit).filter(is_number).cloned().map(Ok));
            }
        }
        if !(1..=MAX_LEVERS).contains(&edits.len()) {
            let cause =
                format!("tuning needs from 1 to the limit of {MAX_LEVERS} numbers to vary, and has {}", edits.len());
            let hint = "add `[tune.vary]`, with lines like `\"cards.strike.damage\" = { from = 4, to = 9 }`";
            return Err(Error::at(vary.map_or(&loaded.manifest.place, Node::key_place), cause, hint));
        }
        Errors::all(edits.into_iter().map(|edit| Lever::new(edit?, loaded, &knobs))).map(Levers)
    }

    pub fn start(&self) -> Point {
        self.0.iter().map(|lever| lever.start).collect()
    }

    /// The size of a change: each number's, as a share of its range, added up.
    pub fn distance(&self, point: &Point) -> f64 {
        (self.0.iter().zip(point).map(|(lever, &index)| lever.distance(index)).sum::<f64>() * 1e9).round() / 1e9
    }

    pub fn count(&self) -> usize {
        self.0.iter().fold(1, |count, lever| count.saturating_mul(lever.values.len()))
    }

    /// Every point, the nearest first.
    pub fn all(&self) -> Vec<Point> {
        let extend = |points: Vec<Point>, lever: &Lever| {
            points
                .iter()
                .flat_map(|point| (0..lever.values.len()).map(move |index| [&point[..], &[index]].concat()))
                .collect()
        };
        self.nearest_first(self.0.iter().fold(vec![Vec::new()], extend))
    }

    pub fn nearest_first(&self, mut points: Vec<Point>) -> Vec<Point> {
        points.sort_by_cached_key(|point| (self.distance(point).to_bits(), point.clone()));
        points.dedup();
        points
    }

    /// The points that differ by a step or two in one lever, or by a step in each of two.
    pub fn around(&self, point: &Point) -> Vec<Point> {
        let step = |point: &Point| -> Vec<Point> {
            let moves = self.0.iter().enumerate().flat_map(|(axis, lever)| {
                let indices =
                    [point[axis].saturating_sub(1), (point[axis] + 1).min(lever.values.len() - 1), lever.start];
                indices.map(|index| [&point[..axis], &[index], &point[axis + 1..]].concat())
            });
            self.nearest_first(moves.chain([point.clone()]).collect())
        };
        self.nearest_first(step(point).iter().flat_map(step).collect())
    }

    pub fn applied(&self, loaded: &Loaded, point: &Point) -> Result<Loaded> {
        let mut loaded = loaded.clone();
        for (lever, &index) in self.0.iter().zip(point) {
            let edit = lever.edit(index);
            loaded.apply(&edit)?;
            for name in &lever.knobs {
                let values = loaded.manifest.get_mut("knobs").and_then(|knobs| knobs.get_mut(name)?.get_mut("set"));
                if let Some(values) = values {
                    values.data = Data::List(vec![edit.value.clone()].into());
                }
            }
        }
        Ok(loaded)
    }
}
