use indexmap::{IndexMap, IndexSet};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{DimensionName, Metric, MetricPlan, Slice};
use crate::expr::{Checked, Formula, Type, Value};
use crate::solve::draws::{Dealer, Mulligan, Opening};
use crate::source::{Error, Many, Placed, Problem, Result};

const MAX_GROUPS: usize = 12;
const MAX_CARDS: i64 = 1000;
const MAX_TURNS: u32 = 200;
const MAX_MULLIGANS: u32 = 20;

/// The exact chance that the cards drawn so far meet a condition. Outputs: `chance`, by turn; and `mulliganed`, the chance that the first hand goes back.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DrawOdds {
    /// How many cards each group has, as in `{ land = 24, bolt = 4 }`. No card is in two.
    groups: Placed<IndexMap<String, Formula>>,
    /// How many cards the whole deck has: by default, only those of the groups.
    deck: Option<Formula>,
    /// The size of the first hand.
    hand: Formula,
    /// A condition on how many of each group were drawn. It may read `turn` and knobs.
    want: Formula,
    /// The last turn: 1 by default.
    #[schemars(range(min = 1, max = MAX_TURNS))]
    turns: Option<u32>,
    /// The cards drawn on the first turn, besides the hand: 0 by default.
    first_draw: Option<Formula>,
    /// The cards drawn on each later turn: 1 by default.
    draw: Option<Formula>,
    /// A condition on the first hand. One that fails it is sent back.
    keep: Option<Formula>,
    /// How many hands may be sent back: 1 by default. The last is always kept.
    #[schemars(range(max = MAX_MULLIGANS))]
    mulligans: Option<u32>,
    /// `free` by default: a new hand of the same size. `smaller`: one card fewer each time. `london`: a whole hand, of which one card for each mulligan
    /// goes under the deck, from the cards of no group first and then from the group named last. `partial`: once, new cards for those not in `hold`.
    #[serde(default)]
    mulligan: Mulligan,
    /// With `partial`: the groups whose cards stay in the hand.
    #[serde(default)]
    hold: Many<Placed<String>>,
    /// The name of the turns' dimension: `turn` by default.
    dimension: Option<DimensionName>,
}

impl DrawOdds {
    fn turn(&self) -> DimensionName {
        self.dimension.clone().unwrap_or_else(|| DimensionName::new("turn", self.want.place()))
    }

    fn sizes(&self) -> impl Iterator<Item = &Formula> {
        self.groups.values().chain([&self.hand]).chain([&self.deck, &self.first_draw, &self.draw].into_iter().flatten())
    }

    /// The names in the conditions that are the manifest's.
    fn outer_names(&self) -> IndexSet<String> {
        let names = self.keep.iter().chain([&self.want]).flat_map(Formula::names);
        names.filter(|name| !self.groups.contains_key(name) && name != "turn").collect()
    }

    /// It reads the groups, then `turn`, then the outer names.
    fn condition(&self, formula: &Formula, outer: impl Iterator<Item = Type>) -> Result<Checked> {
        let own = self.groups.keys().cloned().chain(["turn".into()]).map(|name| (name, Type::Integer));
        formula.check_row(&Vec::from_iter(own.chain(self.outer_names().into_iter().zip(outer))))?.condition()
    }

