//! `ashlab play`: a game on a local page, with a designer's tools.

mod bots;
mod game;
mod handover;
mod page;
mod playtests;
mod rules;
mod saved_test;
mod store;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use super::server::{self, Board};
use crate::experiment::disk::{check_no_link, lock_folder_at_once};
use crate::game::battle::{Choice, Sight, Viewer};
use crate::game::hash_text;
use crate::render::Lang;
use crate::source::work::take_latest;
use crate::source::{Error, Origin, Result};
use bots::Bots;
use game::{Game, Step, Version};
pub use handover::Handover;
use page::{Screen, Wish, moves_of};
use playtests::Finished;
pub use rules::Source;
use rules::{Rules, Setup};

use super::audit::{beside, stem_of};

const POLL: Duration = Duration::from_millis(50);
/// A save is read once it is so old, in case its file is only half written.
const GRACE: Duration = Duration::from_millis(150);
/// A seed that a person can read out.
const SEEDS: u32 = 1_000_000;

pub struct Session<'a> {
    /// With the token.
    pub address: String,
    source: Source<'a>,
    lang: Lang,
    /// The latest that could be read, and the files that were asked for last.
    rules: Rc<Rules>,
    origin: Arc<Origin>,
    game: Game,
    /// The person who has the screen.
    seated: Option<usize>,
    sees_all: bool,
    bots: Bots,
    unlogged: Vec<Finished>,
    store: PathBuf,
    _lock: std::fs::File,
    board: Board<Screen>,
    wishes: Receiver<Wish>,
    position: u64,
}

fn random_seed() -> u64 {
    1 + u64::from(getrandom::u32().unwrap_or(0) % SEEDS)
}

