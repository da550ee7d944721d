//! Thresholds, and the findings that they make.

use std::cell::LazyCell;

use indexmap::IndexMap;

use super::manifest::ThresholdSpec;
use super::plan::{Names, Planner};
use crate::array::{Bounds, ORIGIN, Position, Range, Shape, Store};
use crate::expr::{Checked, Value};
use crate::metric::Namespace;
use crate::render::{Finding, Lang, Message, Severity, undotted};
use crate::source::{Error, Errors, Place, Result};

/// The multiples of the sample that are tried, to see which would settle an inconclusive cell.
const GROWTH: [f64; 14] = [1.5, 2.0, 3.0, 5.0, 7.0, 10.0, 15.0, 20.0, 30.0, 50.0, 100.0, 300.0, 1000.0, 10_000.0];

pub struct Threshold {
    pub id: String,
    severity: Severity,
    pub condition: Checked,
    message: Option<Message>,
    /// With names in place of ids.
    for_people: Option<Message>,
    /// The names that the message may read, and their symbols.
    visible: Vec<(String, usize)>,
}

impl ThresholdSpec {
    pub fn plan(&self, id: &str, place: &Place, planner: &mut Planner) -> Result<Threshold> {
        let (severity, formula) = match (&self.fail_if, &self.warn_if) {
            (Some(formula), None) => (Severity::Hard, formula),
            (None, Some(formula)) => (Severity::Soft, formula),
            _ => {
                return Err(Error::at(
                    place,
                    format!("`{id}` needs exactly one of `fail_if` and `warn_if`"),
                    "write `warn_if = \"x > 0\"`",
                ));
            }
        };
        let condition = planner.check(formula).and_then(Checked::condition);
        let own = planner.names.own.clone();
        let is_column = |name: &&str| name.split_once('.').is_some_and(|(head, _)| own.contains_key(head));
        let columns: Vec<&str> = own.keys().map(String::as_str).filter(is_column).collect();
        let space = &planner.names.store.space;
        let message = self.message.as_ref().map(|text| Message::new(text, space.clone(), &columns)).transpose();
        let (condition, message) = Errors::both(condition, message)?;
        let behind = own.iter().filter_map(|(name, symbol)| {
            Some((name.as_str(), planner.names.about[*symbol].style.labels.as_ref()?.name()))
        });
        let labels = Vec::from_iter(
            space.axes.iter().filter(|axis| !axis.ty.is_number()).map(|axis| (axis.name(), axis.name())).chain(behind),
        );
        let for_people =
            self.message.as_ref().and_then(|text| Message::for_people(text, space.clone(), &columns, &labels));
        let mut visible: IndexMap<String, usize> = IndexMap::new();
        if let Some(message) = message
            .as_ref()
            .filter(|message| !planner.is_blocked_by_any(&[&message.variables[..], &message.foreign_names].concat()))
        {
            let names = &planner.names;
            let labels = names
                .store
                .space
                .only(names.used)
                .axes
                .into_iter()
                .map(|axis| (axis.name.clone(), names.labels[axis.id]));
            let mut built_ins: Vec<_> = names.built_ins.clone().into_iter().collect();
            built_ins.sort();
            let renamed = columns.iter().map(|column| (undotted(column), own[*column]));
            visible.extend(built_ins.into_iter().chain(renamed).chain(labels).chain(own.clone()));
            message.check_names(&visible.keys().map(String::as_str).collect::<Vec<_>>())?;
        }
        Ok(Threshold {
            id: id.into(),
            severity,
            condition,
            message,
            for_people,
            visible: visible.into_iter().collect(),
        })
    }
}

pub fn labels_at(shape: &Shape, position: &Position) -> IndexMap<String, serde_json::Value> {
    shape.axes.iter().map(|axis| (axis.name.clone(), axis.labels()[position[axis.id]].to_json())).collect()
}

/// What a threshold is judged against.
pub struct Evidence<'a> {
    pub names: &'a Names,
    pub store: &'a Store,
    pub bounds: &'a Bounds<'a>,
    /// It is 0 where nothing was simulated.
    pub seeds: u64,
    pub lang: Lang,
}

