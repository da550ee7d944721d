//! Playing many trials on many scenes: from the cache where it has them, and otherwise on all threads or on a cluster.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::games::{Desk, Record, Table};
use super::mend::Mend;
use super::review::Notebook;
use super::scene::{GROUP, Purpose, Setting, Stage};
use super::study::{Study, Variant};
use super::subject::Subject;
use super::trial::Trial;
use crate::array::ORIGIN;
use crate::game::battle::Tamper;
use crate::game::hash_text;
use crate::policy::Learnt;
use crate::simulate::Grid;
use crate::simulate::cluster::Work;
use crate::source::{Result, work};

/// About so many games are kept together, and are one task of a cluster.
const GAMES_IN_A_PART: u64 = 4000;
const GROUPS_IN_A_PART: Range<u64> = 4..64;

#[derive(Clone, Debug, Deserialize, Serialize)]
struct Order {
    stage: Stage,
    purpose: Purpose,
    trials: Vec<Trial>,
    keeps_records: bool,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Played {
    pub settings: Vec<Setting>,
    /// By trial and scene.
    pub scores: Vec<Vec<f32>>,
    /// By scene, where there is one trial.
    pub records: Vec<Record>,
}

impl Played {
    fn join(parts: impl IntoIterator<Item = Played>, trials: usize) -> Played {
        let mut all = Played { scores: vec![Vec::new(); trials], ..Played::default() };
        for part in parts {
            all.settings.extend(part.settings);
            all.scores.iter_mut().zip(part.scores).for_each(|(scores, more)| scores.extend(more));
            all.records.extend(part.records);
        }
        all
    }

    pub fn share(&self, test: impl Fn(&Record) -> bool) -> f64 {
        self.records.iter().filter(|record| test(record)).count() as f64 / self.records.len().max(1) as f64
    }
}

/// Games for a cluster's worker, with all that it needs besides the experiment.
#[derive(Deserialize, Serialize)]
pub struct Errand {
    position: Vec<usize>,
    encounters: Vec<(String, String)>,
    patch: Vec<Mend>,
    variant: Variant,
    learnt: Arc<Learnt>,
    order: Order,
    groups: Range<u64>,
}

impl Errand {
    pub fn run(self, grid: &Grid) -> Result<impl Serialize + use<>> {
        let notebook = Notebook::default();
        let subject = Subject::new(grid, self.position.try_into().unwrap_or(ORIGIN), self.encounters)?;
        let study = Study::new(Subject { patch: self.patch, ..subject }, self.variant, &notebook)?;
        study.players_with(|| Ok(self.learnt))?;
        study.play_part(&self.order, self.groups, &|_| Ok(()))
    }
}

impl Study<'_> {
    /// One part in so many of the games for each card.
    pub(super) fn games(&self, part: u64) -> u64 {
        self.count.div_ceil(part).next_multiple_of(GROUP)
    }

    /// Its scenes are from the `source`.
    fn play_group(&self, order: &Order, source: &Study, group: u64, desk: &mut Desk) -> Result<Played> {
        let mut played = Played::join([], order.trials.len());
        desk.is_thorough = false;
        let scenes = match order.purpose {
            Purpose::Pairing if self.battles[0].is_run() => source.kept_scenes(order.stage, group, desk)?,
            purpose => source.scenes(order.stage, purpose, group, desk)?,
        };
        desk.is_thorough = order.keeps_records;
        for scene in scenes {
            // Many trials have the same control, which is played once.
            let mut controls = Vec::new();
            for (trial, scores) in order.trials.iter().zip(&mut played.scores) {
                work::check_wanted()?;
                let game = (self.tampering(&scene, trial), trial.skills);
                if let Some((_, score)) = controls.iter().rev().find(|(known, _)| *known == game) {
                    scores.push(*score);
                    continue;
                }
                let table = &mut Table::of(self, &scene, game.0.clone(), None)?;
                let mut record = self.play(order.stage, &scene, trial, table, desk)?;
                scores.push(record.score);
                controls.push((game, record.score));
                record.offered.extend(&scene.offered);
                let drafted = scene.drafted.iter().map(|change| change.edit);
                record
                    .taken
                    .extend(drafted.filter_map(|edit| if let Tamper::Add(kind) = edit { Some(kind) } else { None }));
                played.records.extend(order.keeps_records.then_some(record));
            }
            played.settings.push(scene.setting);
        }
        Ok(played)
    }

