//! Playing the same moment of the same game with one thing changed.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::catalogue::Genre;
use super::review::{Shown, listing, say, text};
use super::study::Study;
use crate::game::battle::{Change, Choice, Interlude, Log, Play, State, View, Watcher};
use crate::game::{Game, MAX_PLAYERS, Outcome, Seeded, Stream, hash};
use crate::policy::{Pilot, spend_most};
use crate::source::{Result, work};

/// Every shuffle can start from a seed up to this.
const HIGHEST_SEED: u64 = 2_000_000_000;

/// From where a game is played.
#[derive(Clone, Copy, Deserialize, PartialEq, Serialize)]
pub enum Stage {
    /// As the spec starts it.
    Start,
    /// The same, but a plain battle has a drafted deck.
    Whole,
    /// And a run is under way.
    Anywhere,
    /// A run's first fight alone, and its last.
    FirstFight,
    LastFight,
}

/// Each has seeds of its own, so that nothing is confirmed on the games that suggested it.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub enum Purpose {
    Survey,
    Worth,
    BestDeck,
    Screening,
    Ways,
    Mending,
    Confirming,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
pub enum Skill {
    #[default]
    Good,
    /// It takes what looks best in HP or, in a market, what costs most.
    Naive,
    Random,
}

/// What is done to the measured player. Its numbers are items of the catalogue.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Trial {
    /// Cards that leave their deck, before any gift.
    pub removals: Vec<usize>,
    /// Each is one of its items, by the seed.
    pub gifts: Vec<Vec<usize>>,
    /// Cards of a market that they may not take, and that nobody may.
    pub bans: Vec<usize>,
    pub closed: Vec<usize>,
    /// Theirs, and that of the other players.
    pub skills: [Skill; 2],
}

impl Trial {
    pub fn giving(items: &[usize], copies: usize) -> Trial {
        Trial { gifts: items.iter().flat_map(|item| vec![vec![*item]; copies]).collect(), ..Trial::default() }
    }

    pub fn banning(bans: Vec<usize>) -> Trial {
        Trial { bans, ..Trial::default() }
    }

    /// What it is held against.
    pub fn control(&self) -> Trial {
        Trial { removals: self.removals.clone(), skills: self.skills, ..Trial::default() }
    }
}

#[derive(Default)]
pub struct Scene {
    pub bench: usize,
    pub seed: u64,
    pub player: usize,
    pub drafted: Vec<Change>,
    /// A run at one of its interludes.
    pub fork: Option<(State, Seeded)>,
}

#[derive(Default)]
pub struct Desk {
    pub pilots: [Pilot; MAX_PLAYERS],
    choices: Vec<Choice>,
}

/// One fight of a run.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Bout {
    pub lineup: u32,
    pub floor: u16,
    pub hp_lost: i64,
    pub is_fatal: bool,
}

/// How a game went.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Record {
    pub bench: usize,
    pub player: usize,
    /// By player, in the game's own objective.
    pub scores: [f32; MAX_PLAYERS],
    pub is_won: bool,
    pub is_endless: bool,
    /// The most plays of one kind of card in one turn, and that kind.
    pub streak: (u32, u16),
    pub bouts: Vec<Bout>,
    /// In a market: the kinds of card that were to be had, and those that the measured player chose to take.
    pub within_reach: Vec<u16>,
    pub taken: Vec<u16>,
}

impl Record {
    pub fn score(&self) -> f32 {
        self.scores[self.player]
    }
}

/// A game under way.
pub struct Table<'a, W> {
    pub state: State,
    pub luck: Seeded,
    pub watcher: &'a mut W,
}

fn objective(view: View, player: usize) -> f32 {
    let battle = view.battle;
    let is_first = |player: &usize| matches!(view.outcome(*player), Some(Outcome::Won | Outcome::Tied));
    if battle.is_versus() {
        let teams =
            (0..battle.players()).filter(is_first).fold(0_u32, |teams, it| teams | 1 << battle.team_of_player(it));
        return if is_first(&player) { 1.0 / teams.count_ones() as f32 } else { 0.0 };
    }
    match view.outcome(player) {
        Some(_) if battle.has_objective() => view.payoff(player) as f32,
        // A run that goes on has won its fight.
        None | Some(Outcome::Won) => view.health(player).0 as f32,
        Some(_) => 0.0,
    }
}

