//! What each fight costs, and which stand far above those round them.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::advice::{Case, Dial, oddest_dials};
use super::batch::Played;
use super::games::Bout;
use super::measure::{Bar, Measure, mean, median, quantile, telling};
use super::review::{Discovery, Review, percent, say, text};
use super::scene::{Purpose, Stage};
use super::showing::Showing;
use super::study::Study;
use super::trial::Trial;
use crate::source::{Node, Result};

/// A spike costs so many times what its harder peers do, and this share of all the HP more.
const TIMES_ITS_PEERS: f64 = 1.5;
const AND_MORE: f64 = 0.15;
/// In a run, a fight's peers come no more than this share of the floors before it, since later fights are meant to be harder.
const EARLIER: f64 = 0.2;
/// An act's last fight is a spike too if it ends this share of the runs that meet it.
const DEADLY: f64 = 0.6;

pub struct Fight {
    /// Its place in the catalogue.
    pub site: usize,
    /// The HP that it takes, and the share of its games that are not won.
    pub cost: Measure,
    pub fatal: Measure,
    /// Where a run meets it on average.
    pub floor: Option<f64>,
    /// Each act and floor on which it was met.
    places: BTreeSet<(u16, u16)>,
}

impl Fight {
    fn closes_its_act(&self, all: &[Fight]) -> bool {
        let Some(&(act, floor)) = self.places.last().filter(|_| self.floor.is_some()) else { return false };
        !all.iter().flat_map(|other| &other.places).any(|place| place.0 == act && place.1 > floor)
    }

    fn can_stand_in_for(&self, other: &Fight) -> bool {
        !self.places.is_disjoint(&other.places)
    }
}

#[derive(Default)]
pub struct Findings {
    pub fights: Vec<Fight>,
    pub review: Review,
}

/// Each with its game's offset, and its number in that game.
fn meetings(played: &Played, site: usize) -> impl Iterator<Item = (&Bout, u64, usize)> {
    let games = played.records.iter().zip(0..);
    let bouts = games
        .flat_map(|(record, offset)| record.true_bouts().iter().zip(1..).map(move |(bout, nth)| (bout, offset, nth)));
    bouts.filter(move |(bout, ..)| bout.site == site)
}

