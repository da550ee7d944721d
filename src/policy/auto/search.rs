//! A beam search of one turn's plays, in worlds where all that the player cannot see is dealt afresh.

use serde::{Deserialize, Serialize};

use super::beam::{Beam, Boxed, Node, Step};
use super::judge::{Judge, Level};
use super::luck::{Luck, Outcomes, Watch};
use super::math::best_of;
use crate::game::battle::{Battle, Choice, Interlude, Observation, Play, Question, State, View};
use crate::game::{Game, Outcome, Seeded, Stream};
use crate::source::Result;

/// A turn's later phases are searched this many deep, and passed beyond that.
const MAX_NESTING: usize = 2;
/// A run's fight is in doubt while the chance of winning it is under this.
const SAFE: f32 = 0.95;

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Breadth {
    /// Lines kept at each depth.
    pub width: usize,
    /// The same for a run's fight that is in doubt. A few of those decide the run.
    pub width_in_doubt: usize,
    /// Positions after which one search stops going deeper.
    pub positions: u64,
    /// With more than one, each first choice is tried in all of them.
    pub worlds: u32,
    /// It settles which of two lines that come to the same is taken.
    pub cost_of_a_play: f32,
    /// Whether it averages over what enemies roll, as it always does over its own rolls.
    pub weighs_replies: bool,
    /// How much the foes' HP counts, on top of what has been learnt.
    pub haste: f32,
}

impl Breadth {
    /// With so many lines, whatever is at stake.
    pub fn of_width(self, width: usize) -> Breadth {
        Breadth { width, width_in_doubt: width, positions: self.positions * width as u64 / self.width as u64, ..self }
    }
}

/// What is known of the enemies' turn.
#[derive(Clone, Copy, PartialEq)]
enum Replies {
    Unweighed,
    SureSoFar,
    Rolled,
}

/// Memory that is reused from search to search.
#[derive(Default)]
pub struct Workspace {
    spare: Vec<Boxed>,
    beams: [Beam; MAX_NESTING + 1],
    pub seen: Observation,
    /// How many positions have been scored.
    pub positions: u64,
}

pub struct Search<'a> {
    battle: &'a Battle,
    judge: Judge<'a>,
    space: &'a mut Workspace,
    player: usize,
    level: Level,
    weights: [f32; 2],
    /// The turn that is searched. A question that comes in another's turn is followed to the end of the player's next.
    turn: Option<(i64, usize, i64)>,
    positions_at_most: u64,
    cost_of_a_play: f32,
    haste: f32,
    replies: Replies,
    /// Whether any play so far has rolled.
    has_rolled: bool,
}

/// What is done about a question that is not searched.
pub fn usual_choice(view: View) -> Result<Choice> {
    let mut first = None;
    match view.question() {
        Question::Act(_) => return view.passing(),
        Question::Pick { may_pass: false } => view.answers(|slot| first = first.or(Some(slot)))?,
        Question::Pick { may_pass: true } => {}
        Question::Move(_) => first = Some(0),
    }
    Ok(first.map_or(Choice::Pass, Choice::answer))
}

impl<'a> Search<'a> {
    pub fn new(view: View<'a>, judge: Judge<'a>, space: &'a mut Workspace) -> Search<'a> {
        let (battle, now, level) = (view.battle, &view.state.now, Level::of(view));
        let player = battle.player_of(now.deciding);
        let is_own_turn =
            matches!(view.question(), Question::Act(_)) || now.turn > 0 && battle.player_of(now.active) == player;
        let (turn, weights) = (is_own_turn.then(|| view.turn_id()), judge.reader.weights(view, level));
        Search {
            battle,
            judge,
            space,
            player,
            level,
            weights,
            turn,
            positions_at_most: 0,
            cost_of_a_play: 0.0,
            haste: 0.0,
            replies: Replies::Unweighed,
            has_rolled: false,
        }
    }

    pub(super) fn view<'n>(&self, node: &'n Node) -> View<'n>
    where
        'a: 'n,
    {
        View { battle: self.battle, state: &node.state }
    }

    pub(super) fn copy(&mut self, state: &State, luck: Seeded) -> Box<Node> {
        let mut copy = self.space.spare.pop().unwrap_or_default();
        copy.state.clone_from(state);
        (copy.luck, copy.step, copy.used, copy.ill_luck) = (luck, None, None, 0.0);
        copy
    }

    pub(super) fn recycle(&mut self, node: Boxed) {
        self.space.spare.push(node);
    }

