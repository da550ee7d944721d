//! One game that is played to learn from.

mod aside;
mod run;

use serde::{Deserialize, Serialize};

use super::course::Course;
use super::deck_model::Bout;
use super::judge::{Judge, Level, Toll};
use super::learner::{Episode, Example};
use super::learnt::Learnt;
use super::network::Network;
use super::pilot::Pilot;
use super::plans::{Attempt, Trial};
use super::reader::Reader;
use super::road::Meeting;
use crate::game::battle::{Battle, Change, Choice, Play, State, Tampering, View};
use crate::game::{Game, MAX_PLAYERS, Outcome, Seeded, Stream};
use crate::source::Result;

/// In margin, so that a quicker win is a better one.
const COST_OF_A_TURN: f32 = 0.002;

/// The chance, as a course starts, that a fight is played with a keenness for one card.
const KEENNESS: f32 = 0.3;
/// The chance of a random choice between fights, at the end of a course.
const RUN_CURIOSITY: f32 = 0.015;

/// What some games gave.
#[derive(Default, Deserialize, Serialize)]
pub struct Experience {
    /// By `Level`.
    pub episodes: [Vec<Episode>; 2],
    pub meetings: Vec<Meeting>,
    pub bouts: Vec<Bout>,
    pub tolls: Vec<Toll>,
    pub trials: Vec<Trial>,
    pub positions: u64,
    pub raw_margin: Option<f32>,
    /// For a run, the chance that it would have been cleared.
    pub cleared: f32,
    pub attempt: Option<Attempt>,
}

pub type Pilots = [Pilot; MAX_PLAYERS];

/// A game in progress.
#[derive(Clone)]
struct Table {
    state: State,
    luck: Seeded,
    nobody: (),
}

impl Table {
    fn view<'a>(&'a self, battle: &'a Battle) -> View<'a> {
        View { battle, state: &self.state }
    }

    fn play<'a>(&'a mut self, battle: &'a Battle) -> Play<'a> {
        Play::new(battle, &mut self.state, &mut self.luck, &mut self.nobody)
    }
}

pub struct Lesson<'a> {
    battle: &'a Battle,
    reader: &'a Reader,
    learnt: &'a Learnt,
    course: &'a Course,
    /// The share of the course that is still to come.
    left: f32,
    random: Stream,
    /// By player, a network with likes and dislikes of its own, for the level on which the game is won.
    /// One random choice cannot find a way to play that takes many.
    tastes: Vec<Network>,
    /// By level and player, the examples of the episode at hand.
    open: [[Vec<Example>; MAX_PLAYERS]; 2],
    /// The kind of card that is played whenever it can be, in this fight. One random choice cannot find a card that pays after many plays.
    favourite: Option<Favourite>,
    /// Whether the fight at hand is played as well as it can be.
    is_in_earnest: bool,
    /// The chance that a run would have won all the fights that the deck model stood in for.
    survival: f32,
    /// What the run would have been worth had it ended at one of those, times the chance of that.
    worth_of_defeats: f32,
    /// In positions, so that no one game uses up the course.
    budget: u64,
    /// What a run is yet to be given, one at a time on its way.
    gifts: Vec<Change>,
    /// The kinds of card that it takes when they are next offered.
    wishes: Vec<u16>,
    gained: Experience,
}

#[derive(Clone, Copy)]
enum Favourite {
    Unpicked,
    Kind(u16),
}

/// It plays all that it can before it buys or passes.
pub fn spend_most(view: View, choices: &mut Vec<Choice>, random: &mut Stream) -> Result<Choice> {
    view.distinct_choices(choices)?;
    let mut best = ((false, i64::MIN, 0), Choice::Pass);
    for &choice in choices.iter() {
        let is_a_play = view.state.now.offered != 0 && view.card_of(choice).is_some_and(|(_, is_shared)| !is_shared);
        let rank = (is_a_play, view.outlay(choice)? - random.below(2) as i64, random.next());
        best = if rank > best.0 { (rank, choice) } else { best };
    }
    Ok(best.1)
}

