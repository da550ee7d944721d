//! The metric that mends what an audit finds.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::super::{Metric, MetricPlan, Slice};
use super::{ANY, SHARE, column, estimate, or_usual};
use crate::audit::{Aims, RARITY};
use crate::expr::{Type, Value};
use crate::sheet::fold;
use crate::source::{Error, Errors, Fraction, Node, Placed, Problem, Result, dotted_path};

const USUAL_CHANGES: usize = 20;

/// The fewest changes to cards, relics and enemies that leave an audit with no finding and no dead card, and the game as hard as it was.
/// Each change is a finding with a `fix`, and what is left is `UNMENDED`. Outputs, by card: the estimates `before` and `after`, which are its worth;
/// `change`, as text; and `moved`, whether it was changed or its worth moved. Then the estimates `clear_before` and `clear_after`, and the counts `changes` and `left`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Patch {
    /// The ids of cards, relics and enemies that stay as they are.
    #[serde(default)]
    lock: Vec<Placed<String>>,
    /// For each value of the cards' field `rarity`, the least and the most that such a card may be worth, in the audit's unit.
    #[serde(default)]
    bands: IndexMap<String, Placed<[Fraction; 2]>>,
    /// The share of games that `auto` is to win, from 0 to 1. By default it stays as it is.
    clear_rate: Option<Placed<Fraction>>,
    /// The most numbers to change: 20 by default.
    #[schemars(range(min = 1, max = 1000))]
    max_changes: Option<usize>,
}

impl Patch {
    fn aims(&self) -> Aims {
        let band = |(rarity, ends): (&String, &Placed<[Fraction; 2]>)| {
            (rarity.clone(), [ends.value[0].to_f64(), ends.value[1].to_f64()])
        };
        Aims {
            locked: self.lock.iter().map(|id| id.value.clone()).collect(),
            bands: self.bands.iter().map(band).collect(),
            clear_rate: self.clear_rate.as_ref().map(|rate| rate.value.to_f64()),
            most_changes: self.max_changes.unwrap_or(USUAL_CHANGES),
        }
    }
}

impl Metric for Patch {
    const KIND: &'static str = "patch";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (catalogue, card, mut errors) = (plan.audits()?, &[&or_usual(&None, "card")], Errors::default());
        let spec = &catalogue.spec;
        let ids = || ["cards", "statuses", "enemies"].into_iter().filter_map(|it| spec.get(it)).flat_map(Node::keys);
        for id in self.lock.iter().filter(|id| ids().all(|known| known != id.value)) {
            errors.add(Problem::unknown("card, status or enemy", &id.value, ids()).at(&id.place));
        }
        let written = catalogue.items.iter().filter_map(|item| item.entry.get(RARITY));
        let rarities = Vec::from_iter(written.chain(spec.at(["card_fields", RARITY])).filter_map(Node::text));
        for (rarity, band) in &self.bands {
            if rarities.is_empty() {
                let hint = "add `card_fields.rarity = \"\"` to the spec; each card, or a sheet's column, can then give its own";
                errors.add(Error::at(&band.place, "no card has a rarity", hint));
            } else if rarities.iter().all(|known| fold(known) != fold(rarity)) {
                errors.add(Problem::unknown(RARITY, rarity, rarities.iter().copied()).at(&band.place));
            } else if band.value[0] >= band.value[1] {
                errors.add(Error::at(&band.place, "this band is empty", "write the least worth, and then the most"));
            }
        }
        match &self.clear_rate {
            Some(rate) if catalogue.is_versus => {
                errors.add(Error::at(&rate.place, "a game between players has no clear rate", "take this out"))
            }
            Some(rate) if !(0.0..=1.0).contains(&rate.value.to_f64()) => {
                errors.add(Error::at(&rate.place, "a clear rate is a share, from 0 to 1", "write 0.4 for 40%"))
            }
            _ => {}
        }
        errors.check()?;
        ["before", "after"].iter().try_for_each(|name| plan.estimate(name, card))?;
        plan.output("change", Type::Text, card)?;
        plan.output("moved", Type::Boolean, card)?;
        ["clear_before", "clear_after"].iter().try_for_each(|name| plan.estimate(name, &[]))?;
        ["changes", "left"].iter().try_for_each(|name| plan.output(name, Type::Integer, &[]))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let aims = self.aims();
        slice.audit_for(Some(&aims), |study| {
            let found = study.patch(&aims, slice.is_chinese())?;
            let ids = slice.labels(&or_usual(&None, "card"));
            let ids = &Vec::from_iter(ids.iter().map(Value::text));
            let change = |id: &&str| {
                let own = found.changes.iter().filter(|mend| mend.path[..2] == ["cards", *id]);
                let own =
                    Vec::from_iter(own.map(|it| format!("{} {} → {}", dotted_path(&it.path[2..]), it.from, it.to)));
                Value::from((!own.is_empty()).then(|| own.join(", ")).as_deref())
            };
            let moved = found.moved("cards");
            let outputs = [
                estimate(ids, ANY, |id| Some(found.worths("cards", id)?[0])),
                estimate(ids, ANY, |id| Some(found.worths("cards", id)?[1])),
                column(ids, change),
                column(ids, |id| found.has_changed("cards", id) || moved.contains(id)),
                estimate(&[found.before.clear_rate], SHARE, |rate| Some(*rate)),
                estimate(&[found.after.clear_rate], SHARE, |rate| Some(*rate)),
                vec![vec![found.changes.len().into()], vec![found.left.into()]],
            ];
            Ok((outputs.concat(), found.review))
        })
    }
}
