//! The audit's metrics about cards.

use schemars::JsonSchema;
use serde::Deserialize;

use super::super::{DimensionName, Metric, MetricPlan, Slice};
use super::{ANY, column, estimate, or_usual};
use crate::audit::worth::Verdict;
use crate::expr::{Type, Value};
use crate::source::{Problem, Result};

/// What each card is worth to `auto`, in decks that people would have: in the chance of a win between players, and otherwise in the HP left by a win.
/// It raises `TOO_STRONG` and `TOO_WEAK`. Outputs, by card: the estimates `value`, `early`, `late` and `best`; `partners`, which make its best deck;
/// `cost`; `fair`, its fair cost as text; `verdict`; and `games`. `open` counts the verdicts that more games might change.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Worth {
    /// `cards` by default, or `relics`: the statuses that a run's pools give.
    #[serde(default)]
    of: Goods,
    /// The name of the relics' dimension: `relic` by default.
    dimension: Option<DimensionName>,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Goods {
    #[default]
    Cards,
    Relics,
}

impl Worth {
    fn dimension(&self) -> DimensionName {
        if self.of == Goods::Cards { or_usual(&None, "card") } else { or_usual(&self.dimension, "relic") }
    }
}

impl Metric for Worth {
    const KIND: &'static str = "worth";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (catalogue, along) = (plan.audits()?, &[&self.dimension()]);
        if self.of == Goods::Relics {
            let relics = catalogue.items.iter().filter(|item| item.zone.is_none());
            plan.named_dimension(along[0], relics.map(|item| (item.id.clone(), item.name.clone())).collect())?;
        }
        ["value", "early", "late", "best"].iter().try_for_each(|name| plan.estimate(name, along))?;
        let (text, whole) = (Type::Text, Type::Integer);
        let plain = [("partners", text), ("cost", whole), ("fair", text), ("verdict", text), ("games", whole)];
        plain.into_iter().try_for_each(|(name, ty)| plan.output(name, ty, along))?;
        plan.output("open", whole, &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| {
            let (found, catalogue) = (study.worth(self.of == Goods::Relics)?, &study.catalogue);
            let items = &catalogue.items;
            let rows =
                &slice.lined_up(&self.dimension(), found.worths.iter().map(|it| (&*items[it.appraisal.item].id, it)));
            let best = |it: &&crate::audit::worth::Worth| {
                it.best.clone().filter(|(best, _)| best.mean > it.appraisal.all.mean)
            };
            let names = |cards: Vec<usize>| Vec::from_iter(cards.into_iter().map(|card| &*items[card].name)).join(", ");
            let open = found.worths.iter().filter(|it| it.appraisal.verdict == Verdict::Open).count();
            let outputs = [
                estimate(rows, ANY, |it| Some(it.appraisal.all)),
                estimate(rows, ANY, |it| Some(it.appraisal.halves?[0])),
                estimate(rows, ANY, |it| Some(it.appraisal.halves?[1])),
                estimate(rows, ANY, |it| Some(best(it).map_or(it.appraisal.all, |(best, _)| best))),
                column(rows, |it| best(it).map(|(_, partners)| Value::from(&*names(partners)))),
                column(rows, |it| catalogue.cost(&items[it.appraisal.item])),
                column(rows, |it| Value::from(it.fair.as_deref())),
                column(rows, |it| it.appraisal.verdict_name()),
                column(rows, |it| it.appraisal.all.games as usize),
                vec![vec![(!found.worths.is_empty()).then_some(open).into()]],
            ];
            Ok((outputs.concat(), found.review))
        })
    }
}

/// What pairs of cards gain together over the two apart. In a large game only the likeliest are played.
/// It raises `BROKEN_PAIR`. Outputs, by pair: the estimates `value`, in play, and `drill`, against foes who stand still; and `rank`, by `drill` if there is that.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Combos {
    /// The name of the pairs' dimension: `pair` by default.
    dimension: Option<DimensionName>,
}

impl Metric for Combos {
    const KIND: &'static str = "combos";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (catalogue, pair) = (plan.audits()?, &or_usual(&self.dimension, "pair"));
        plan.named_dimension(
            pair,
            catalogue.screened_pairs().into_iter().map(|it| catalogue.pair_label(it)).collect(),
        )?;
        ["value", "drill"].iter().try_for_each(|name| plan.estimate(name, &[pair]))?;
        plan.output("rank", Type::Integer, &[pair])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| {
            let found = study.pairs()?;
            let ids = Vec::from_iter(found.synergies.iter().map(|it| study.catalogue.pair_label(it.pair).0));
            let rows = &slice.lined_up(&or_usual(&self.dimension, "pair"), ids.iter().map(String::as_str).zip(0..));
            let outputs = [
                estimate(rows, ANY, |at: &usize| found.synergies[*at].in_play),
                estimate(rows, ANY, |at| found.synergies[*at].in_drills),
                column(rows, |at| at + 1),
            ];
            Ok((outputs.concat(), found.review))
        })
    }
}

/// How many small sets of cards let a turn go on for ever, and gain something by it. It raises `INFINITE` for each.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Loops {}

impl Metric for Loops {
    const KIND: &'static str = "loops";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        plan.audits()?;
        plan.output("", Type::Integer, &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| study.loops().map(|found| (vec![vec![found.loops.into()]], found.review)))
    }
}