impl<'a> Session<'a> {
    /// It goes on with the game that it was last given these arguments for, unless that is over.
    pub fn open(
        source: Source<'a>,
        out: &Path,
        port: Option<u16>,
        seed: Option<u64>,
        handover: Option<Handover>,
    ) -> Result<Session<'a>> {
        let (origin, rules) = source.read(Origin::default());
        let (rules, opening) = (Rc::new(rules?), handover.as_ref().and_then(|it| it.opening.as_ref()));
        // An opening changes with the rules that were audited.
        let handed = handover.as_ref().map(|it| (it.setup.seed, &it.moves, opening.map(|_| &rules.files)));
        let arguments = format!("{:?} {:?} {:?} {seed:?} {handed:?}", source.path, source.at, source.overrides.flags());
        let folder = out.join(".play").join(format!("{}-{:08x}", stem_of(source.path), hash_text(&arguments) as u32));
        let store = folder.join("game");
        check_no_link(out, store.strip_prefix(out).unwrap_or(&store))?;
        let is_taken = || {
            Error::new(
                "this game is being played already",
                "open the address that the other `ashlab play` printed, or stop it",
            )
        };
        let _lock = lock_folder_at_once(&folder)?.ok_or_else(is_taken)?;
        let (kept, unlogged) = store::recall(&store, &source, opening)?.unzip();
        let game = match (kept.filter(|game| !game.view().state.is_over()), handover) {
            (Some(game), _) => game,
            (_, Some(Handover { setup, opening, moves })) => {
                let version =
                    opening.map_or_else(|| Version::of(&rules, &setup), |it| Ok(Version::from(&rules, &it)))?;
                let mut game = Game::under_one(version, setup)?;
                for (action, name) in moves {
                    game.try_to_take(Step::Move { action, name, is_by_a_person: false })?;
                }
                game.mark("replay");
                game
            }
            _ => Game::new(&rules, rules.first_setup(seed.unwrap_or_else(random_seed)))?,
        };
        let (board, lang) = (Board::default(), if source.is_chinese { Lang::Zh } else { Lang::En });
        let (address, wishes) = server::serve(source.path, port, &board)?;
        let (unlogged, bots) = (unlogged.unwrap_or_default(), Bots::default());
        let (seated, sees_all, position) = (None, false, 0);
        Ok(Session {
            address,
            source,
            lang,
            rules,
            origin,
            game,
            seated,
            sees_all,
            bots,
            unlogged,
            store,
            _lock,
            board,
            wishes,
            position,
        })
    }

    fn viewer(&self) -> Viewer {
        let (people, to_act) = (self.game.people(), self.game.person_to_act());
        let player = to_act.or(self.seated).or(people.first().copied()).unwrap_or(0);
        let is_seated = people.len() == 1 || self.seated == Some(player);
        let sight = if is_seated { Sight::Own } else { Sight::Public };
        Viewer { player, sight: if self.sees_all { Sight::All } else { sight } }
    }

    fn publish(&mut self) -> Result<()> {
        let (viewer, mut shown) = (self.viewer(), Ok(()));
        self.position += 1;
        self.board.change(|screen| {
            (screen.position, screen.ranking) = (self.position, Vec::new());
            shown = screen.show(&self.game, &self.rules, viewer, self.lang);
        });
        shown
    }

    fn tell(&self, notice: String) {
        self.board.change(|screen| screen.notice = notice);
    }

    fn replace_game(&mut self, game: Game) {
        self.game = game;
        self.bots.forget();
    }

    fn take(&mut self, step: Step) -> Result<()> {
        self.game.try_to_take(step)?;
        if self.sees_all {
            self.game.mark("saw_all");
        }
        self.unlogged.extend(self.game.view().state.is_over().then(|| Finished::of(&self.game)));
        Ok(())
    }

    /// Plays for the policies, and passes a step of a turn in which a person can do nothing.
    fn play_on(&mut self) -> Result<()> {
        self.bots.study(&self.game)?;
        while let Some(player) = self.game.view().to_act() {
            let view = self.game.view();
            let choice = match self.game.person_to_act() {
                None => self.bots.choose(&self.game, player)?,
                Some(_) if view.step_of_turn().is_some() && !view.has_a_choice()? => Choice::Pass,
                Some(_) => break,
            };
            self.take(Step::of(view, choice, false))?;
        }
        Ok(())
    }

    /// `auto`'s result is left blank for a game whose rules it no longer learns.
    fn log_finished_games(&mut self) -> Result<()> {
        while let Some(finished) = self.unlogged.first() {
            let (rules, setup) = (&self.game.version().rules, &finished.setup);
            let is_studied =
                finished.files.as_ref() == Some(&rules.files) && setup.encounter == self.game.record.setup.encounter;
            let rows = match is_studied {
                true if self.bots.is_learning() => break,
                true => {
                    self.bots.play_instead(&*Version::of(rules, setup)?, setup, |view| finished.rows(Some(view)))?
                }
                false => finished.rows(None),
            };
            let path = beside(&self.rules.spec.place.file.path, "-playtests.csv");
            playtests::append(&path, &rows)?;
            self.unlogged.remove(0);
            store::keep(&self.store, &self.game, &self.unlogged)?;
            self.tell(self.lang.phrase("play_logged", &[&path.display()]));
        }
        Ok(())
    }

    fn grant(&mut self, wish: Wish) -> Result<()> {
        let (view, is_asked) =
            (self.game.view(), self.game.person_to_act().is_some() && self.viewer().sight != Sight::Public);
        match wish {
            Wish::Move { position, index } if position == self.position && is_asked => {
                let choice = moves_of(view, self.lang)?.get(index).map(|it| it.choice);
                choice.map(|choice| Step::of(view, choice, true)).map_or(Ok(()), |step| self.take(step))?
            }
            Wish::Undo => self.replace_game(self.game.undone()?),
            Wish::Restart => {
                let afresh = || Game::new(&self.rules, self.game.record.setup.clone());
                self.replace_game(if self.game.version().opening.is_some() {
                    self.game.earlier(0)?
                } else {
                    afresh()?
                });
                self.game.mark("restart");
            }
            Wish::New(setup) => {
                let game = Game::new(
                    &self.rules,
                    Setup { seed: Some(setup.seed).filter(|it| *it > 0).unwrap_or_else(random_seed), ..setup },
                )?;
                if game.people().is_empty() {
                    return Err(Error::new("no seat has a person", "give one to a person"));
                }
                self.replace_game(game);
                self.seated = None;
            }
            Wish::Give(id) if is_asked => self.change_position(Step::Give(id))?,
            Wish::Set { unit, what, value } if is_asked => self.change_position(Step::Set { unit, what, value })?,
            Wish::SeeAll(sees_all) => {
                self.sees_all = sees_all;
                self.game.mark("saw_all");
            }
            Wish::Sit => self.seated = self.game.person_to_act(),
            Wish::SaveTest => {
                let path = beside(&self.rules.spec.place.file.path, "-played.test.toml");
                let (id, left_out) = saved_test::save(&self.game, &self.rules.spec.place.file.path, &path)?;
                let saved = self.lang.phrase("play_test_saved", &[&id, &path.display()]);
                self.tell(if left_out == 0 {
                    saved
                } else {
                    self.lang.phrase("play_test_partly", &[&saved, &left_out])
                });
            }
            Wish::Move { .. } | Wish::Give(_) | Wish::Set { .. } | Wish::Hint => {}
        }
        Ok(())
    }

    fn change_position(&mut self, step: Step) -> Result<()> {
        self.take(step)?;
        self.game.mark("changed");
        self.bots.forget();
        Ok(())
    }

    fn hint(&mut self) -> Result<()> {
        let view = self.game.view();
        if self.game.person_to_act().is_none() || self.viewer().sight == Sight::Public {
            return Ok(());
        }
        let (moves, ranking) = (moves_of(view, self.lang)?, self.bots.ranking(&self.game)?);
        let place = |best: &Choice| moves.iter().position(|it| view.likeness_of(it.choice) == view.likeness_of(*best));
        self.board.change(|screen| screen.ranking = ranking.iter().filter_map(place).collect());
        self.game.mark("hint");
        Ok(())
    }

    /// Where the game cannot go on under the new rules, it keeps the old ones.
    fn follow_the_rules(&mut self) {
        if self.game.version().rules.files == self.rules.files || self.game.view().state.is_over() {
            return;
        }
        match self.game.under(&self.rules) {
            Ok(game) => {
                self.replace_game(game);
                self.tell(self.lang.word("play_reloaded").into());
            }
            Err(_) => self.tell(self.lang.word("play_old_rules").into()),
        }
    }

    fn reload(&mut self) -> Result<()> {
        std::thread::sleep(GRACE);
        let rules;
        (self.origin, rules) = self.source.read(Origin::default());
        self.rules = Rc::new(rules?);
        self.follow_the_rules();
        Ok(())
    }

    /// After anything has happened: the other seats play, and the page and the disk hear of it.
    fn settle(&mut self, happened: Result<()>) {
        if self.game.person_to_act().is_none() {
            _ = self.publish();
        }
        let played = self.play_on();
        let kept = store::keep(&self.store, &self.game, &self.unlogged);
        let settled = happened.and(played).and(kept).and(self.publish()).and(self.log_finished_games());
        self.board.change(|screen| screen.error = settled.err().map(|error| error.to_string()).unwrap_or_default());
    }

    fn tell_of_learning(&self) {
        let share = take_latest().filter(|_| self.bots.is_learning()).map(|it| 100 * it.done / it.budget.max(1));
        let key = if self.bots.has_learnt() { "play_relearning" } else { "play_learning" };
        let text = self.bots.is_learning().then(|| self.lang.phrase(key, &[&share.unwrap_or(0)]));
        self.board.change(|screen| screen.learning = text.unwrap_or_default());
    }

    pub fn run(mut self) -> ! {
        self.follow_the_rules();
        self.settle(Ok(()));
        let mut told = None::<Instant>;
        loop {
            match self.wishes.recv_timeout(POLL) {
                Ok(Wish::Hint) => self.hint().err().into_iter().for_each(|error| self.settle(Err(error))),
                Ok(wish) => {
                    self.board.prepare(|screen| screen.notice.clear());
                    let granted = self.grant(wish);
                    self.settle(granted);
                }
                Err(_) if self.origin.has_changed() => {
                    let reloaded = self.reload();
                    self.settle(reloaded);
                }
                Err(_) => {}
            }
            let collected = self.bots.collect().and_then(|has_ended| {
                if has_ended || self.bots.is_learning() && told.is_none_or(|then| then.elapsed().as_secs() > 0) {
                    told = Some(Instant::now());
                    self.tell_of_learning();
                }
                if has_ended { self.log_finished_games() } else { Ok(()) }
            });
            collected.err().into_iter().for_each(|error| self.board.change(|screen| screen.error = error.to_string()));
        }
    }
}