    /// All that a player cannot see is dealt afresh.
    pub(super) fn world(&mut self, state: &State, player: usize, random: &mut Stream) -> Box<Node> {
        let mut world = self.copy(state, Seeded::new(random.next()));
        world.state.now.run.pauses = true;
        self.battle.resample(&mut world.state, player, random);
        world
    }

    /// Other players take the first answer to whatever they are asked. It gives the outcomes of the first roll, which `quantile` may fix.
    fn play(&self, node: &mut Node, mut choice: Choice, watch: Watch, quantile: Option<f64>) -> Result<Outcomes> {
        let mut luck = Luck { seeded: &mut node.luck, watch, quantile, first: Outcomes::default() };
        loop {
            Play::new(self.battle, &mut node.state, &mut luck, &mut ()).apply(choice)?;
            let view = View { battle: self.battle, state: &node.state };
            if self.is_leaf(view) || view.to_act() == Some(self.player) {
                return Ok(luck.first);
            }
            choice = usual_choice(view)?;
        }
    }

    #[inline]
    fn is_leaf(&self, view: View) -> bool {
        let is_another_turn = || view.state.now.offered != 0 && self.turn.is_some_and(|turn| turn != view.turn_id());
        let is_pause = |interlude| self.level == Level::Fight || interlude != Interlude::Won;
        view.state.is_over() || is_another_turn() || view.interlude().is_some_and(is_pause)
    }

    /// Whether a position is still part of what is searched.
    pub(super) fn goes_on(&self, view: View) -> bool {
        !self.is_leaf(view) && (self.turn.is_some() || view.state.now.offered == 0)
    }

    fn score(&mut self, view: View) -> Result<f32> {
        self.space.positions += 1;
        let outlook = self.judge.outlook(view, self.player, self.level, &mut self.space.seen)?;
        let delay = if self.haste > 0.0 { self.haste * view.foes_left(self.player) } else { 0.0 };
        Ok(outlook.worth(self.weights) - delay)
    }

    /// What a position comes to if the player does no more in this phase.
    pub(super) fn finish(&mut self, node: &mut Node, nesting: usize) -> Result<f32> {
        let (turn, mut is_new_phase) = (self.turn, self.turn.is_none());
        while !self.is_leaf(self.view(node)) {
            let view = self.view(node);
            if view.state.now.offered != 0 {
                self.turn = Some(view.turn_id());
                if is_new_phase && nesting < MAX_NESTING {
                    let score = self.beam(node, 1, nesting + 1, None);
                    self.turn = turn;
                    return score;
                }
            }
            let choice = usual_choice(view)?;
            is_new_phase |= choice == Choice::Pass && view.state.now.offered != 0;
            let before = (self.replies == Replies::Rolled).then(|| self.copy(&node.state, node.luck));
            let rolls = self.play(node, choice, Watch::Enemies, None)?;
            let has_rolled = !rolls.as_slice().is_empty();
            if let Some(before) = before {
                let mean = has_rolled.then(|| self.mean_over(rolls, &before, choice, Watch::Enemies, nesting));
                self.recycle(before);
                if let Some(mean) = mean {
                    self.turn = turn;
                    return mean;
                }
            } else if has_rolled && self.replies == Replies::SureSoFar {
                self.replies = Replies::Rolled;
            }
        }
        self.turn = turn;
        self.score(self.view(node))
    }

    /// What a choice comes to if the player does no more after it, over all the outcomes of its first roll.
    fn mean_over(
        &mut self,
        rolls: Outcomes,
        before: &Node,
        choice: Choice,
        watch: Watch,
        nesting: usize,
    ) -> Result<f32> {
        let mut mean = 0.0;
        for outcome in rolls.as_slice() {
            let mut after = self.copy(&before.state, before.luck);
            self.play(&mut after, choice, watch, Some(outcome.quantile))?;
            mean += outcome.chance * self.finish(&mut after, nesting)?;
            self.recycle(after);
        }
        Ok(mean)
    }

    /// The position after a choice, as this world has it.
    pub(super) fn child(&mut self, parent: &Node, choice: Choice, nesting: usize) -> Result<Boxed> {
        let mut child = self.copy(&parent.state, parent.luck);
        let is_reply = choice == Choice::Pass && parent.state.now.offered != 0;
        let watch = if is_reply { Watch::Enemies } else { Watch::All };
        let rolls = self.play(&mut child, choice, watch, None)?;
        child.ill_luck = parent.ill_luck;
        if !rolls.as_slice().is_empty() && (!is_reply || self.replies != Replies::Unweighed) {
            self.has_rolled = true;
            child.ill_luck +=
                self.mean_over(rolls, parent, choice, watch, nesting)? - self.finish_a_copy(&child, nesting)?;
        }
        Ok(child)
    }

