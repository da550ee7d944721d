//! Playing one scene out, and scoring it.

use serde::{Deserialize, Serialize};

use super::catalogue::Supply;
use super::scene::{Scene, Stage};
use super::study::Study;
use super::trial::{Skill, Trial};
use crate::game::battle::{Choice, Interlude, Log, Play, State, Tampering, View, Watcher};
use crate::game::{Game, MAX_PLAYERS, Outcome, Seeded, Stream, hash};
use crate::policy::{Auto, KEEPSAKE, Pilot, Style, spend_most};
use crate::source::Result;

/// In hundredths of full HP: what a run goes on with after a defeat, so that its later fights are met as often as its first.
const REVIVED: i64 = 30;

#[derive(Default)]
pub struct Desk {
    pub pilots: [Pilot; MAX_PLAYERS],
    /// Whether records say what was offered and held, which takes time.
    pub is_thorough: bool,
    choices: Vec<Choice>,
}

/// One fight against enemies.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Bout {
    pub site: usize,
    pub act: u16,
    pub floor: u16,
    /// The HP that it took, which is all of it unless it was won.
    pub cost: f32,
    /// The HP that was left. Otherwise it is below 0, by the share of the foes' HP that was.
    pub margin: f32,
    pub is_fatal: bool,
}

/// How a game went.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Record {
    pub bench: usize,
    /// The measured player's score, and the best that it might have been, where that is known.
    pub score: f32,
    pub best: Option<f32>,
    /// By player, their share of the first place.
    pub wins: [f32; MAX_PLAYERS],
    /// For the measured player, by its place in `Outcome::ALL`. For a run it is that of its first defeat.
    outcome: Option<u8>,
    /// The most plays of one kind of card in one turn, and that kind.
    pub streak: (u32, u16),
    pub bouts: Vec<Bout>,
    /// Kinds of card, for the measured player: those played, those offered, those taken in their order, and the last fight's deck.
    pub played: Vec<u16>,
    pub offered: Vec<u16>,
    pub taken: Vec<u16>,
    pub deck: Vec<u16>,
}

impl Record {
    pub fn outcome(&self) -> Outcome {
        self.outcome.map_or(Outcome::Won, |at| Outcome::ALL[usize::from(at)])
    }

    /// Up to its first defeat.
    pub fn true_bouts(&self) -> &[Bout] {
        self.bouts.split_inclusive(|bout| bout.is_fatal).next().unwrap_or_default()
    }
}

/// A game under way.
#[derive(Clone)]
pub struct Table {
    pub state: State,
    pub luck: Seeded,
    pub log: Option<Log>,
}

impl Table {
    pub fn of(study: &Study, scene: &Scene, tampering: Tampering, log: Option<Log>) -> Result<Table> {
        let (battle, mut log, nobody) = (&study.battles[scene.bench], log, &mut ());
        let watcher: &mut dyn Watcher = log.as_mut().map_or(nobody as _, |log| log as _);
        let Some((mut state, mut luck)) = scene.fork.clone() else {
            let mut luck = Seeded::new(scene.seed);
            return Ok(Table { state: battle.start_pausing(&mut luck, Some(tampering), watcher)?, luck, log });
        };
        Play::new(battle, &mut state, &mut luck, watcher).tamper(&tampering.changes)?;
        Ok(Table { state, luck, log })
    }

    pub fn apply(&mut self, study: &Study, bench: usize, choice: Choice) -> Result<()> {
        let nobody = &mut ();
        let watcher: &mut dyn Watcher = self.log.as_mut().map_or(nobody as _, |log| log as _);
        Play::new(&study.battles[bench], &mut self.state, &mut self.luck, watcher).apply(choice)
    }
}

fn note_once(kinds: &mut Vec<u16>, kind: u16) {
    if !kinds.contains(&kind) {
        kinds.push(kind);
    }
}

