//! The policy kind `auto`: it learns what positions are worth by playing, and searches each turn for the best.

mod assignment;
mod beam;
mod course;
mod deck_model;
mod exam;
mod fitter;
mod instinct;
mod judge;
mod learner;
mod learning;
mod learnt;
mod lesson;
mod luck;
mod math;
mod money;
mod network;
mod pilot;
mod plans;
mod player;
mod practice;
mod reader;
mod road;
mod search;
mod secrets;
mod trainer;
mod vocabulary;
mod wares;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::kinds::{PolicyKind, Setting};
use super::{Mind, Playable, Player, Policy};
use crate::game::battle::{Battle, Choice, State, Stock, View};
use crate::game::{Action, Agent, Stream};
use crate::source::{Error, Node, Place, Placed, Result};
pub use assignment::{Assignment, Helpers};
use course::Course;
pub use course::Syllabus;
pub use deck_model::WORTH_OF_HP;
use judge::Level;
pub use learning::{Notebook, Student};
pub use learnt::Learnt;
pub use lesson::{Experience, spend_most};
pub use pilot::Pilot;
pub use player::Style;
pub use reader::KEEPSAKE;
use reader::Reader;
use search::Breadth;
pub use search::usual_choice;

/// Learning gains more from many games than from a wide search.
const LEARNING_EFFORT: usize = 2;
const USUAL_EFFORT: u8 = 3;
/// In positions.
const LONG_COURSE: u64 = 8_000_000;
const COST_OF_A_PLAY: f32 = 1e-5;

/// By effort: quarters of the usual learning, the beam's usual width and its width in doubt, and the worlds that a fight's choice is tried in.
const LADDER: [(u64, [usize; 2], u32); 6] =
    [(0, [1, 1], 1), (1, [2, 2], 1), (2, [2, 4], 1), (4, [3, 10], 1), (8, [4, 6], 3), (16, [6, 10], 8)];

/// Plays any card game well, with no rules written. It learns the game by playing it, and sees only what a player would.
/// It is the policy of a manifest that needs one and has no `policies`. On a board or in poker, it plays as `mcts`.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AutoSpec {
    /// From 0 to 5: 3 by default. More learns longer and searches wider. With 0 it learns nothing, and takes what looks best in HP.
    #[schemars(range(max = 5))]
    effort: Option<Placed<u8>>,
    /// Whether it learns again for each value of a knob that changes the game: true by default.
    /// Without, it learns the spec as it is written, which is quicker and favours that game.
    relearn: Option<bool>,
    /// Another number gives another learning of the same game: 0 by default.
    #[serde(default)]
    seed: u64,
    /// With `random`, it adds cards to its deck at random, and plays them as well as ever. That shows how much the choice of cards matters.
    #[serde(default)]
    picks: Picks,
    #[serde(skip)]
    is_brief: bool,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Picks {
    #[default]
    Best,
    Random,
}

pub fn is_auto(policy: &Node) -> bool {
    policy.get("kind").and_then(Node::text) == Some("auto")
}

impl AutoSpec {
    pub fn reseeded(&self, step: u64) -> AutoSpec {
        AutoSpec { seed: self.seed.wrapping_add(step), ..self.clone() }
    }

    /// For another learning of the same games, which shows how much a learning's luck matters. It is shorter if the first is long.
    pub fn second_opinion(&self, battles: &[Battle], place: &Place) -> AutoSpec {
        let is_long =
            self.course(Syllabus { battles, vary: None, earlier: None }).is_some_and(|it| it.positions > LONG_COURSE);
        let effort = if is_long { self.effort().saturating_sub(2).max(1) } else { self.effort() };
        AutoSpec { effort: Some(Placed::at(effort as u8, place)), seed: !self.seed, ..self.clone() }
    }

    /// For a refit that only has to show roughly what a change does.
    pub fn briefly(&self) -> AutoSpec {
        AutoSpec { is_brief: true, ..self.clone() }
    }

    fn effort(&self) -> usize {
        self.effort.as_ref().map_or(USUAL_EFFORT, |effort| effort.value).into()
    }

    pub fn relearns(&self) -> bool {
        self.relearn != Some(false)
    }

    /// In learning it is less thorough about chance, unless its course says otherwise.
    fn breadths(effort: usize, is_in_earnest: bool) -> [Breadth; 2] {
        let (quarters, [width, width_in_doubt], worlds) = LADDER[effort];
        // One who has learnt nothing cannot see the good of most cards, and does better to play them than to pass.
        let cost_of_a_play = if quarters == 0 { -COST_OF_A_PLAY } else { COST_OF_A_PLAY };
        let breadth = |worlds| Breadth {
            width,
            width_in_doubt,
            positions: 100 * width as u64 * u64::from(worlds),
            worlds,
            cost_of_a_play,
            weighs_replies: is_in_earnest,
            haste: 0.0,
        };
        [breadth(worlds), breadth(if is_in_earnest { worlds + 2 } else { worlds })]
    }

    pub fn learns(&self) -> bool {
        LADDER[self.effort()].0 > 0
    }

    /// All of itself that a learning depends on.
    pub fn learning_key(&self) -> [u64; 3] {
        [self.effort() as u64, self.seed, self.is_brief.into()]
    }

