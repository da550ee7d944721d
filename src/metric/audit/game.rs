//! The audit's metrics about a game as a whole.

use schemars::JsonSchema;
use serde::Deserialize;

use super::super::{DimensionName, Metric, MetricPlan, Slice};
use super::{ANY, SHARE, column, estimate, or_usual, rounded};
use crate::audit::Study;
use crate::audit::skill::PLAYERS;
use crate::expr::{Type, Value};
use crate::game::SEATS;
use crate::source::{Problem, Result};

fn results_of(study: &Study) -> [f64; 2] {
    if study.catalogue.is_versus { SHARE } else { ANY }
}

fn plain_labels(ids: &[&str]) -> Vec<(String, String)> {
    ids.iter().map(|id| ((*id).into(), (*id).into())).collect()
}

/// What each encounter, or each fight of a run, costs `auto`. It raises `SPIKE`.
/// Outputs, by fight: the estimates `value`, which is the HP that it takes, and `fatal`, the share that is not won; and `floor`, where a run meets it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Difficulty {
    /// The name of the fights' dimension: `fight` by default.
    dimension: Option<DimensionName>,
}

impl Metric for Difficulty {
    const KIND: &'static str = "difficulty";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (catalogue, fight) = (plan.audits()?, &or_usual(&self.dimension, "fight"));
        plan.named_dimension(fight, catalogue.fights.into_iter().collect())?;
        ["value", "fatal"].iter().try_for_each(|name| plan.estimate(name, &[fight]))?;
        plan.output("floor", Type::Fraction, &[fight])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| {
            let found = study.difficulty()?;
            let id_of = |site: usize| study.catalogue.fights.get_index(site).map_or("", |(id, _)| id);
            let rows = &slice
                .lined_up(&or_usual(&self.dimension, "fight"), found.fights.iter().map(|it| (id_of(it.site), it)));
            let outputs = [
                estimate(rows, ANY, |it| Some(it.cost)),
                estimate(rows, SHARE, |it| Some(it.fatal)),
                column(rows, |it| it.floor.map(rounded)),
            ];
            Ok((outputs.concat(), found.review))
        })
    }
}

/// How far each seat's share of wins lies above the average, with `auto` in all of them. It raises `SEAT_EDGE`. Output, by seat: the estimate `value`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SeatEdge {
    /// The name of the seats' dimension: `seat` by default.
    dimension: Option<DimensionName>,
}

impl Metric for SeatEdge {
    const KIND: &'static str = "seat_edge";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (players, seat) = (plan.audits()?.players, &or_usual(&self.dimension, "seat"));
        plan.named_dimension(seat, plain_labels(&SEATS[..players]))?;
        plan.estimate("value", &[seat])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| {
            let found = study.seat_edges()?;
            let rows = &slice.lined_up(&or_usual(&self.dimension, "seat"), SEATS.into_iter().zip(found.edges));
            Ok((estimate(rows, ANY, |edge| Some(*edge)), found.review))
        })
    }
}

/// How each way to play fares. The ways are a duel's decks, or else the groups of cards that do or read the same thing. It raises `ONE_WAY_TO_PLAY`.
/// Outputs, by way: the estimate `value`; its `cards`, as a sample deck or a buy order; and `viable`, unless it is clearly far behind. `gap` is the best less the worst,
/// and `counters` counts the fights or decks against which the best way is clearly beaten.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ways {
    /// The name of the ways' dimension: `way` by default.
    dimension: Option<DimensionName>,
}

impl Metric for Ways {
    const KIND: &'static str = "ways";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let (catalogue, way) = (plan.audits()?, &or_usual(&self.dimension, "way"));
        plan.named_dimension(way, catalogue.themes().into_iter().map(|theme| (theme.id, theme.name)).collect())?;
        plan.estimate("value", &[way])?;
        plan.output("cards", Type::Text, &[way])?;
        plan.output("viable", Type::Boolean, &[way])?;
        plan.output("gap", Type::Fraction, &[])?;
        plan.output("counters", Type::Integer, &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| {
            let found = study.ways()?;
            let rows =
                &slice.lined_up(&or_usual(&self.dimension, "way"), found.ways.iter().map(|it| (&*it.theme.id, it)));
            let [best, worst] =
                [f64::max, f64::min].map(|pick| found.ways.iter().map(|it| it.result.mean).reduce(pick));
            let outputs = [
                estimate(rows, results_of(study), |it| Some(it.result)),
                column(rows, |it| Value::from(&*it.sample)),
                column(rows, |it| it.is_viable),
                vec![
                    vec![best.zip(worst).map(|(best, worst)| rounded(best - worst)).into()],
                    vec![found.counters.into()],
                ],
            ];
            Ok((outputs.concat(), found.review))
        })
    }
}

/// How much skill matters: the result of a `random` player, a `naive` one and `auto`, each against `auto` where there are other players.
/// Outputs: the estimate `value`, by player; and `worth`, what each card is worth among naive players. Notes name the verdicts that change.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Skill {
    /// The name of the players' dimension: `player` by default.
    dimension: Option<DimensionName>,
}

impl Metric for Skill {
    const KIND: &'static str = "skill";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        let player = &or_usual(&self.dimension, "player");
        plan.audits()?;
        plan.named_dimension(player, plain_labels(&PLAYERS))?;
        plan.estimate("value", &[player])?;
        plan.estimate("worth", &[&or_usual(&None, "card")])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        slice.audit(|study| {
            let found = study.skill()?;
            let twins = |&(item, worth)| study.catalogue.twins_of(item).map(move |twin| (&*twin.id, worth));
            let players = &slice.lined_up(&or_usual(&self.dimension, "player"), PLAYERS.into_iter().zip(found.results));
            let cards = &slice.lined_up(&or_usual(&None, "card"), found.worths.iter().flat_map(twins));
            let outputs = [estimate(players, results_of(study), |it| Some(*it)), estimate(cards, ANY, |it| Some(*it))];
            Ok((outputs.concat(), found.review))
        })
    }
}
