//! What each fight costs, and which stand far above those round them.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::catalogue::Genre;
use super::games::{Purpose, Record, Stage, Trial};
use super::measure::{Bar, Measure, median, quantile, telling};
use super::mend::{Case, MOST_MENDED, oddest_dials};
use super::review::{Discovery, Review, Showing, percent, say, text};
use super::study::Study;
use crate::source::Result;

/// A spike costs so many times what its harder peers do, and this share of all the HP more.
const TIMES_ITS_PEERS: f64 = 1.5;
const AND_MORE: f64 = 0.15;
/// In a run, a fight's peers come no more than this share of the floors before it, since later fights are meant to be harder.
const EARLIER: f64 = 0.2;
/// A run's last fight, which has no peers, is a spike if it ends this share of the runs that meet it.
const DEADLY: f64 = 0.6;

#[derive(Clone, Deserialize, Serialize)]
pub struct Fight {
    pub id: String,
    /// What it takes from the best result, and the share of its games that are not won.
    pub cost: Measure,
    pub fatal: Measure,
    /// Where a run meets it on average.
    pub floor: Option<f64>,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Findings {
    pub fights: Vec<Fight>,
    pub review: Review,
}

#[derive(Clone, Copy)]
struct Meeting {
    cost: f32,
    is_fatal: bool,
    floor: u16,
    offset: u64,
    bench: usize,
    /// In a run: its lineup, and which of the run's fights it was.
    bout: Option<(u32, usize)>,
}

impl Study<'_> {
    fn meetings(&self, records: &[Record], best: f64) -> IndexMap<String, Vec<Meeting>> {
        let mut all = IndexMap::<String, Vec<Meeting>>::new();
        for (record, offset) in records.iter().zip(0..) {
            let (bench, cost) = (record.bench, best as f32 - record.score());
            let whole = Meeting { cost, is_fatal: !record.is_won, floor: 0, offset, bench, bout: None };
            if self.catalogue.genre == Genre::Battle {
                all.entry(self.benches[bench].venue.id.clone()).or_default().push(whole);
            }
            for (bout, nth) in record.bouts.iter().zip(1..) {
                let (cost, is_fatal, floor) = (bout.hp_lost as f32, bout.is_fatal, bout.floor);
                let meeting = Meeting { cost, is_fatal, floor, bout: Some((bout.lineup, nth)), ..whole };
                all.entry(self.battles[bench].fight_name(bout.lineup).into()).or_default().push(meeting);
            }
        }
        all
    }

    pub fn difficulty(&self) -> Result<Findings> {
        self.once("difficulty", || {
            let survey = self.survey()?;
            let usual = Measure::of(survey.records.iter().map(Record::score), 0.0).mean;
            let best = if self.battles[0].has_objective() { usual + survey.stake } else { survey.range };
            let meetings = self.meetings(&survey.records, best);
            let fight = |(id, met): (&String, &Vec<Meeting>)| Fight {
                id: id.clone(),
                cost: Measure::of(met.iter().map(|it| it.cost), survey.range),
                fatal: Measure::of(met.iter().map(|it| f32::from(it.is_fatal)), 1.0),
                floor: met[0].bout.map(|_| Measure::of(met.iter().map(|it| f32::from(it.floor)), 0.0).mean),
            };
            let fights = Vec::from_iter(meetings.iter().map(fight));
            let spike = |(fight, met): (&Fight, &Vec<Meeting>)| self.spike(fight, met, &fights, survey.range, best);
            let mut spikes = Vec::from_iter(fights.iter().zip(meetings.values()).filter_map(spike));
            spikes.sort_by(|one, other| other.0.weight.total_cmp(&one.0.weight));
            let (mut discoveries, cases): (Vec<_>, Vec<_>) = spikes.into_iter().unzip();
            self.mend(discoveries.iter_mut().zip(cases).take(MOST_MENDED).collect())?;
            Ok(Findings { fights, review: Review { discoveries, remarks: Vec::new() } })
        })
    }

    fn spike<'a>(
        &self,
        fight: &Fight,
        met: &[Meeting],
        all: &[Fight],
        range: f64,
        best: f64,
    ) -> Option<(Discovery, Case<'a>)> {
        let earliest = fight.floor.map(|floor| floor - EARLIER * self.battles[0].floors() as f64);
        let peers =
            || all.iter().filter(|other| other.id != fight.id && other.floor >= earliest).map(|other| other.cost.mean);
        let (bar, name) = (Bar { tests: all.len() }, text(self.catalogue.fights.get(&fight.id)?));
        let has_peers = peers().next().is_some();
        let line = TIMES_ITS_PEERS * quantile(peers(), 0.75).max(0.0) + AND_MORE * range;
        let errors = if has_peers { fight.cost.above(line) } else { fight.floor.map(|_| fight.fatal.above(DEADLY))? };
        bar.is_cleared(errors).then_some(())?;
        let place = fight.floor.map_or(name.clone(), |floor| say("audit_near_floor", [name, text(floor.round())]));
        let sentence = match has_peers {
            true => say(
                "audit_spike",
                [place, self.size(fight.cost), self.amount(median(peers())), percent(fight.fatal.mean)],
            ),
            false => say("audit_wall", [place, percent(fight.fatal.mean)]),
        };
        let shown = met[telling(met.iter().map(|it| it.cost)) as usize];
        let (trial, number) = (Trial::default(), shown.bout.map(|(_, nth)| nth));
        let weight = ((fight.cost.mean - median(peers())) / range).max(fight.fatal.mean);
        let discovery = Discovery::new("SPIKE", Some(("fight", &fight.id)), sentence, weight)
            .measured(if has_peers { fight.cost } else { fight.fatal }, bar, errors)
            .shown_by(Showing::Game {
                stage: Stage::Whole,
                trial,
                purpose: Purpose::Survey,
                offset: shown.offset,
                fight: number,
            });

        let (id, aim) = (fight.id.clone(), if has_peers { quantile(peers(), 0.75) } else { DEADLY / 3.0 });
        let gap = move |study: &Study, purpose: Purpose, games: u64| {
            let records =
                study.records(Stage::Whole, purpose, &[Trial::default()], 0..games, |_, it| it.clone())?.concat();
            let met = study.meetings(&records, best).swap_remove(&id).unwrap_or_default();
            Ok(Measure::of(met.iter().map(|it| if has_peers { it.cost } else { f32::from(it.is_fatal) }), 0.0).mean
                - aim)
        };
        let allowed = if has_peers { line } else { DEADLY } - aim;
        Some((discovery, Case { dials: self.enemy_dials(shown), cost: None, now: 1.0, allowed, gap: Box::new(gap) }))
    }

    fn enemy_dials(&self, Meeting { bench, bout, .. }: Meeting) -> Vec<super::mend::Dial> {
        let battle = &self.battles[bench];
        let lineups = bout.map_or(0..battle.lineups(), |(lineup, _)| lineup..lineup + 1);
        let ids = indexmap::IndexSet::<&str>::from_iter(lineups.flat_map(|lineup| battle.enemies_of(lineup)));
        let enemies = Vec::from_iter(self.catalogue.spec.get("enemies").into_iter().flat_map(|all| all.entries()));
        let own = Vec::from_iter(enemies.iter().copied().filter(|(id, _)| ids.contains(id)));
        oddest_dials("enemies", &own, &Vec::from_iter(enemies.iter().map(|(_, enemy)| *enemy)), "", true)
    }
}