    pub fn player(&self, learnt: Arc<Learnt>, battle: &Battle) -> Result<Auto> {
        Ok(Auto {
            reader: Reader::new(battle, &learnt)?,
            learnt,
            breadths: AutoSpec::breadths(self.effort(), true),
            picks: self.picks,
        })
    }

    fn course(&self, syllabus: Syllabus) -> Option<Course> {
        let breadths = AutoSpec::breadths(self.effort().min(LEARNING_EFFORT), false);
        let [in_earnest, _] = AutoSpec::breadths(self.effort().min(USUAL_EFFORT.into()), true);
        let course = Course::for_syllabus(syllabus, LADDER[self.effort()].0, breadths, in_earnest, self.seed)?;
        Some(if self.is_brief { course.made_brief() } else { course })
    }

    pub fn learn(&self, syllabus: Syllabus, notebook: &mut dyn Notebook, helpers: Helpers) -> Result<Learnt> {
        match self.course(syllabus) {
            Some(course) => learning::learn(syllabus, &course, notebook, helpers),
            None => Ok(Learnt::nothing()),
        }
    }
}

impl PolicyKind for AutoSpec {
    const SEARCHES: bool = true;

    fn check(&self, _: &Place) -> Result<()> {
        match &self.effort {
            Some(effort) if self.effort() >= LADDER.len() => Err(Error::at(
                &effort.place,
                "this number is out of range",
                format!("the limit is 0 to {}", LADDER.len() - 1),
            )),
            _ => Ok(()),
        }
    }

    fn for_cards(&self, setting: Setting, battle: &Battle) -> Result<Option<Policy>> {
        // While a manifest is only being checked, nothing has been learnt.
        let learnt = setting.set.learnt.get(&setting.entry).cloned().unwrap_or_else(|| Learnt::nothing().into());
        Ok(Some(Policy::General(Box::new(self.player(learnt, battle)?))))
    }

    fn for_any<G: Playable>(&self, _: Setting, _: &G) -> Result<Option<Player<G>>> {
        Ok(Some(super::mcts::with_simulations(16 << (2 * self.effort()))))
    }
}

pub struct Auto {
    reader: Reader,
    learnt: Arc<Learnt>,
    breadths: [Breadth; 2],
    picks: Picks,
}

impl Auto {
    /// It has learnt nothing, and looks no further than one play at a time.
    pub fn novice(battle: &Battle) -> Result<Auto> {
        let learnt = Arc::new(Learnt::nothing());
        Ok(Auto {
            reader: Reader::new(battle, &learnt)?,
            learnt,
            breadths: AutoSpec::breadths(0, true),
            picks: Picks::Best,
        })
    }

    /// It searches no wider when a fight is in doubt. That suits whoever needs many games more than the best ones.
    pub fn brisk(self) -> Auto {
        Auto { breadths: self.breadths.map(|breadth| breadth.of_width(breadth.width)), ..self }
    }

    /// The share of a fight that is still to be won.
    pub fn foes_left(&self, view: View) -> f32 {
        self.learnt.yardstick.foes_left(view, 0, self.reader.fight(view))
    }

    pub fn stock(&self) -> &Stock {
        self.reader.stock()
    }

    /// Its own style, but that it buys each of some cards at the first chance.
    pub fn insisting_on<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Style {
        let wares = ids.into_iter().filter_map(|id| self.learnt.plans.wares.iter().position(|ware| ware == id));
        let mut style = self.learnt.style.clone();
        style.core.cards.splice(..0, wares.map(|ware| (ware as u16, 0)));
        style
    }

    pub fn choose(&self, view: View, pilot: &mut Pilot, random: &mut Stream) -> Result<Choice> {
        self.choose_in(&self.learnt.style, view, pilot, random)
    }

    pub fn choose_in(&self, style: &Style, view: View, pilot: &mut Pilot, random: &mut Stream) -> Result<Choice> {
        let Auto { reader, learnt, breadths, picks } = self;
        if *picks == Picks::Random && view.state.now.undecided == 0 {
            view.distinct_choices(&mut pilot.choices)?;
            let choices = &pilot.choices;
            let is_pick = |choice: &Choice| *choice == Choice::Pass || reader.stock().gained(view, *choice).is_some();
            if choices.len() > 1 && choices.iter().all(is_pick) {
                return Ok(choices[random.below(choices.len() as u64) as usize]);
            }
        }
        player::Player { learnt, reader, style, breadths: *breadths }.choose(view, pilot, random)
    }

    /// From the best. `pilot` is a new one.
    pub fn rank(&self, view: View, pilot: &mut Pilot, random: &mut Stream) -> Result<Vec<Choice>> {
        let Auto { reader, learnt, breadths, .. } = self;
        player::Player { learnt, reader, style: &learnt.style, breadths: *breadths }.rank(view, pilot, random)
    }

    /// How good a position looks for a player. Only its order among others means anything.
    pub fn prospects(&self, view: View, player: usize, pilot: &mut Pilot) -> Result<f32> {
        let level = Level::of(view);
        let outlook = self.learnt.judge(&self.reader, level).outlook(view, player, level, &mut pilot.space.seen)?;
        Ok(outlook.worth(self.reader.weights(view, level)))
    }
}

impl Agent<Battle> for Auto {
    type Mind = Mind;

    fn act(&self, battle: &Battle, state: &State, mind: &mut Mind) -> Result<Action> {
        self.choose(View { battle, state }, mind.pilot.get_or_insert_default(), &mut mind.random).map(Action::from)
    }
}
