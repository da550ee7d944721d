//! A policy's exact value, and where it loses most against best play. In a game of two, the opponent exploits it as far as it can.

use super::exact::{Expectation, Solver};
use crate::game::Branches;
use crate::game::{Action, Agent, Game, Key, KeyMap};
use crate::source::{Fraction, Result};

pub struct Mistake {
    /// The position, what was played, and what was better.
    pub text: String,
    /// What it loses there, times the chance of getting there. All of a policy's add up to its gap.
    pub cost: f64,
}

#[derive(Default)]
struct Visit {
    value: Fraction,
    /// Each with its probability.
    next: Vec<(u32, f64)>,
    /// Each with what it loses, times the chance that it is made here.
    mistakes: Vec<(u32, f64)>,
}

struct Review<'a, 'b, G: Game, M> {
    solver: &'a mut Solver<'b, G>,
    agent: &'a dyn Agent<G, Mind = M>,
    mind: M,
    seat: usize,
    /// A state comes after all that it leads to.
    visits: Vec<Visit>,
    indices: KeyMap<Option<u32>>,
    mistakes: indexmap::IndexMap<(u128, String), String>,
    is_possible: bool,
}

/// The value for the first player, and the mistakes, worst first. There is none for a policy whose play depends on more than the state.
pub fn review<G: Game, M: Default>(
    solver: &mut Solver<G>,
    agent: &dyn Agent<G, Mind = M>,
    seat: usize,
) -> Result<Option<(Fraction, Vec<Mistake>)>> {
    let game = solver.game;
    let (visits, indices, mistakes) = Default::default();
    let mut review = Review { solver, agent, mind: M::default(), seat, visits, indices, mistakes, is_possible: true };
    let start = review.step(|branches| game.start(branches))?;
    let (mut reach, mut costs) = (vec![0.0; review.visits.len()], vec![0.0; review.mistakes.len()]);
    start.next.iter().for_each(|&(next, probability)| reach[next as usize] += probability);
    for (index, visit) in review.visits.iter().enumerate().rev() {
        let here = reach[index];
        visit.next.iter().for_each(|&(next, probability)| reach[next as usize] += here * probability);
        visit.mistakes.iter().for_each(|&(mistake, loss)| costs[mistake as usize] += here * loss);
    }
    let mut mistakes: Vec<_> = review
        .mistakes
        .into_values()
        .zip(costs)
        .filter(|(_, cost)| *cost > 0.0)
        .map(|(text, cost)| Mistake { text, cost })
        .collect();
    mistakes.sort_by(|a, b| b.cost.total_cmp(&a.cost));
    Ok(review.is_possible.then_some((start.value, mistakes)))
}

impl<G: Game, M> Review<'_, '_, G, M> {
    fn step(&mut self, play: impl Fn(&mut Branches) -> Result<G::State>) -> Result<Visit> {
        let (mut branches, mut mean, mut visit) = (Branches::default(), Expectation::default(), Visit::default());
        branches.cares_for_order = true;
        branches.begin();
        loop {
            self.solver.spend(self.visits.len())?;
            let state = play(&mut branches)?;
            let value = match self.solver.game.to_act(&state) {
                Some(player) => {
                    let index = self.visit(&state, player)?;
                    visit.next.push((index, branches.rough_probability()));
                    self.visits[index as usize].value.clone()
                }
                None => (self.solver.aim.worth)(self.solver.game, &state),
            };
            mean.add(value, || branches.probability());
            if !branches.advance() || !self.is_possible {
                return Ok(Visit { value: mean.finish(), ..visit });
            }
        }
    }

    fn after(&mut self, state: &G::State, action: Action) -> Result<Visit> {
        let game = self.solver.game;
        self.step(|branches| {
            let mut next = state.clone();
            game.apply(&mut next, action, branches).map(|()| next)
        })
    }

    fn visit(&mut self, state: &G::State, player: usize) -> Result<u32> {
        let (game, mut key) = (self.solver.game, Key::strict());
        game.observe(state, player, &mut key);
        match self.indices.get(&key.finish()) {
            Some(known) => return known.ok_or_else(|| self.solver.looping(state)),
            None => self.indices.insert(key.finish(), None),
        };
        self.solver.descend()?;
        let visit = if player == self.seat {
            self.follow_policy(state, player)?
        } else {
            let mut options = Vec::new();
            game.options(state, &mut options)?;
            let replies = options.into_iter().map(|action| self.after(state, action)).collect::<Result<Vec<_>>>()?;
            replies
                .into_iter()
                .min_by_key(|reply| if player == 0 { -&reply.value } else { reply.value.clone() })
                .unwrap_or_default()
        };
        self.solver.ascend();
        self.visits.push(visit);
        self.indices.insert(key.finish(), Some(self.visits.len() as u32 - 1));
        Ok(self.visits.len() as u32 - 1)
    }

    fn follow_policy(&mut self, state: &G::State, player: usize) -> Result<Visit> {
        let (game, mut visit, mut mean) = (self.solver.game, Visit::default(), Expectation::default());
        let Some(habits) = self.agent.habits(game, state, &mut self.mind)? else {
            self.is_possible = false;
            return Ok(visit);
        };
        let (share, best) = (1.0 / habits.len() as f64, self.solver.value(state)?);
        for &action in &habits {
            let loss = (&best - &self.solver.value_of(state, action)?).to_f64().abs();
            if loss > 0.0 {
                let entry = self.mistakes.entry((game.key(state, player), game.action_name(state, action)));
                visit.mistakes.push((entry.index() as u32, share * loss));
                if let indexmap::map::Entry::Vacant(entry) = entry {
                    let better = game.action_name(
                        state,
                        super::exact::best_option(game, &self.solver.table, state, &mut Vec::new())?,
                    );
                    let text = format!(
                        "plays {} where {better} is better by {loss:.3}, at: {}",
                        entry.key().1,
                        game.describe(state, player)
                    );
                    entry.insert(text);
                }
            }
            let after = self.after(state, action)?;
            visit.next.extend(after.next.into_iter().map(|(next, probability)| (next, share * probability)));
            mean.add(after.value, || Fraction::ratio(1, habits.len() as i128));
        }
        Ok(Visit { value: mean.finish(), ..visit })
    }
}
