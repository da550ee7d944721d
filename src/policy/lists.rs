//! Cards in order of preference, which a rule can follow.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::expr::Formula;
use crate::game::battle::{Battle, Code, Context, Frame, View};
use crate::source::{Errors, Placed, Result, either, from_node};

/// A card of a list.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ListedCard {
    /// Its id.
    card: Placed<String>,
    /// It is wanted at this place in the list only while this holds.
    #[serde(rename = "if")]
    condition: Option<Formula>,
}

pub struct ListEntry(ListedCard);

from_node!(ListEntry, either::<String, ListedCard>, |node| match node.table() {
    Some(_) => node.read().map(ListEntry),
    None => Ok(ListEntry(ListedCard { card: node.read()?, condition: None })),
});

/// By kind of card, each place that it has in the list.
pub struct CardList(Vec<Vec<(i64, Option<Code>)>>);

impl CardList {
    pub fn compile(entries: &[ListEntry], battle: &Battle, context: Context) -> Result<CardList> {
        let mut places = vec![Vec::new(); battle.cards.len()];
        Errors::all((0..).zip(entries).map(|(place, ListEntry(ListedCard { card, condition }))| {
            let condition = condition.as_ref().map(|condition| battle.compile_formula(condition, context)?.condition());
            let (kind, condition) = Errors::both(battle.kind_of_card(card), condition.transpose())?;
            if let Some(kind) = kind {
                places[kind].push((place, condition.clone()));
            }
            Ok(())
        }))?;
        Ok(CardList(places))
    }

    pub fn first_place(&self, kind: usize) -> Option<i64> {
        self.0.get(kind)?.first().map(|(place, _)| *place)
    }

    /// The first place at which the frame's card is wanted now.
    #[inline(always)]
    pub fn place(&self, view: View, frame: &Frame) -> Result<Option<i64>> {
        for (place, condition) in &self.0[usize::from(frame.card.kind)] {
            if condition.as_ref().map_or(Ok(true), |condition| condition.holds(view, frame))? {
                return Ok(Some(*place));
            }
        }
        Ok(None)
    }
}
