//! The lines that a search keeps, and how it tells which of them promise most.

use super::reader::Reader;
use crate::game::Seeded;
use crate::game::battle::{Choice, State, View, each_bit};
use crate::source::Result;

/// The share of what a line could still gain that it is credited with. It is more after a card that sets up, so that such cards come first.
const CREDIT: f32 = 0.8;
const CREDIT_AFTER_A_SETUP: f32 = 0.95;
/// A larger purse is counted in so many parts.
const MOST_COINS: usize = 15;
/// An untried card that is free is taken to do as much as one of this price.
const LEAST_PRICE: f32 = 0.5;

/// A choice by its place among the distinct ones, and the position that it was made for.
#[derive(Clone, Copy)]
pub struct Step {
    pub key: u128,
    /// There is none for the usual choice.
    pub choice: Option<usize>,
}

/// An ability, and the kind of card that it uses.
type Use = (usize, u16);

#[derive(Default)]
pub struct Node {
    pub state: State,
    pub luck: Seeded,
    pub key: u128,
    pub worth: f32,
    /// Lines are kept by this. It is the worth, or more.
    pub promise: f32,
    /// How much better its line's rolls go on average than they went in this world.
    pub ill_luck: f32,
    pub purse: i64,
    /// Its last step, in `Beam::trail`, and what that used.
    pub step: Option<usize>,
    pub used: Option<Use>,
}

/// A node is large, and is often sorted and moved from list to list.
pub type Boxed = Box<Node>;

#[derive(Default)]
pub struct Beam {
    pub frontier: Vec<Boxed>,
    /// The children of the node at hand that go on.
    pub brood: Vec<Boxed>,
    pub next: Vec<Boxed>,
    /// Each step, with the one before it.
    pub trail: Vec<(Step, Option<usize>)>,
    pub seen: Vec<u128>,
    pub choices: Vec<Choice>,
    pub gains: Gains,
}

impl Beam {
    /// Keeps the best lines, and besides them any one with more left to spend: what a play sets up shows only later.
    pub fn admit(&mut self, node: Boxed, width: usize, spare: &mut Vec<Boxed>) {
        let place = self.next.partition_point(|other| other.promise >= node.promise);
        self.next.insert(place, node);
        let purse = |place: &usize| self.next[*place].purse;
        let richest = (0..self.next.len()).rev().max_by_key(purse).filter(|place| width > 1 && *place >= width);
        if let Some(richest) = richest {
            self.next.swap(width, richest);
        }
        spare.extend(self.next.drain(self.next.len().min(width + usize::from(richest.is_some()))..));
    }
}

struct Gain {
    of: Use,
    worth: f32,
    cost: i64,
    /// The step that it was tried after.
    after: Option<usize>,
}

/// What each play added to a line when it was last tried, at its best target.
/// A card that only draws or gives energy adds nothing by itself, and a narrow search would otherwise play it last, or never.
#[derive(Default)]
pub struct Gains(Vec<Gain>);

impl Gains {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// `view` is the parent's.
    pub fn note(&mut self, view: View, parent: &Node, choice: Choice, child: &mut Node) -> Result<()> {
        let (Choice::Take { ability, slot, .. }, 1..) = (choice, view.state.now.offered) else { return Ok(()) };
        let (of, worth) = ((ability, view.kind_used(ability, slot)), child.worth - parent.worth);
        let gain = Gain { of, worth, cost: view.outlay(choice)?, after: parent.step };
        child.used = Some(of);
        match self.0.iter_mut().find(|known| known.of == of) {
            Some(known) if known.after == gain.after && known.worth > worth => {}
            Some(known) => *known = gain,
            None => self.0.push(gain),
        }
        Ok(())
    }

    /// A node's worth, and some of the most that its hand could add with what is left to spend on some abilities.
    pub fn promise(&self, view: View, node: &Node, abilities: u32, reader: &Reader) -> Result<f32> {
        let paid = self.0.iter().filter(|gain| gain.cost > 0);
        let rate = paid.clone().map(|gain| gain.worth.max(0.0)).sum::<f32>()
            / paid.map(|gain| gain.cost as f32).sum::<f32>().max(1.0);
        let mut to_come = 0.0;
        for ability in each_bit(abilities) {
            let means = view.means_for(ability).max(0) as usize;
            let coin = means.div_ceil(MOST_COINS).max(1);
            // By the coins spent.
            let (mut best, coins) = ([0.0_f32; MOST_COINS + 1], means.div_ceil(coin));
            view.priced_uses(ability, |it| {
                let known = self.0.iter().find(|known| known.of == (ability, it.kind));
                let worth = known.map_or(rate * (it.printed as f32).max(LEAST_PRICE), |known| known.worth);
                let cost = (it.cost.max(0) as usize).div_ceil(coin);
                (cost..=coins).rev().for_each(|spent| best[spent] = best[spent].max(best[spent - cost] + worth));
            })?;
            to_come += best[coins];
        }
        let has_set_up = node.used.is_some_and(|(_, kind)| reader.sets_up(kind));
        Ok(node.worth + to_come * if has_set_up { CREDIT_AFTER_A_SETUP } else { CREDIT })
    }
}
