//! A round against enemies who pick their moves unseen. They do not know the hand, and the player does not know their picks.
//!
//! It is solved as a small game: the enemies take one of their picks, and the player, for each of a few hands, one of the lines
//! that are best against some pick. What has been learnt scores the position that a line leaves. Both sides play its equilibrium.

use super::beam::{Boxed, Node, Step};
use super::math::draw;
use super::search::{Breadth, Search};
use crate::game::battle::{Battle, Choice, View, each_bit};
use crate::game::{Game, Stream};
use crate::source::Result;

/// The hands that the enemies reckon with, besides any that is known.
const HANDS: usize = 4;
/// Where several enemies have more picks between them, so many are taken at random.
const MOST_PICKS: usize = 8;
const ITERATIONS: usize = 64;

/// A move for each of some enemies.
type Pick = Vec<(usize, usize)>;

/// One way to play a hand.
struct Line {
    /// By pick, what it comes to for the player.
    worths: Vec<f32>,
    /// By depth, its step as each pick would show it.
    steps: Vec<Vec<Step>>,
}

fn picks_of(view: View, enemies: u32, random: &mut Stream) -> Vec<Pick> {
    let mut picks = vec![Pick::new()];
    for enemy in each_bit(enemies) {
        let with = |pick: &Pick, nth: usize| [&pick[..], &[(enemy, nth)]].concat();
        picks = picks.iter().flat_map(|pick| (0..view.move_count(enemy)).map(|nth| with(pick, nth))).collect();
        if picks.len() > MOST_PICKS {
            random.shuffle(&mut picks);
            picks.truncate(MOST_PICKS);
        }
    }
    picks
}

/// One side's chances, by regret matching. Later iterations count for more.
struct Mix {
    regrets: Vec<f32>,
    totals: Vec<f32>,
}

fn in_proportion(weights: &[f32]) -> impl Iterator<Item = f32> {
    let (total, even) = (weights.iter().sum::<f32>(), 1.0 / weights.len() as f32);
    weights.iter().map(move |weight| if total > 0.0 { weight / total } else { even })
}

impl Mix {
    fn of(count: usize) -> Mix {
        Mix { regrets: vec![0.0; count], totals: vec![0.0; count] }
    }

    fn mean(&self, gains: impl Iterator<Item = f32>) -> f32 {
        in_proportion(&self.regrets).zip(gains).map(|(chance, gain)| chance * gain).sum()
    }

    fn improve(&mut self, gains: &[f32], iteration: usize) {
        let mean = self.mean(gains.iter().copied());
        self.regrets.iter_mut().zip(gains).for_each(|(regret, gain)| *regret = (*regret + gain - mean).max(0.0));
        let chances = in_proportion(&self.regrets);
        self.totals.iter_mut().zip(chances).for_each(|(total, chance)| *total += iteration as f32 * chance);
    }

    fn draw(&self, random: &mut Stream) -> usize {
        draw(&Vec::from_iter(in_proportion(&self.totals)), random)
    }
}

/// The enemies' chances by pick, and the player's by hand and line.
fn equilibrium(hands: &[Vec<Line>], picks: usize) -> (Mix, Vec<Mix>) {
    let (mut enemies, mut gains) = (Mix::of(picks), Vec::new());
    let mut player = Vec::from_iter(hands.iter().map(|lines| Mix::of(lines.len())));
    for iteration in 1..=ITERATIONS {
        for (mix, lines) in player.iter_mut().zip(hands) {
            gains.clear();
            gains.extend(lines.iter().map(|line| enemies.mean(line.worths.iter().copied())));
            mix.improve(&gains, iteration);
        }
        let loss = |pick: usize| -> f32 {
            player.iter().zip(hands).map(|(mix, lines)| mix.mean(lines.iter().map(|line| line.worths[pick]))).sum()
        };
        gains.clear();
        gains.extend((0..picks).map(|pick| -loss(pick)));
        enemies.improve(&gains, iteration);
    }
    (enemies, player)
}