    fn odds(&self, slice: &Slice) -> Result<Vec<Vec<Value>>> {
        let count = |(nth, formula): (usize, &Formula)| {
            let value = &slice.input(nth)[0];
            let refuse = || {
                Error::at(
                    formula.place(),
                    format!("{value} is no count of cards"),
                    format!("the limit is 0 to {MAX_CARDS}"),
                )
            };
            value.to_i64().filter(|count| (0..=MAX_CARDS).contains(count)).map(|count| count as u64).ok_or_else(refuse)
        };
        let mut counts = self.sizes().enumerate().map(count).collect::<Result<Vec<_>>>()?.into_iter();
        let outer = Vec::from_iter((0..self.outer_names().len()).map(|nth| slice.input(counts.len() + nth)[0].clone()));
        let mut deck = Vec::from_iter(counts.by_ref().take(self.groups.len()));
        let (grouped, hand) = (deck.iter().sum::<u64>(), counts.next().unwrap_or(0));
        let [size, first_draw, draw] = [(&self.deck, grouped), (&self.first_draw, 0), (&self.draw, 1)]
            .map(|(given, usual)| given.as_ref().and_then(|_| counts.next()).unwrap_or(usual));
        if grouped.max(hand) > size {
            let cause = format!("a deck of {size} cannot hold groups of {grouped} and give a hand of {hand}");
            return Err(Error::at(&self.groups.place, cause, "give `deck` the size of the whole deck"));
        }
        deck.push(size - grouped);

        let check = |formula| self.condition(formula, outer.iter().map(|value| value.ty().unwrap_or(Type::Integer)));
        let (want, keep, groups) = (check(&self.want)?, self.keep.as_ref().map(check).transpose()?, self.groups.len());
        let holds_for = |condition: &Checked, hand: &[u64], turn: i64| {
            let get = |nth: usize| match nth.checked_sub(groups) {
                None => (hand[nth] as i64).into(),
                Some(0) => turn.into(),
                Some(nth) => outer[nth - 1].clone(),
            };
            condition.on_row(get).map(|value| value.is_true())
        };
        let holds = self.groups.keys().map(|group| self.hold.iter().any(|held| **held == *group)).chain([false]);
        let opening = Opening {
            hand,
            mulligans: self.mulligans.unwrap_or(1).min(MAX_MULLIGANS).into(),
            rule: self.mulligan,
            keeps: &|hand| {
                keep.as_ref().map_or(Ok(self.mulligan != Mulligan::Partial), |keep| holds_for(keep, hand, 0))
            },
            holds: &Vec::from_iter(holds),
        };
        let dealer = Dealer::new(deck, &opening)?;
        let by_turn = |turn: i64| {
            dealer.chance(first_draw + draw * (turn as u64 - 1), &|hand| holds_for(&want, hand, turn)).map(Value::from)
        };
        // The last turn has the most hands, so too many are refused before any work.
        let turns = slice.labels(&self.turn()).iter().filter_map(Value::to_i64).rev();
        let mut chances = turns.map(by_turn).collect::<Result<Vec<_>>>()?;
        chances.reverse();
        Ok(vec![chances, vec![dealer.mulliganed.into()]])
    }
}

impl Metric for DrawOdds {
    const KIND: &'static str = "draw_odds";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        if self.groups.len() > MAX_GROUPS {
            return Err(Error::at(
                &self.groups.place,
                format!("this is past the limit of {MAX_GROUPS} groups"),
                "join some",
            ));
        }
        for held in self.hold.iter() {
            self.groups
                .get(&**held)
                .ok_or_else(|| Problem::unknown("group", held, self.groups.keys()).at(&held.place))?;
        }
        let is_partial = self.mulligan == Mulligan::Partial;
        if !is_partial && !self.hold.is_empty() || is_partial && self.mulligans > Some(1) {
            return Err(Error::at(
                plan.place(),
                "`hold` is for a `partial` mulligan, of which there is only one",
                "change one of these keys",
            ));
        }
        if !is_partial && self.keep.is_none() && (self.mulligans > Some(0) || self.mulligan != Mulligan::Free) {
            return Err(Error::at(
                plan.place(),
                "nothing says which hands go back",
                "add a condition, as in `keep = \"land >= 2\"`",
            ));
        }
        self.sizes().try_for_each(|size| plan.numbers(size, &[]).map(drop))?;
        let outer = |name: String| plan.input(&Formula::new(&format!("`{name}`"), self.want.place()), &[]);
        let types = self.outer_names().into_iter().map(outer).collect::<Result<Vec<_>>>()?;
        self.keep
            .iter()
            .chain([&self.want])
            .try_for_each(|formula| self.condition(formula, types.iter().copied()).map(drop))?;
        let turns = (1..=i64::from(self.turns.unwrap_or(1).clamp(1, MAX_TURNS))).map(Value::from);
        let turn = plan.new_dimension(&Some(self.turn()), "", turns)?;
        plan.output("chance", Type::Fraction, &[&turn]).and(plan.output("mulliganed", Type::Fraction, &[]))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        if (0..self.sizes().count() + self.outer_names().len()).any(|nth| slice.input(nth)[0].is_missing()) {
            return Ok(slice.missing_outputs());
        }
        self.odds(slice).map_err(Problem::standing_for)
    }
}