impl Study<'_> {
    fn fight(&self, played: &Played, site: usize, full_hp: f64) -> Fight {
        let each = |of: fn(&Bout) -> f32| meetings(played, site).map(move |(bout, ..)| of(bout));
        Fight {
            site,
            places: meetings(played, site).map(|(bout, ..)| (bout.act, bout.floor)).collect(),
            cost: Measure::of(each(|bout| bout.cost), full_hp),
            fatal: Measure::of(each(|bout| bout.is_fatal.into()), 1.0),
            floor: self.battles[0].is_run().then(|| mean(each(|bout| bout.floor.into()))),
        }
    }

    pub fn difficulty(&self) -> Result<Findings> {
        if self.catalogue.fights.is_empty() {
            return Ok(Findings::default());
        }
        let (survey, full_hp) = (self.survey()?, self.full_hp()?);
        let fights = (0..self.catalogue.fights.len()).map(|site| self.fight(&survey, site, full_hp));
        let fights = Vec::from_iter(fights.filter(|fight| fight.cost.games > 0));
        let mut spikes = Vec::from_iter(fights.iter().filter_map(|fight| self.spike(fight, &fights, &survey, full_hp)));
        spikes.sort_by(|one, other| other.0.weight.total_cmp(&one.0.weight));
        let (mut discoveries, cases): (Vec<_>, Vec<_>) = spikes.into_iter().unzip();
        self.advise(discoveries.iter_mut().zip(cases).take(self.most_mended).collect())?;
        Ok(Findings { fights, review: Review { discoveries, remarks: Vec::new() } })
    }

    fn spike(&self, fight: &Fight, all: &[Fight], survey: &Played, full_hp: f64) -> Option<(Discovery, Case<'_>)> {
        let Fight { site, cost, fatal, floor, .. } = *fight;
        let is_last = fight.closes_its_act(all);
        let earliest = floor.map(|floor| floor - EARLIER * self.battles[0].floors() as f64);
        // An act's last fight is meant to be its hardest, so it is held only against those that can take its place.
        let is_a_peer = |other: &Fight| if is_last { other.can_stand_in_for(fight) } else { other.floor >= earliest };
        let peers = || all.iter().filter(|other| other.site != site && is_a_peer(other)).map(|other| other.cost.mean);
        let (bar, (id, name)) = (Bar { tests: all.len() }, self.catalogue.fights.get_index(site)?);
        let harder = quantile(peers(), 0.75).max(0.0);
        let highest_cost = TIMES_ITS_PEERS * harder + AND_MORE * full_hp;
        let is_costly = peers().next().is_some() && bar.is_cleared(cost.above(highest_cost));
        let (size, aim, line) = if is_costly { (cost, harder, highest_cost) } else { (fatal, DEADLY / 2.0, DEADLY) };
        (is_costly || is_last && bar.is_cleared(fatal.above(DEADLY))).then_some(())?;
        let place = floor.map_or(text(name), |floor| say("audit_near_floor", [text(name), text(floor.round())]));
        let sentence = match is_costly {
            true => say("audit_spike", [place, self.size(cost), self.amount(median(peers())), percent(fatal.mean)]),
            false => say("audit_wall", [place, percent(fatal.mean)]),
        };
        let shown = telling(meetings(survey, site).map(|(bout, ..)| bout.cost)).first().copied().unwrap_or(0);
        let (_, offset, nth) = meetings(survey, site).nth(shown as usize)?;
        let showing = Showing::Game {
            variant: self.variant.clone().into(),
            stage: Stage::Whole,
            purpose: Purpose::Survey,
            trial: Trial::default(),
            offsets: vec![offset],
            fight: floor.map(|_| nth),
        };
        let weight = ((cost.mean - median(peers())) / full_hp).max(fatal.mean);
        let discovery = Discovery::new("SPIKE", Some(("fight", id)), sentence, weight);

        let gap = move |study: &Study, purpose: Purpose, part: u64| {
            let fight = study.fight(
                &study.records(Stage::Whole, purpose, Trial::default(), 0..study.games(2 * part))?,
                site,
                full_hp,
            );
            Ok(if is_costly { fight.cost } else { fight.fatal }.less(aim))
        };
        let effect = move |gap: Measure| match is_costly {
            true => say("audit_spike_effect", [self.amount(cost.mean), self.size(gap.less(-aim))]),
            false => say("audit_wall_effect", [percent(fatal.mean), percent(gap.mean + aim)]),
        };
        let dials = self.enemy_dials(survey.records[offset as usize].bench, site);
        let case = Case::of_dials(dials, [line - aim; 2], Box::new(gap), Box::new(effect));
        Some((discovery.measured(size, bar, size.above(line)).shown_by(showing), case))
    }

    pub(super) fn enemies_at(&self, bench: usize, site: usize) -> IndexSet<&str> {
        let battle = &self.battles[bench];
        let lineups = (0..battle.lineups()).filter(|lineup| !battle.is_run() || self.site_of(bench, *lineup) == site);
        lineups.flat_map(|lineup| battle.enemies_of(lineup)).collect()
    }

    fn enemy_dials(&self, bench: usize, site: usize) -> Vec<Dial> {
        let ids = self.enemies_at(bench, site);
        let enemies = Vec::from_iter(self.catalogue.spec.get("enemies").into_iter().flat_map(Node::entries));
        let own = Vec::from_iter(enemies.iter().copied().filter(|(id, _)| ids.contains(id)));
        oddest_dials("enemies", &own, &Vec::from_iter(enemies.iter().map(|(_, enemy)| *enemy)), "", true)
    }
}