impl Search<'_> {
    fn supposing(&mut self, world: &Node, pick: &Pick, battle: &Battle) -> Boxed {
        let mut node = self.copy(&world.state, world.luck);
        pick.iter().for_each(|&(enemy, nth)| battle.commit(&mut node.state, enemy, nth));
        node
    }

    /// Makes some choices, each by its place among the distinct ones, for as long as it can.
    fn follow(&mut self, mut node: Boxed, places: &[usize], line: &mut Line) -> Result<()> {
        let mut choices = Vec::new();
        for (depth, steps) in line.steps.iter_mut().enumerate() {
            let view = self.view(&node);
            if depth > 0 && !self.goes_on(view) {
                break;
            }
            view.distinct_choices(&mut choices)?;
            let place = places.get(depth).copied().filter(|place| *place < choices.len());
            steps.push(Step { key: view.loose_key(0), choice: place });
            let Some(place) = place else { break };
            let child = self.child(&node, choices[place], 0)?;
            self.recycle(std::mem::replace(&mut node, child));
        }
        line.worths.push(self.finish(&mut node, 0)? + node.ill_luck);
        self.recycle(node);
        Ok(())
    }

    /// For the hand of a world in which all that one side cannot see is dealt afresh.
    fn lines(
        &mut self,
        view: View,
        side: usize,
        picks: &[Pick],
        breadth: Breadth,
        random: &mut Stream,
    ) -> Result<Vec<Line>> {
        let (world, mut best, mut plan) = (self.world(view.state, side, random), Vec::new(), Vec::new());
        for pick in picks {
            let node = self.supposing(&world, pick, view.battle);
            self.best_line(&node, breadth, &mut plan)?;
            let places = Vec::from_iter(plan.drain(..).rev().filter_map(|step| step.choice));
            best.extend(Some(places).filter(|places| !best.contains(places)));
            self.recycle(node);
        }
        let mut lines = Vec::new();
        for places in best {
            let mut line = Line { worths: Vec::new(), steps: vec![Vec::new(); places.len() + 1] };
            for pick in picks {
                let node = self.supposing(&world, pick, view.battle);
                self.follow(node, &places, &mut line)?;
            }
            lines.push(line);
        }
        self.recycle(world);
        Ok(lines)
    }

    fn likely_hands(
        &mut self,
        view: View,
        picks: &[Pick],
        breadth: Breadth,
        random: &mut Stream,
    ) -> Result<Vec<Vec<Line>>> {
        let enemies = view.battle.players() - 1;
        (0..HANDS).map(|_| self.lines(view, enemies, picks, breadth.of_width(1), random)).collect()
    }

    /// For the first enemy that is yet to pick.
    pub fn pick_a_move(&mut self, view: View, breadth: Breadth, random: &mut Stream) -> Result<Choice> {
        let picks = picks_of(view, view.state.now.undecided, random);
        let (enemies, _) = equilibrium(&self.likely_hands(view, &picks, breadth, random)?, picks.len());
        Ok(Choice::answer(picks[enemies.draw(random)][0].1))
    }

    /// Fills `plan` with one line, as any pick would show it.
    pub(super) fn plan_blind(
        &mut self,
        view: View,
        breadth: Breadth,
        random: &mut Stream,
        plan: &mut Vec<Step>,
    ) -> Result<()> {
        let picks = picks_of(view, view.thinkers(), random);
        let mut hands = vec![self.lines(view, 0, &picks, breadth, random)?];
        if hands[0].len() > 1 {
            hands.extend(self.likely_hands(view, &picks, breadth, random)?);
        }
        let (_, player) = equilibrium(&hands, picks.len());
        plan.extend(hands[0][player[0].draw(random)].steps.iter().flatten().rev());
        Ok(())
    }
}