    fn play_part(
        &self,
        order: &Order,
        groups: Range<u64>,
        advance: &(dyn Fn(u64) -> Result<()> + Sync),
    ) -> Result<Played> {
        let groups = (groups.start as usize..groups.end as usize).into_par_iter().with_max_len(1);
        let as_learnt = if order.purpose == Purpose::Pairing { self.as_learnt()? } else { None };
        let source = as_learnt.as_ref().unwrap_or(self);
        let play = |desk: &mut Desk, group: usize| {
            advance(1).and_then(|()| self.play_group(order, source, group as u64, desk))
        };
        let played = Vec::from_par_iter(groups.map_init(Desk::default, play));
        Ok(Played::join(played.into_iter().collect::<Result<Vec<_>>>()?, order.trials.len()))
    }

    /// Each part is kept as soon as it is played, so an audit that is stopped goes on from there.
    fn fulfil(&self, order: Order, offsets: Range<u64>) -> Result<Played> {
        let per_group = GROUP * order.trials.len() as u64;
        let size = (GAMES_IN_A_PART / per_group.max(1)).clamp(GROUPS_IN_A_PART.start, GROUPS_IN_A_PART.end);
        let (end, name) = (if per_group == 0 { 0 } else { offsets.end / GROUP }, hash_text(&format!("{order:?}")));
        let spans =
            Vec::from_iter((offsets.start / GROUP..end).step_by(size as usize).map(|at| at..end.min(at + size)));
        let keys = Vec::from_iter(spans.iter().map(|groups| self.key_of(&format!("{name} {groups:?}"))));
        let mut parts = Vec::from_iter(keys.iter().map(|key| self.recall::<Played>(*key)));
        let missing = Vec::from_iter((0..parts.len()).filter(|nth| parts[*nth].is_none()));

        let length = |nth: usize| spans[nth].end - spans[nth].start;
        let (done, all) = (AtomicU64::new(0), missing.iter().map(|nth| per_group * length(*nth)).sum());
        let advance = |groups: u64| {
            Ok(work::report(order.purpose.activity(), done.fetch_add(groups * per_group, Ordering::Relaxed), all)?)
        };
        let keep = |nth: usize, part: Played| {
            self.keep(keys[nth], &part, per_group * length(nth));
            Some(part)
        };
        match (missing.first().map(|_| self.players()).transpose()?, self.subject.grid.cluster.get()) {
            (None, _) => {}
            (Some(players), Some((cluster, recipe))) => {
                let errand = |nth: &usize| Errand {
                    position: self.subject.position.into(),
                    encounters: self.subject.encounters.clone(),
                    patch: self.subject.patch.clone(),
                    variant: self.variant.clone(),
                    learnt: players.learnt.clone(),
                    order: order.clone(),
                    groups: spans[*nth].clone(),
                };
                let tasks =
                    missing.iter().map(|nth| Work::Audit(postcard::to_stdvec(&errand(nth)).unwrap_or_default()));
                cluster.map(recipe, tasks, |task, part| {
                    parts[missing[task]] = keep(missing[task], part);
                    advance(length(missing[task]))
                })?;
            }
            (Some(_), None) => {
                let play =
                    |nth: &usize| self.play_part(&order, spans[*nth].clone(), &advance).map(|part| keep(*nth, part));
                for (nth, part) in missing.iter().zip(Vec::from_par_iter(missing.par_iter().with_max_len(1).map(play)))
                {
                    parts[*nth] = part?;
                }
            }
        }
        Ok(Played::join(parts.into_iter().flatten(), order.trials.len()))
    }

    /// `offsets` are whole groups. A market's trial says nothing in a game that lacks its cards, and its score is then NaN.
    pub(super) fn scores(
        &self,
        stage: Stage,
        purpose: Purpose,
        trials: Vec<Trial>,
        offsets: Range<u64>,
    ) -> Result<Played> {
        self.fulfil(Order { stage, purpose, trials, keeps_records: false }, offsets)
    }

    pub(super) fn records(&self, stage: Stage, purpose: Purpose, trial: Trial, offsets: Range<u64>) -> Result<Played> {
        self.fulfil(Order { stage, purpose, trials: vec![trial], keeps_records: true }, offsets)
    }

    /// By trial and scene, its score less its control's.
    pub(super) fn gains(
        &self,
        stage: Stage,
        purpose: Purpose,
        trials: Vec<Trial>,
        offsets: Range<u64>,
    ) -> Result<Played> {
        let both = trials.into_iter().flat_map(|trial| [trial.control(), trial]).collect();
        let played = self.scores(stage, purpose, both, offsets)?;
        let gains = |pair: &[Vec<f32>]| pair[0].iter().zip(&pair[1]).map(|(without, with)| with - without).collect();
        Ok(Played { scores: played.scores.chunks(2).map(gains).collect(), ..played })
    }
}