    fn finish_a_copy(&mut self, node: &Node, nesting: usize) -> Result<f32> {
        let mut copy = self.copy(&node.state, node.luck);
        let score = self.finish(&mut copy, nesting);
        self.recycle(copy);
        score
    }

    fn is_a_fight_of_a_run(&self) -> bool {
        self.level == Level::Fight && self.battle.is_run()
    }

    /// Offers the beam a node's children. A run is learnt with one line, which leaves no room for a richer one,
    /// so in its fights a line is credited with what it could still gain by some abilities.
    fn admit_brood(&mut self, beam: &mut Beam, width: usize, abilities: u32) -> Result<()> {
        let mut brood = std::mem::take(&mut beam.brood);
        for mut child in brood.drain(..) {
            let view = self.view(&child);
            (child.promise, child.purse) = match self.is_a_fight_of_a_run() {
                true => (beam.gains.promise(view, &child, abilities, self.judge.reader)?, 0),
                false => (child.worth, if view.state.now.offered != 0 { view.purse() } else { 0 }),
            };
            beam.admit(child, width, &mut self.space.spare);
        }
        beam.brood = brood;
        Ok(())
    }

    /// The score of the best line found. Its steps go into `plan`, the first last.
    fn beam(&mut self, root: &Node, width: usize, nesting: usize, plan: Option<&mut Vec<Step>>) -> Result<f32> {
        let mut beam = std::mem::take(&mut self.space.beams[nesting]);
        let mut first = self.copy(&root.state, root.luck);
        // A later phase is searched for its score alone, and needs no keys.
        let key_of = |view: View, player| if nesting == 0 { view.loose_key(player) } else { 0 };
        first.key = key_of(self.view(root), self.player);
        let (replies, mut best) = (self.replies, (self.finish_a_copy(root, nesting)?, None, first.key));
        if self.replies != replies {
            best.0 = self.finish_a_copy(root, nesting)?;
        }
        first.worth = best.0;
        beam.gains.clear();
        beam.trail.clear();
        beam.seen.clear();
        beam.seen.push(first.key);
        beam.frontier.push(first);
        let mut depth = 0;
        while !beam.frontier.is_empty() && (depth == 0 || self.space.positions < self.positions_at_most) {
            depth += 1;
            while let Some(parent) = beam.frontier.pop() {
                let view = self.view(&parent);
                view.distinct_choices(&mut beam.choices)?;
                let is_covered = |choice: Choice| choice == Choice::Pass && view.state.now.offered != 0;
                for index in 0..beam.choices.len() {
                    let choice = beam.choices[index];
                    if is_covered(choice) {
                        continue;
                    }
                    let mut child = self.child(&parent, choice, nesting)?;
                    let view = self.view(&child);
                    let goes_on = self.goes_on(view) && (depth > 1 && nesting == 0 || view.has_a_choice()?);
                    child.key = if goes_on { key_of(view, self.player) } else { 0 };
                    // A line that came here by a roll is another line than one that is sure to.
                    if child.key != 0 && child.ill_luck == parent.ill_luck && beam.seen.contains(&child.key) {
                        self.recycle(child);
                        continue;
                    }
                    beam.seen.extend((child.ill_luck == 0.0).then_some(child.key));
                    beam.trail.push((Step { key: parent.key, choice: Some(index) }, parent.step));
                    let mut score =
                        if goes_on { self.finish_a_copy(&child, nesting)? } else { self.finish(&mut child, nesting)? };
                    score += child.ill_luck - self.cost_of_a_play * depth as f32;
                    (child.worth, child.step) = (score, Some(beam.trail.len() - 1));
                    if score > best.0 {
                        best = (score, child.step, child.key);
                    }
                    if self.is_a_fight_of_a_run() {
                        beam.gains.note(self.view(&parent), &parent, choice, &mut child)?;
                    }
                    if goes_on { &mut beam.brood } else { &mut self.space.spare }.push(child);
                }
                self.admit_brood(&mut beam, width, root.state.now.offered)?;
                self.recycle(parent);
            }
            beam.frontier.extend(beam.next.drain(..).rev());
        }
        self.space.spare.append(&mut beam.frontier);
        if let Some(plan) = plan {
            plan.push(Step { key: best.2, choice: None });
            let steps = std::iter::successors(best.1, |step| beam.trail[*step].1);
            plan.extend(steps.map(|step| beam.trail[step].0));
        }
        self.space.beams[nesting] = beam;
        Ok(best.0)
    }