impl Threshold {
    pub fn judge(&self, evidence: &Evidence, cap: usize) -> Result<Vec<Finding>> {
        let Evidence { names, store, bounds, lang, .. } = *evidence;
        let verdicts = store.compute(&self.condition)?;
        let root = &self.condition.root;
        let ranges = bounds.is_unsure(root).then(|| bounds.ranges(root));
        let is_open = |cell: usize| ranges.as_ref().is_some_and(|ranges| matches!(ranges[cell], Range::Between(..)));
        let mut cells: Vec<usize> =
            (0..verdicts.values().len()).filter(|&cell| is_open(cell) || verdicts.values()[cell].is_true()).collect();
        if cells.is_empty() && verdicts.values().iter().all(Value::is_missing) {
            return Ok(vec![Finding::new(&self.id, self.severity, IndexMap::new(), lang.word("all_missing").into())]);
        }
        // What is sure comes first, so that the cap never hides it behind what is not.
        cells.sort_by_key(|&cell| is_open(cell));
        let margins = if cells.len() > 1 { names.margins(root, store).1 } else { Vec::new() };
        let excess = |cell: usize| margins.get(cell).copied().flatten().map_or(0.0, |margin| margin.excess);
        let more = cells.len().checked_sub(cap).filter(|more| *more > 0);
        if more.is_some() {
            cells.sort_by(|one, other| {
                is_open(*one).cmp(&is_open(*other)).then(excess(*other).total_cmp(&excess(*one)))
            });
        }
        cells.truncate(cap);
        let mut findings = Errors::all(cells.iter().map(|&cell| {
            let position = verdicts.shape.position(cell, &ORIGIN);
            let render = |message: &Message| {
                let arrays = self
                    .visible
                    .iter()
                    .map(|(name, symbol)| (name.as_str(), &store.arrays[*symbol], names.about[*symbol].style.digits));
                message.render(arrays, &verdicts.shape, &position, is_open(cell))
            };
            let message = self.message.as_ref().map_or(Ok(self.condition.formula.text()), render)?;
            let bare = self
                .message
                .is_none()
                .then(|| lang.phrase(if is_open(cell) { "may_hold" } else { "holds" }, &[&message]));
            Ok(Finding {
                sentence: self.for_people.as_ref().and_then(|message| render(message).ok()).or(bare),
                inconclusive: is_open(cell),
                excess: excess(cell),
                ..Finding::new(&self.id, self.severity, labels_at(&verdicts.shape, &position), message)
            })
        }))?;
        let growth = self.growth_to_settle(&cells, is_open, evidence);
        // What stays open when every interval is narrowed to a point rests on an estimate that has none.
        let at_points = LazyCell::new(|| names.bounds(store, 0.0).ranges(root));
        for ((finding, growth), &cell) in
            findings.iter_mut().zip(growth).zip(&cells).filter(|(_, cell)| is_open(**cell))
        {
            finding.seeds_needed =
                growth.filter(|_| evidence.seeds > 0).map(|growth| (growth * evidence.seeds as f64).ceil() as u64);
            let advice = match (finding.seeds_needed, growth) {
                (Some(seeds), _) => lang.phrase("settle_seeds", &[&seeds]),
                (None, Some(growth)) => lang.phrase("settle_sample", &[&growth]),
                (None, None) if matches!(at_points[cell], Range::Between(..)) => lang.word("settle_no_interval").into(),
                (None, None) => lang.word("settle_never").into(),
            };
            finding.sentence.iter_mut().chain([&mut finding.message]).for_each(|text| *text += &format!(" — {advice}"));
        }
        if let Some(last) = findings.last_mut() {
            last.more = more;
        }
        Ok(findings)
    }

    /// How many times the sample would settle each open cell, if the estimates stayed where they are.
    fn growth_to_settle(
        &self,
        cells: &[usize],
        is_open: impl Fn(usize) -> bool,
        evidence: &Evidence,
    ) -> Vec<Option<f64>> {
        let mut needed = vec![None; cells.len()];
        for growth in GROWTH {
            if cells.iter().zip(&needed).all(|(&cell, needed)| !is_open(cell) || needed.is_some()) {
                break;
            }
            let ranges = evidence.names.bounds(evidence.store, 1.0 / growth.sqrt()).ranges(&self.condition.root);
            for (&cell, needed) in cells.iter().zip(&mut needed) {
                *needed = needed.or(matches!(ranges[cell], Range::Known(_)).then_some(growth));
            }
        }
        needed
    }
}