impl Study<'_> {
    /// A fight that began with the first view and ended with the second.
    fn bout(&self, scene: &Scene, auto: &Auto, before: View, after: View) -> Bout {
        let ((hp, full_hp), left) = (before.health(0), after.health(0).0 as f32);
        let is_fatal = after.outcome(0).is_some_and(|outcome| outcome != Outcome::Won);
        let lineup = after.state.now.run.lineup;
        Bout {
            site: if before.battle.is_run() { self.site_of(scene.bench, lineup) } else { scene.bench },
            act: before.state.now.run.act,
            floor: before.state.now.run.floor,
            cost: hp as f32 - if is_fatal { 0.0 } else { left },
            margin: if is_fatal { -auto.foes_left(after) * full_hp as f32 } else { left },
            is_fatal,
        }
    }

    /// Plays to the end, or to an interlude at which it `stops`. If it `revives`, a run goes on after a lost fight.
    pub(super) fn play_on(
        &self,
        scene: &Scene,
        trial: &Trial,
        table: &mut Table,
        desk: &mut Desk,
        revives: bool,
        mut stops: impl FnMut(Interlude, &State) -> bool,
    ) -> Result<Record> {
        let (battle, mut record) = (&self.battles[scene.bench], Record { bench: scene.bench, ..Record::default() });
        let insists = self.catalogue.supply == Supply::Market && scene.is_early();
        let wishes = trial.with.iter().filter(|_| insists).map(|item| &*self.catalogue.items[*item].id);
        let auto = &self.players()?.by_battle[scene.bench][0];
        let styles = [auto.insisting_on(wishes), auto.insisting_on([])];
        let (mut moment, mut random, mut plays) = (None, Stream::default(), Vec::new());
        // Where the fight at hand began.
        let mut start = match &scene.fork {
            Some((state, luck)) => {
                (!table.state.now.run.is_between_fights || table.state.is_over()).then(|| (state.clone(), *luck))
            }
            None => (!battle.is_run() && !battle.is_versus()).then(|| (table.state.clone(), table.luck)),
        };
        desk.pilots.iter_mut().for_each(Pilot::forget);
        loop {
            let (view, now) = (View { battle, state: &table.state }, &table.state.now);
            let has_ended = table.state.is_over() || view.interlude() == Some(Interlude::Won);
            if let Some((before, luck)) = start.take_if(|_| has_ended) {
                let bout = self.bout(scene, auto, View { battle, state: &before }, view);
                record.bouts.push(bout);
                if bout.is_fatal && revives && battle.is_run() && !battle.has_objective() {
                    record.outcome = record.outcome.or(view.outcome(0).map(|outcome| outcome as u8));
                    let hp = View { battle, state: &before }.health(0).1 * REVIVED / 100;
                    (table.state, table.luck) = (before, luck);
                    Play::new(battle, &mut table.state, &mut table.luck, &mut ()).skip_fight(hp, || true)?;
                    continue;
                }
            }
            let Some(player) = view.to_act() else { break };
            if let Some(interlude) = view.interlude() {
                if stops(interlude, &table.state) {
                    break;
                }
                start = matches!(interlude, Interlude::Fight(_)).then(|| (table.state.clone(), table.luck));
                table.apply(self, scene.bench, Choice::Pass)?;
                continue;
            }
            // Each turn's own luck keeps two games alike after they have differed.
            let at = (now.run.floor, now.run.scene, now.fight, now.turn, now.active);
            if moment.replace(at) != moment {
                let words = [at.0.into(), at.1.into(), if battle.is_run() { 0 } else { at.2 as u64 }, at.3 as u64];
                random = Stream::new(words.into_iter().fold(scene.seed, hash), at.4 as u64);
                plays.clear();
            }
            let side = usize::from(battle.team_of_player(player) != battle.team_of_player(scene.player));
            let choice = self.choose(scene.bench, trial.skills[side], &styles[side], view, desk, &mut random)?;
            if let Some((kind, false)) = view.card_of(choice).filter(|_| now.offered != 0) {
                plays.push(kind);
                record.streak = record.streak.max((plays.iter().filter(|other| **other == kind).count() as u32, kind));
            }
            if desk.is_thorough && player == scene.player {
                self.note(scene, view, choice, desk, &mut record)?;
            }
            table.apply(self, scene.bench, choice)?;
        }
        let view = View { battle, state: &table.state };
        record.outcome = record.outcome.or(view.outcome(scene.player).map(|outcome| outcome as u8));
        Ok(record)
    }

    fn note(&self, scene: &Scene, view: View, choice: Choice, desk: &mut Desk, record: &mut Record) -> Result<()> {
        let (stock, now) = (self.players()?.by_battle[scene.bench][0].stock(), &view.state.now);
        view.distinct_choices(&mut desk.choices)?;
        desk.choices
            .iter()
            .filter_map(|it| stock.gained(view, *it))
            .for_each(|kind| note_once(&mut record.offered, kind));
        record.taken.extend(stock.gained(view, choice));
        if now.offered != 0 && (record.deck.is_empty() || view.battle.is_run()) {
            stock.count_owned(view, scene.player, &mut record.deck);
        }
        view.card_of(choice).into_iter().for_each(|(kind, _)| note_once(&mut record.played, kind));
        Ok(())
    }

    fn choose(
        &self,
        bench: usize,
        skill: Skill,
        style: &Style,
        view: View,
        desk: &mut Desk,
        random: &mut Stream,
    ) -> Result<Choice> {
        let (pilot, [auto, novice]) = (&mut desk.pilots[view.to_act().unwrap_or(0)], &self.players()?.by_battle[bench]);
        match skill {
            Skill::Good if self.learns() => auto.choose_in(style, view, pilot, random),
            Skill::Random => {
                view.distinct_choices(&mut desk.choices)?;
                Ok(desk.choices.get(random.below(desk.choices.len() as u64) as usize).copied().unwrap_or(Choice::Pass))
            }
            _ if self.catalogue.supply == Supply::Market => spend_most(view, &mut desk.choices, random),
            _ => novice.choose(view, pilot, random),
        }
    }

    /// A game that is logged ends at its first defeat.
    pub(super) fn play(
        &self,
        stage: Stage,
        scene: &Scene,
        trial: &Trial,
        table: &mut Table,
        desk: &mut Desk,
    ) -> Result<Record> {
        let (battle, is_one_fight) = (&self.battles[scene.bench], matches!(stage, Stage::Telling | Stage::Opening));
        let first = View { battle, state: scene.fork.as_ref().map_or(&table.state, |(state, _)| state) };
        // A potion that a fight of a run does not use is worth something later.
        let keepsake = if is_one_fight && battle.is_run() { KEEPSAKE * first.health(0).1 as f32 } else { 0.0 };
        let unspent = keepsake * first.keepsakes() as f32;
        let zones = (0..battle.zone_count()).filter(|zone| battle.is_shared(*zone));
        let is_dealt = |item: &usize| {
            let mut cards = zones.clone().flat_map(|zone| first.zone(zone, 0));
            cards.any(|card| self.kinds(scene.bench, *item).any(|kind| kind == card.kind))
        };
        let says_nothing = self.catalogue.supply == Supply::Market && !trial.with.iter().all(is_dealt);
        if says_nothing {
            return Ok(Record { score: f32::NAN, ..Record::default() });
        }
        let revives = !is_one_fight && table.log.is_none();
        let mut record =
            self.play_on(scene, trial, table, desk, revives, |it, _| is_one_fight && it == Interlude::Won)?;
        let last = View { battle, state: &table.state };
        let is_first = |player: &usize| matches!(last.outcome(*player), Some(Outcome::Won | Outcome::Tied));
        let firsts = (0..battle.players()).filter(is_first);
        let teams = firsts.clone().fold(0_u32, |teams, player| teams | 1 << battle.team_of_player(player));
        firsts.for_each(|player| record.wins[player] = 1.0 / teams.count_ones() as f32);
        let weight = |bout: &Bout| self.weight_of(bout.site);
        let total = record.bouts.iter().map(weight).sum::<f32>().max(f32::MIN_POSITIVE);
        let mean =
            |of: fn(&Bout) -> f32| record.bouts.iter().map(|bout| of(bout) * (weight(bout) / total)).sum::<f32>();
        (record.score, record.best) = match record.outcome() {
            _ if battle.is_versus() => (record.wins[scene.player], Some(1.0)),
            _ if battle.has_objective() && last.state.is_over() => (last.payoff(scene.player) as f32, None),
            outcome => {
                let kept = if outcome == Outcome::Won { keepsake * last.keepsakes() as f32 } else { 0.0 };
                (mean(|bout| bout.margin) + kept, Some(mean(|bout| bout.cost + bout.margin.max(0.0)) + unspent))
            }
        };
        Ok(record)
    }
}