impl<'a> Lesson<'a> {
    pub fn new(
        battle: &'a Battle,
        reader: &'a Reader,
        learnt: &'a Learnt,
        course: &'a Course,
        left: f32,
        seed: u64,
    ) -> Self {
        let mut random = Stream::new(seed, 7);
        let partiality = if battle.is_run() { 0.05 * left } else { 0.1 + 0.5 * left };
        let network = &learnt.networks[Level::top(battle) as usize];
        let partial = (0..battle.players()).filter(|_| battle.is_versus() || battle.is_run());
        let tastes = partial.map(|_| network.with_tastes(reader.observable(), partiality, &mut random)).collect();
        let (open, gained) = Default::default();
        let mut lesson = Lesson {
            battle,
            reader,
            learnt,
            course,
            left,
            random,
            tastes,
            open,
            favourite: None,
            is_in_earnest: false,
            survival: 1.0,
            worth_of_defeats: 0.0,
            budget: 0,
            gifts: Vec::new(),
            wishes: Vec::new(),
            gained,
        };
        lesson.take_a_fancy();
        lesson
    }

    fn happens(&mut self, chance: f32) -> bool {
        (self.random.unit() as f32) < chance
    }

    fn take_a_fancy(&mut self) {
        let is_keen = !self.battle.is_versus() && !self.is_in_earnest && self.happens(KEENNESS * self.left);
        self.favourite = is_keen.then_some(Favourite::Unpicked);
    }

    fn note(&mut self, view: View, player: usize, level: Level, pilot: &mut Pilot) {
        let (features, baseline) =
            self.learnt.judge(self.reader, level).read(view, player, level, &mut pilot.space.seen);
        let (features, head) = (features.into(), self.reader.head(view, level));
        self.open[level as usize][player].push(Example { features, head, baseline, risk: None, has_strayed: false });
    }

    fn close(&mut self, view: View, level: Level) -> Result<()> {
        let charge = if level == Level::Fight && !self.battle.is_versus() { COST_OF_A_TURN } else { 0.0 };
        for (player, examples) in
            self.open[level as usize].iter_mut().enumerate().filter(|(_, examples)| !examples.is_empty())
        {
            let result = self.reader.result(view, player, level, &self.learnt.yardstick)?;
            self.gained.episodes[level as usize].push(Episode { examples: std::mem::take(examples), result, charge });
        }
        Ok(())
    }

    fn can_go_on(&self, table: &Table, pilots: &Pilots) -> bool {
        !table.state.is_over() && self.positions(pilots) < self.budget
    }

    fn positions(&self, pilots: &Pilots) -> u64 {
        self.gained.positions + pilots.iter().map(|pilot| pilot.space.positions).sum::<u64>()
    }

    fn step(&mut self, table: &mut Table, pilots: &mut Pilots) -> Result<()> {
        let (view, player) = (table.view(self.battle), self.battle.player_of(table.state.now.deciding));
        let choice = self.choose(view, player, &mut pilots[player])?;
        self.gained.positions += 1;
        table.play(self.battle).apply(choice)
    }