    /// Raises the appeal of each choice after which passing wins the game in this turn, and lowers that of each after which it loses.
    pub fn heed_endings(
        &mut self,
        state: &State,
        choices: &[Choice],
        appeals: &mut [f32],
        random: &mut Stream,
    ) -> Result<()> {
        const OUTRIGHT: f32 = 1000.0;
        let world = self.world(state, self.player, random);
        for (&choice, appeal) in choices.iter().zip(appeals) {
            let (mut line, mut next) = (self.copy(&world.state, world.luck), Some(choice));
            let mut is_sure = true;
            while let Some(choice) = next {
                is_sure &= self.play(&mut line, choice, Watch::All, None)?.as_slice().is_empty();
                let view = self.view(&line);
                next = if self.is_leaf(view) { None } else { Some(usual_choice(view)?) };
            }
            self.space.positions += 1;
            *appeal += match self.view(&line).outcome(self.player).filter(|_| is_sure && !self.battle.has_objective()) {
                Some(Outcome::Won) => OUTRIGHT,
                Some(Outcome::Lost) => -OUTRIGHT,
                _ => 0.0,
            };
            self.recycle(line);
        }
        self.recycle(world);
        Ok(())
    }

    /// Fills `plan` with what to do, the first step last.
    pub fn plan(
        &mut self,
        state: &State,
        mut breadth: Breadth,
        random: &mut Stream,
        plan: &mut Vec<Step>,
    ) -> Result<()> {
        plan.clear();
        (self.cost_of_a_play, self.haste) = (breadth.cost_of_a_play, breadth.haste);
        if breadth.weighs_replies && self.level == Level::Fight && !self.battle.is_versus() {
            self.replies = Replies::SureSoFar;
        }
        let view = View { battle: self.battle, state };
        if view.thinkers() != 0 {
            return self.plan_blind(view, breadth, random, plan);
        }
        if self.is_a_fight_of_a_run()
            && breadth.width_in_doubt > breadth.width
            && self.judge.outlook(view, self.player, self.level, &mut self.space.seen)?.win < SAFE
        {
            breadth = breadth.of_width(breadth.width_in_doubt);
        }
        if breadth.worlds > 1 {
            let choice = Some(best_of(&self.compare_first_choices(state, breadth, random)?));
            plan.push(Step { key: view.loose_key(self.player), choice });
            return Ok(());
        }
        let world = self.world(state, self.player, random);
        self.best_line(&world, breadth, plan)?;
        self.recycle(world);
        Ok(())
    }

    pub(super) fn best_line(&mut self, world: &Node, breadth: Breadth, plan: &mut Vec<Step>) -> Result<()> {
        self.positions_at_most = self.space.positions + breadth.positions;
        self.beam(world, breadth.width, 0, Some(plan)).map(drop)
    }

    /// A score for each distinct choice.
    pub fn compare_first_choices(
        &mut self,
        state: &State,
        Breadth { width, positions, worlds, .. }: Breadth,
        random: &mut Stream,
    ) -> Result<Vec<f32>> {
        let (view, mut choices) = (View { battle: self.battle, state }, Vec::new());
        view.distinct_choices(&mut choices)?;
        let mut totals = vec![0.0; choices.len()];
        for _ in 0..worlds {
            let world = self.world(state, self.player, random);
            for (&choice, total) in choices.iter().zip(&mut totals) {
                let mut child = self.child(&world, choice, 0)?;
                self.positions_at_most = self.space.positions + positions / choices.len() as u64;
                let view = self.view(&child);
                let goes_on = self.goes_on(view);
                let score = if goes_on { self.beam(&child, width, 0, None)? } else { self.finish(&mut child, 0)? };
                *total += score + child.ill_luck - if choice == Choice::Pass { 0.0 } else { self.cost_of_a_play };
                self.recycle(child);
            }
            self.recycle(world);
            // Between fights nothing is hidden, so worlds differ only in their rolls.
            if self.level == Level::Run && !self.has_rolled {
                break;
            }
        }
        Ok(totals)
    }
}
