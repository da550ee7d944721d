//! The audit's metrics about cards.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::super::{DimensionName, Metric, MetricPlan, Slice};
use super::{ANY, column, estimate, or_usual, rounded};
use crate::audit::{NOT_JUDGED, Verdict, worth};
use crate::expr::{Type, Value};
use crate::game::battle::text::Wording;
use crate::source::{Problem, Result};

/// What each card is worth to `auto`, in decks that people would have: in the chance of a win between players, and otherwise in the HP that it saves in a fight.
/// It raises `TOO_STRONG` and `TOO_WEAK`. Outputs, by card: the estimates `value`, `early`, `late` and `best`; `partners`, which make its best deck,
/// half of whose gain counts in a run's `early`;
/// `picked`, the share of the games offering it in which `auto` takes it; `best_against` and `worst_against`, where fights clearly differ;
/// `rule`, in words, and the designer's own `text`; `cost`; `fair`, its fair cost as text, where other costs were played; `verdict`; `games`;
/// and `rank`, by worth, with a deck's cards before any others, such as potions. `open` counts the verdicts that more games might change.
/// `foe_hp` and `foe_damage` are 100, unless the foes had to be scaled: they are then the percentages that were played.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Worth {
    /// `cards` by default, or `relics`: the statuses that a player starts with, or that a run's pools give.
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
        let texts = ["partners", "best_against", "worst_against", "fair", "verdict", "rule", "text"];
        texts.into_iter().try_for_each(|name| plan.output(name, Type::Text, along))?;
        plan.output("picked", Type::Fraction, along)?;
        ["cost", "games", "rank"].into_iter().try_for_each(|name| plan.output(name, Type::Integer, along))?;
        ["open", "foe_hp", "foe_damage"].into_iter().try_for_each(|name| plan.output(name, Type::Integer, &[]))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| {
            let (found, catalogue) = (study.worth(self.of == Goods::Relics)?, &study.catalogue);
            let items = catalogue.items.iter().filter(|item| item.zone.is_none() == (self.of == Goods::Relics));
            let by_item = HashMap::<usize, _>::from_iter(found.worths.iter().map(|it| (it.appraisal.item, it)));
            let listed =
                items.filter(|_| !by_item.is_empty()).map(|item| (&*item.id, (item, by_item.get(&item.twin).copied())));
            let all = &slice.lined_up(&self.dimension(), listed);
            let rows = &Vec::from_iter(all.iter().map(|row| row.and_then(|(_, worth)| worth)));
            let names =
                |cards: &[usize]| Vec::from_iter(cards.iter().map(|card| &*catalogue.items[*card].name)).join(", ");
            let wording = Wording::of(&study.subject.spec()?, slice.is_chinese())?;
            let ids = slice.labels(&self.dimension());
            let ids = &Vec::from_iter(ids.iter().map(Value::text));
            let section = if self.of == Goods::Cards { "cards" } else { "statuses" };
            let open = found.worths.iter().filter(|it| it.appraisal.verdict == Verdict::Open).count();
            let standing = |worth::Worth { appraisal, .. }: &worth::Worth| {
                (catalogue.items[appraisal.item].zone == Some(catalogue.home), appraisal.all.mean)
            };
            let mut standings = Vec::from_iter(rows.iter().flatten().map(|worth| standing(worth)));
            standings.sort_by(|one, other| other.0.cmp(&one.0).then(other.1.total_cmp(&one.1)));
            let outputs = [
                estimate(rows, ANY, |it| Some(it.appraisal.all)),
                estimate(rows, ANY, |it| Some(it.appraisal.halves?[0])),
                estimate(rows, ANY, |it| Some(it.appraisal.halves?[1])),
                estimate(rows, ANY, |it| Some(it.best.as_ref()?.0)),
                column(rows, |it| it.best.as_ref().map(|(_, partners)| Value::from(&*names(partners)))),
                column(rows, |it| Value::from(it.sites.as_ref().map(|sites| &*sites[0]))),
                column(rows, |it| Value::from(it.sites.as_ref().map(|sites| &*sites[1]))),
                column(rows, |it| Value::from(it.fair.as_deref())),
                column(all, |(_, worth)| worth.map_or(NOT_JUDGED, |it| it.appraisal.verdict_name())),
                column(ids, |id| Value::from(wording.rule(section, id).as_deref())),
                column(ids, |id| Value::from(wording.label(section, id))),
                column(rows, |it| it.picked.map(rounded)),
                column(all, |(item, _)| catalogue.cost(item)),
                column(rows, |it| it.appraisal.all.games as usize),
                column(rows, |it| 1 + standings.partition_point(|other| *other > standing(it))),
                vec![vec![(!found.worths.is_empty()).then_some(open).into()]],
                vec![vec![found.foes.map_or(100, |foes| foes.hp).into()]],
                vec![vec![found.foes.map_or(100, |foes| foes.damage).into()]],
            ];
            Ok((outputs.concat(), found.review))
        })
    }
}

/// What sets of cards gain together over what they would if they had nothing to do with each other: pairs, a card with two that feed it, and copies of one.
/// It raises `BROKEN_PAIR`. Outputs, by set: the estimates `drill`, from a first few games, and `value`, from fresh games of the likeliest; and `rank`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Combos {
    /// The name of the sets' dimension: `pair` by default.
    dimension: Option<DimensionName>,
}

impl Metric for Combos {
    const KIND: &'static str = "combos";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (catalogue, pair) = (plan.audits()?, &or_usual(&self.dimension, "pair"));
        plan.named_dimension(pair, catalogue.combos().iter().map(|it| catalogue.combo_label(it)).collect())?;
        ["value", "drill"].iter().try_for_each(|name| plan.estimate(name, &[pair]))?;
        plan.output("rank", Type::Integer, &[pair])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| {
            let found = study.combos()?;
            let ids = Vec::from_iter(found.synergies.iter().map(|it| study.catalogue.combo_label(&it.combo).0));
            let rows = &slice.lined_up(&or_usual(&self.dimension, "pair"), ids.iter().map(String::as_str).zip(0..));
            let outputs = [
                estimate(rows, ANY, |at: &usize| found.synergies[*at].value),
                estimate(rows, ANY, |at| Some(found.synergies[*at].rough)),
                column(rows, |at| at + 1),
            ];
            Ok((outputs.concat(), found.review))
        })
    }
}

/// How many small sets of cards let a turn go on for ever and gain something by it, or set off triggers that never end. It raises `INFINITE` for each.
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