    /// To the end of the game, or of a run's fight.
    fn play_fight(&mut self, table: &mut Table, pilots: &mut Pilots) -> Result<()> {
        // The turn at hand, and whose it is.
        let (battle, mut turn) = (self.battle, None);
        while self.can_go_on(table, pilots) && table.view(battle).interlude().is_none() {
            let (view, player) = (table.view(battle), battle.player_of(table.state.now.deciding));
            let is_new_turn = view.state.now.offered != 0 && turn.is_none_or(|(id, _)| id != view.turn_id());
            if is_new_turn && let Some((_, mover)) = turn.replace((view.turn_id(), player)) {
                self.note(view, mover, Level::Fight, &mut pilots[0]);
            }
            let (fight, now) = (self.reader.fight(view), &view.state.now);
            let (outset, nth) = (now.outset, now.fight);
            self.step(table, pilots)?;
            let view = table.view(battle);
            let is_won = match view.state.is_over() {
                true => view.outcome(0) == Some(Outcome::Won),
                false => view.interlude().is_some() || view.state.now.fight != nth,
            };
            if is_won && outset.enemies_hp > 0 && self.favourite.is_none() {
                self.gained.tolls.push(Toll { fight, share: view.toll_since(outset) });
            }
        }
        let view = table.view(battle);
        // The last position shows most plainly what scores.
        for player in (0..battle.players()).filter(|_| view.state.is_over() && battle.has_scores()) {
            self.note(view, player, Level::Fight, &mut pilots[0]);
        }
        self.close(view, Level::Fight)
    }

    /// It stops after `budget` positions.
    pub fn play(mut self, budget: u64, mut tampering: Option<Tampering>, pilots: &mut Pilots) -> Result<Experience> {
        let (battle, mut luck) = (self.battle, Seeded::new(self.random.next()));
        self.gifts = tampering.take_if(|_| battle.is_run()).map_or_else(Vec::new, |tampering| tampering.changes);
        self.budget = budget;
        let mut table = Table { state: battle.start_pausing(&mut luck, tampering, &mut ())?, luck, nobody: () };
        pilots.iter_mut().for_each(Pilot::start_counting);
        if battle.is_run() { self.play_run(&mut table, pilots) } else { self.play_fight(&mut table, pilots) }?;
        if table.state.is_over() {
            self.gained.raw_margin = self.reader.raw_margin(table.view(battle), 0)?;
        }
        self.gained.positions = self.positions(pilots);
        Ok(self.gained)
    }

    fn choose(&mut self, view: View, player: usize, pilot: &mut Pilot) -> Result<Choice> {
        let (level, random) = (Level::of(view), &mut self.random);
        let judge = self.learnt.judge(self.reader, level);
        if self.is_in_earnest {
            return pilot.choose(view, judge, self.course.in_earnest, random);
        }
        let partial = self.tastes.get(player).filter(|_| level == Level::top(self.battle));
        let judge = Judge { network: partial.unwrap_or(judge.network), ..judge };
        let best = pilot.choose(view, judge, self.course.breadths[level as usize], random)?;
        let curiosity = if level == Level::Run { RUN_CURIOSITY } else { self.course.curiosity };
        if pilot.choices.is_empty() {
            return Ok(best);
        }
        let any = pilot.choices[random.below(pilot.choices.len() as u64) as usize];
        let kind_of =
            |choice: Choice| view.card_of(choice).filter(|_| view.state.now.offered != 0).map(|(kind, _)| kind);
        let grants = |choice: &Choice| {
            let kind = self.reader.stock().gained(view, *choice)?;
            Some((*choice, self.wishes.iter().position(|wish| *wish == kind)?))
        };
        let granted = if self.wishes.is_empty() { None } else { pilot.choices.iter().find_map(grants) };
        let choice = match (self.favourite.filter(|_| level == Level::Fight), kind_of(any)) {
            _ if let Some((choice, wish)) = granted => {
                self.wishes.swap_remove(wish);
                choice
            }
            (Some(Favourite::Unpicked), Some(kind)) => {
                self.favourite = Some(Favourite::Kind(kind));
                any
            }
            (Some(Favourite::Kind(kind)), _) if kind_of(best) != Some(kind) => {
                pilot.choices.iter().copied().find(|choice| kind_of(*choice) == Some(kind)).unwrap_or(best)
            }
            _ if (random.unit() as f32) < curiosity * (1.0 + 3.0 * self.left * self.left) => any,
            _ => best,
        };
        if let Some(example) = self.open[level as usize][player].last_mut() {
            example.has_strayed |= choice != best;
        }
        Ok(choice)
    }
}