impl Study<'_> {
    /// Whether a game is of the later half of a run, or has the larger decks of a draft.
    pub(super) fn is_late(&self, offset: u64) -> bool {
        offset / self.benches.len() as u64 % 2 == 1
    }

    pub(super) fn scene(&self, stage: Stage, purpose: Purpose, offset: u64, desk: &mut Desk) -> Result<Scene> {
        let (bench, round) = ((offset % self.benches.len() as u64) as usize, offset / self.benches.len() as u64);
        let seed = 1 + hash(hash(hash(0, self.first_seed), purpose as u64), offset) % HIGHEST_SEED;
        let player = (round % self.battles[bench].players() as u64) as usize;
        let mut scene = Scene { bench, seed, player, ..Scene::default() };
        let in_its_half =
            |steps: usize| (Stream::new(seed, 10).unit() + f64::from(self.is_late(offset))) * steps as f64 / 2.0;
        match (self.catalogue.genre, stage) {
            (Genre::Run, _) => {
                let floor =
                    if stage == Stage::Anywhere { in_its_half(self.battles[bench].floors()) as u16 + 1 } else { 1 };
                scene.fork = self.fork(&scene, stage, floor, desk)?;
            }
            (Genre::Battle, Stage::Whole | Stage::Anywhere | Stage::LastFight) => {
                scene.drafted = self.draft(&scene, in_its_half(self.most_picks() + 1) as usize, desk)?;
            }
            _ => {}
        }
        Ok(scene)
    }

    /// A run as a floor or a fight is about to begin. If it ends before, it is the last that it reached.
    fn fork(&self, scene: &Scene, stage: Stage, floor: u16, desk: &mut Desk) -> Result<Option<(State, Seeded)>> {
        let (mut fork, mut luck) = (None, Seeded::new(scene.seed));
        let state = self.battles[scene.bench].start_pausing(&mut luck, None, &mut ())?;
        let mut table = Table { state, luck, watcher: &mut () };
        self.play_on(scene, &Trial::default(), &mut table, desk, |interlude, state, luck| {
            let is_fork = match stage {
                Stage::FirstFight | Stage::LastFight => matches!(interlude, Interlude::Fight(_)),
                _ => interlude == Interlude::Floor,
            };
            if is_fork {
                fork = Some((state.clone(), luck));
            }
            is_fork && stage != Stage::LastFight && state.now.run.floor >= floor
        })?;
        Ok(fork)
    }

    pub(super) fn open<'w, W: Watcher>(
        &self,
        scene: &Scene,
        trial: &Trial,
        watcher: &'w mut W,
    ) -> Result<Table<'w, W>> {
        let (battle, (tampering, relic)) = (&self.battles[scene.bench], self.tampering(scene, trial));
        let Some((mut state, mut luck)) = scene.fork.clone() else {
            let mut luck = Seeded::new(scene.seed);
            return Ok(Table { state: battle.start_pausing(&mut luck, Some(tampering), watcher)?, luck, watcher });
        };
        Play::new(battle, &mut state, &mut luck, watcher).tamper(&tampering.changes, relic)?;
        Ok(Table { state, luck, watcher })
    }

    /// Plays to the end, or to an interlude at which it `stops`.
    fn play_on<W: Watcher>(
        &self,
        scene: &Scene,
        trial: &Trial,
        Table { state, luck, watcher }: &mut Table<W>,
        desk: &mut Desk,
        mut stops: impl FnMut(Interlude, &State, Seeded) -> bool,
    ) -> Result<Record> {
        let battle = &self.battles[scene.bench];
        let mut record = Record { bench: scene.bench, player: scene.player, ..Record::default() };
        if self.catalogue.genre == Genre::Market {
            record.within_reach = self.within_reach(scene, View { battle, state });
        }
        let (mut moment, mut random, mut plays) = (None, Stream::default(), Vec::new());
        desk.pilots.iter_mut().for_each(Pilot::forget);
        while let Some(player) = (View { battle, state }).to_act() {
            let (view, run) = (View { battle, state }, state.now.run);
            // Each turn's own luck keeps two games alike after they have differed.
            let now = (run.floor, run.scene, state.now.fight, state.now.turn, state.now.active);
            if moment.replace(now) != moment {
                let words = [now.0.into(), now.1.into(), if battle.is_run() { 0 } else { now.2 as u64 }, now.3 as u64];
                random = Stream::new(words.into_iter().fold(scene.seed, hash), now.4 as u64);
                plays.clear();
            }
            let choice = match view.interlude() {
                Some(interlude) => {
                    record.note(view, interlude);
                    if stops(interlude, state, *luck) {
                        break;
                    }
                    Choice::Pass
                }
                None => {
                    let is_measured = battle.team_of_player(player) == battle.team_of_player(scene.player);
                    self.choose(scene.bench, trial.skills[usize::from(!is_measured)], view, desk, &mut random)?
                }
            };
            match view.card_of(choice) {
                Some((kind, false)) if state.now.offered != 0 => {
                    plays.push(kind);
                    let streak = plays.iter().filter(|other| **other == kind).count() as u32;
                    record.streak = record.streak.max((streak, kind));
                }
                Some((kind, true)) if player == scene.player && !record.taken.contains(&kind) => {
                    record.taken.push(kind)
                }
                _ => {}
            }
            Play::new(battle, state, luck, *watcher).apply(choice)?;
        }
        record.close(View { battle, state });
        Ok(record)
    }

    fn choose(&self, bench: usize, skill: Skill, view: View, desk: &mut Desk, random: &mut Stream) -> Result<Choice> {
        let pilot = &mut desk.pilots[view.to_act().unwrap_or(0)];
        match skill {
            Skill::Good if self.has_learnt => self.players[bench][0].choose(view, pilot, random),
            Skill::Random => {
                view.distinct_choices(&mut desk.choices)?;
                Ok(desk.choices.get(random.below(desk.choices.len() as u64) as usize).copied().unwrap_or(Choice::Pass))
            }
            _ if self.catalogue.genre == Genre::Market => spend_most(view, &mut desk.choices, random),
            _ => self.players[bench][1].choose(view, pilot, random),
        }
    }

    fn play<W: Watcher>(
        &self,
        stage: Stage,
        scene: &Scene,
        trial: &Trial,
        desk: &mut Desk,
        watcher: &mut W,
    ) -> Result<Record> {
        let is_one_fight = matches!(stage, Stage::FirstFight | Stage::LastFight);
        let table = &mut self.open(scene, trial, watcher)?;
        self.play_on(scene, trial, table, desk, |interlude, _, _| is_one_fight && interlude == Interlude::Won)
    }

    /// By trial and game, what `keep` takes from each.
    pub(super) fn records<T: Send>(
        &self,
        stage: Stage,
        purpose: Purpose,
        trials: &[Trial],
        offsets: Range<u64>,
        keep: impl Fn(&Trial, &Record) -> T + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let (done, all) = (AtomicU64::new(0), (offsets.end - offsets.start) * trials.len() as u64);
        let of_scene = |desk: &mut Desk, offset: usize| {
            let scene = self.scene(stage, purpose, offset as u64, desk)?;
            // Many trials have the same control, which is played once. A ban on what it did not take changes nothing.
            let mut unchanged: Option<([Skill; 2], Record)> = None;
            let one = |trial: &Trial| {
                work::report(purpose.activity(), done.fetch_add(1, Ordering::Relaxed), all)?;
                let has_only_bans = self.changes_nothing_but_bans(&scene, trial);
                if let Some((skills, record)) = &unchanged
                    && *skills == trial.skills
                    && has_only_bans
                    && !self.kinds(scene.bench, &trial.bans).any(|kind| record.taken.contains(&kind))
                {
                    return Ok(keep(trial, record));
                }
                let record = self.play(stage, &scene, trial, desk, &mut ())?;
                let kept = keep(trial, &record);
                if has_only_bans && trial.bans.is_empty() {
                    unchanged = Some((trial.skills, record));
                }
                Ok(kept)
            };
            trials.iter().map(one).collect::<Result<Vec<T>>>()
        };
        let offsets = (offsets.start as usize..offsets.end as usize).into_par_iter().with_max_len(16);
        let mut by_trial = Vec::from_iter(trials.iter().map(|_| Vec::new()));
        for scene in Vec::from_par_iter(offsets.map_init(Desk::default, of_scene)) {
            by_trial.iter_mut().zip(scene?).for_each(|(games, game)| games.push(game));
        }
        Ok(by_trial)
    }

    /// Games with nothing changed.
    pub(super) fn plain_games(&self, offsets: Range<u64>) -> Result<Vec<Record>> {
        Ok(self.records(Stage::Whole, Purpose::Survey, &[Trial::default()], offsets, |_, it| it.clone())?.concat())
    }

    /// A ban says nothing in a game that lacks its card, whose score is then NaN.
    pub(super) fn scores(
        &self,
        stage: Stage,
        purpose: Purpose,
        trials: &[Trial],
        offsets: Range<u64>,
    ) -> Result<Vec<Vec<f32>>> {
        let score = |trial: &Trial, record: &Record| {
            let has_them =
                trial.bans.iter().chain(&trial.closed).all(|it| self.is_among(*it, record, &record.within_reach));
            if has_them { record.score() } else { f32::NAN }
        };
        self.records(stage, purpose, trials, offsets, score)
    }

    pub(super) fn show(
        &self,
        stage: Stage,
        trial: &Trial,
        purpose: Purpose,
        offset: u64,
        fight: Option<usize>,
    ) -> Result<Shown> {
        let (desk, mut log) = (&mut Desk::default(), Log::default());
        let scene = &self.scene(stage, purpose, offset, desk)?;
        let with = self.play(stage, scene, trial, desk, &mut log)?.score();
        let without = self.play(stage, scene, &trial.control(), desk, &mut ())?.score();
        let name = |item: &usize| self.catalogue.items[*item].name.as_str();
        let given = trial
            .gifts
            .iter()
            .enumerate()
            .map(|(nth, items)| &items[(hash(scene.seed, nth as u64) % items.len() as u64) as usize]);
        let [with, without] = [with, without].map(|score| self.ending(score));
        let caption = match (&trial.gifts[..], &trial.bans[..]) {
            ([], []) => say("audit_plain_game", [with]),
            ([], bans) => say("audit_banned_game", [listing(bans.iter().map(name), 4), with, without]),
            _ => say("audit_gifted_game", [listing(given.map(name), 8), with, without]),
        };
        let seat =
            self.catalogue.is_versus().then(|| say("audit_as_player", [caption.clone(), text(scene.player + 1)]));
        let only =
            log.0.iter().map(|entry| entry.fight).max().filter(|_| stage == Stage::LastFight && scene.fork.is_some());
        Ok(Shown { caption: seat.unwrap_or(caption), seed: scene.seed, entries: log.0, fight: fight.or(only) })
    }
}

impl Record {
    fn note(&mut self, view: View, interlude: Interlude) {
        let (hp, floor) = (view.health(0).0, view.state.now.run.floor);
        match (interlude, self.bouts.last_mut()) {
            (Interlude::Fight(lineup), _) => self.bouts.push(Bout { lineup, floor, hp_lost: hp, is_fatal: true }),
            (Interlude::Won, Some(bout)) => (bout.hp_lost, bout.is_fatal) = (bout.hp_lost - hp, false),
            _ => {}
        }
    }

    fn close(&mut self, view: View) {
        (0..view.battle.players()).for_each(|player| self.scores[player] = objective(view, player));
        self.is_won = view.outcome(self.player) == Some(Outcome::Won);
        self.is_endless = view.outcome(self.player) == Some(Outcome::Endless);
    }
}

impl Purpose {
    fn activity(self) -> &'static str {
        match self {
            Purpose::Survey => "games played as they are",
            Purpose::Worth | Purpose::BestDeck => "games played with and without a card",
            Purpose::Screening => "games played with pairs of cards",
            Purpose::Ways => "games played in each way",
            Purpose::Mending => "games played with other numbers",
            Purpose::Confirming => "games played to confirm a finding",
        }
    }
}
