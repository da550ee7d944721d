//! The policies at the table, and `auto`'s learning, which goes on behind the game.

use std::rc::Rc;
use std::sync::Arc;
use std::thread::JoinHandle;

use super::game::{Game, Version};
use super::rules::Setup;
use crate::array::ORIGIN;
use crate::expr::Dims;
use crate::game::Stream;
use crate::game::battle::{Battle, Choice, View};
use crate::policy::{Learnt, Mind, Pilot, Policy, PolicySet};
use crate::simulate::Grid;
use crate::source::work::set_cancelled;
use crate::source::{Errors, Result};

/// What is learnt: a version of the rules, in one encounter.
type Subject = (Arc<Grid>, Option<String>);

#[derive(Default)]
pub struct Bots {
    subject: Option<Subject>,
    lesson: Option<JoinHandle<Result<Option<Arc<Learnt>>>>>,
    /// Until a lesson ends, it is that of the one before.
    learnt: Option<Arc<Learnt>>,
    /// The policies of a version, by their places among its manifest's.
    seated: Option<(Rc<Version>, Vec<Option<Policy>>)>,
    minds: Vec<Mind>,
}

impl Bots {
    /// Has `auto` learn a game's rules, unless it has begun to.
    pub fn study(&mut self, game: &Game) -> Result<()> {
        let (rules, setup) = (&game.version().rules, &game.record.setup);
        let is_known = |(grid, encounter): &Subject| Arc::ptr_eq(grid, &rules.grid) && *encounter == setup.encounter;
        if self.subject.as_ref().is_some_and(is_known) {
            return Ok(());
        }
        if let Some(lesson) = self.lesson.take() {
            set_cancelled(true);
            _ = lesson.join();
            set_cancelled(false);
        }
        let (grid, encounter) = (rules.grid.clone(), setup.encounter.clone());
        self.subject = Some((grid.clone(), encounter.clone()));
        self.lesson = Some(std::thread::spawn(move || {
            let learning = grid.learning(&grid.first_auto(&ORIGIN)?, &ORIGIN, encounter.as_deref())?;
            Ok(learning.map(|(_, learnt)| learnt))
        }));
        Ok(())
    }

    pub fn is_learning(&self) -> bool {
        self.lesson.is_some()
    }

    pub fn has_learnt(&self) -> bool {
        self.learnt.is_some()
    }

    /// Says whether a lesson has just ended.
    pub fn collect(&mut self) -> Result<bool> {
        let Some(lesson) = self.lesson.take_if(|lesson| lesson.is_finished()) else { return Ok(false) };
        self.learnt = lesson.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        self.seated = None;
        Ok(true)
    }

    fn policy(&self, version: &Version, id: &str) -> Result<Policy> {
        let mut set = version.rules.grid.policies(Dims::NONE, &ORIGIN)?;
        let entry = set.ids().position(|known| known == id).unwrap_or(0);
        match &self.learnt {
            Some(learnt) => _ = set.learnt.insert(entry, learnt.clone()),
            // One that has learnt nothing would see no good in any card, and pass.
            None if set.auto(entry).is_some_and(|auto| auto.learns()) => {
                return Policy::novice(&version.battle);
            }
            None => {}
        }
        set.compile(PolicySet::first_member(entry), &version.battle)
    }

    /// For the policy that has to decide.
    pub fn choose(&mut self, game: &Game, player: usize) -> Result<Choice> {
        let (version, setup) = (game.version(), &game.record.setup);
        if self.seated.as_ref().is_none_or(|(known, _)| !Rc::ptr_eq(known, version)) {
            let policy = |player| setup.policy_of(player).map(|id| self.policy(version, id)).transpose();
            self.seated = Some((version.clone(), Errors::all((0..version.battle.players).map(policy))?));
            self.minds = minds_for(&version.battle, setup);
        }
        let policy = self.seated.as_ref().and_then(|(_, policies)| policies[player].as_ref());
        policy.map_or(Ok(Choice::Pass), |policy| policy.choose(game.view(), &mut self.minds[player]))
    }

    /// A plan that was made for one position is no good in another.
    pub fn forget(&mut self) {
        self.seated = None;
    }

    /// `auto`'s ranking of the distinct choices, from the best.
    pub fn ranking(&self, game: &Game) -> Result<Vec<Choice>> {
        let (view, version) = (game.view(), game.version());
        let Some(learnt) = self.learnt.clone() else {
            let policy = self.policy(version, &version.rules.auto())?;
            return Ok(vec![policy.choose(view, &mut minds_for(view.battle, &game.record.setup)[0])?]);
        };
        let auto = version.rules.grid.first_auto(&ORIGIN)?.player(learnt, view.battle)?;
        auto.rank(view, &mut Pilot::default(), &mut Stream::new(game.record.setup.seed, 0))
    }

    /// Plays a setup out, with `auto` in every person's seat, and gives what `look` makes of its end.
    pub fn play_instead<T>(&self, version: &Version, setup: &Setup, look: impl FnOnce(View) -> T) -> Result<T> {
        let (battle, auto) = (&version.battle, version.rules.auto());
        let policy = |player| self.policy(version, setup.policy_of(player).unwrap_or(&auto));
        let (policies, mut minds) = (Errors::all((0..battle.players).map(policy))?, minds_for(battle, setup));
        let mut luck = crate::game::Seeded::new(setup.seed);
        let mut state = battle.start_watched(&mut luck, &mut ())?;
        let nobody = &mut ();
        let mut play = crate::game::battle::Play::new(battle, &mut state, &mut luck, nobody);
        while let Some(player) = play.view().to_act() {
            let choice = policies[player].choose(play.view(), &mut minds[player])?;
            play.apply(choice)?;
        }
        Ok(look(play.view()))
    }
}

fn minds_for(battle: &Battle, setup: &Setup) -> Vec<Mind> {
    let mind = |player: usize| {
        let mut mind = Mind::default();
        mind.begin_as(player, battle, setup.seed);
        mind
    };
    (0..battle.players).map(mind).collect()
}
