use schemars::JsonSchema;
use serde::Deserialize;

use super::{Metric, MetricPlan, Slice};
use crate::expr::{Type, Value};
use crate::game::battle::Battle;
use crate::simulate::AnyGame;
use crate::source::{Error, Problem, Result};

/// Enough for every theme, and the plan that has none.
const LISTED: usize = 9;

/// The ways to build a deck that `auto` tried as it learnt, over the new dimension `plan`, roughly the best first.
/// Outputs: `theme`; `core`, the cards that the plan insists on, which in a market is its buy order; and `deck`, that of a late game which went well.
/// They are samples and no measurement: the audit's `ways` says how each way to play fares.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Plans {}

/// Such as "Village ×2, Smithy".
fn in_words(cards: &[(String, u16)], battle: &Battle) -> Value {
    let words = cards.iter().map(|(id, copies)| {
        let name = battle.card_index(id).map_or(id, |kind| &battle.cards[usize::from(kind)].name);
        if *copies > 1 { format!("{name} ×{copies}") } else { name.clone() }
    });
    Vec::from_iter(words).join(", ").as_str().into()
}

impl Metric for Plans {
    const KIND: &'static str = "plans";

    fn plan(&self, plan: &mut MetricPlan) -> Result<()> {
        if !matches!(plan.per_game(true)?, AnyGame::Battle(_)) {
            return Err(Error::at(plan.place(), "only a card game has decks to plan", "remove this metric"));
        }
        let rank = plan.new_dimension(&None, "plan", (1..=LISTED).map(Value::from))?;
        ["theme", "core", "deck"].into_iter().try_for_each(|name| plan.output(name, Type::Text, &[&rank]))
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let (grid, position, mut outputs) = (slice.world.grid, &slice.position, slice.missing_outputs());
        let encounter = slice.encounter().map(|axis| axis.labels()[position[axis.id]].to_string());
        slice.solve(|game| {
            let AnyGame::Battle(battle) = game else { return Ok(outputs) };
            let learning = grid.learning(&grid.first_auto(position)?, position, encounter.as_deref())?;
            let plans = learning.map(|(_, learnt)| learnt.listed_plans()).unwrap_or_default();
            if plans.is_empty() {
                slice.note("`auto` has no plans here: no deck is built in this game, or it learns nothing");
            }
            for (rank, plan) in plans.iter().take(LISTED).enumerate() {
                outputs[0][rank] = plan.theme.as_str().into();
                outputs[1][rank] = in_words(&plan.core, &battle);
                outputs[2][rank] = in_words(&plan.deck, &battle);
            }
            Ok(outputs)
        })
    }
}
