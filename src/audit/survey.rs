//! The game as it is: what is at stake in it, what is wrong with it as a whole, and whether its cards can be judged at all.

use super::batch::Played;
use super::catalogue::{Item, Role, Supply};
use super::games::Record;
use super::measure::{Bar, Measure, mean};
use super::review::{Discovery, Filed, Review, Words, listing, percent, say, text};
use super::scene::{MOST_OPEN, Purpose, Stage};
use super::study::Study;
use super::subject::Scaling;
use super::trial::Trial;
use crate::expr::Dims;
use crate::game::battle::View;
use crate::game::{Game, Outcome, Seeded};
use crate::policy::WORTH_OF_HP;
use crate::source::Result;

/// What happens in a smaller share of games than this hardly happens. So does what costs a smaller share of the HP.
pub const HARDLY: f64 = 0.02;
/// The least difference that is worth a finding is one card's share of what is at stake, in a deck of at least so many; or this much of an even share of wins.
const SMALLEST_DECK: f64 = 10.0;
const OF_AN_EVEN_SHARE: f64 = 0.06;
/// Hundredths of the foes' HP and damage that are tried, until a fight costs this share of the HP, or that share of them is won.
/// Damage comes first: against foes that only last longer, block would count for everything.
const HARDER: [[i64; 2]; 7] = [[100, 150], [100, 200], [150, 200], [200, 200], [300, 300], [500, 300], [1000, 300]];
const EASIER: [[i64; 2]; 5] = [[70, 100], [50, 100], [30, 100], [20, 100], [10, 100]];
const FAIR_COST: f64 = 0.15;
const FAIR_WINS: f64 = 0.3;
/// A fight that is won or lost by less than this share of full HP was close.
const NARROW: f32 = 0.15;
/// Of all games.
const MANY_TIMEOUTS: f64 = 0.1;

/// Why no card can be judged: the key of a phrase, and the weight of its finding.
#[derive(Clone, Copy)]
pub struct Obstacle(&'static str, f64);

impl Obstacle {
    fn foremost(key: &'static str) -> Obstacle {
        Obstacle(key, f64::MAX)
    }

    fn discovery(self) -> Discovery {
        Discovery::new("CANNOT_JUDGE", None, say("audit_cannot", [say(self.0, [])]), self.1)
    }
}

/// The game in which cards are weighed, and what is at stake in it.
pub struct Footing<'a> {
    pub study: Study<'a>,
    /// From the worst result to the best.
    pub range: f64,
    pub usual: f64,
    /// From the usual result to the best.
    pub stake: f64,
    /// Less than this does not matter.
    pub least: f64,
    /// The share of games that are won.
    won: f64,
}

impl Footing<'_> {
    /// Whether a fight costs next to nothing.
    fn is_free(&self) -> bool {
        self.stake <= HARDLY * self.range
    }
}

impl<'a> Study<'a> {
    pub(super) fn survey(&self) -> Result<Played> {
        self.records(Stage::Whole, Purpose::Survey, Trial::default(), 0..self.games(1))
    }

    pub(super) fn full_hp(&self) -> Result<f64> {
        Ok(View { battle: &self.battles[0], state: &self.battles[0].start(&mut Seeded::new(1))? }.health(0).1 as f64)
    }

    /// A run that is played for a score has no fight that decides it.
    pub(super) fn usual_stage(&self) -> Stage {
        if self.battles[0].is_run() && self.battles[0].has_objective() { Stage::Onward } else { Stage::Telling }
    }

    /// By a run's fight, what an HP that is saved there is worth: it may turn a narrow loss into a win, and it helps in later fights.
    fn weights(&self, survey: &Played) -> Result<Vec<f32>> {
        let narrow = NARROW * self.full_hp()? as f32;
        let weight = |site: usize| {
            let bouts = survey.records.iter().flat_map(|record| &record.bouts).filter(|bout| bout.site == site);
            WORTH_OF_HP + mean(bouts.map(|bout| f32::from(bout.margin.abs() < narrow))) as f32 / (2.0 * NARROW)
        };
        Ok((0..if self.battles[0].is_run() { self.catalogue.fights.len() } else { 0 }).map(weight).collect())
    }

    fn into_footing(self, trial: Trial) -> Result<Footing<'a>> {
        let played = self.records(self.usual_stage(), Purpose::Survey, trial, 0..self.games(2))?;
        let scores = || played.records.iter().map(|record| f64::from(record.score));
        let (usual, best) = (mean(played.records.iter().map(|record| record.score)), scores().fold(f64::MIN, f64::max));
        let (range, best) = match played.records[0].best {
            None => (best - scores().fold(best, f64::min), best),
            Some(_) if self.catalogue.is_versus => (1.0, 1.0),
            Some(_) => (self.full_hp()?, mean(played.records.iter().filter_map(|record| record.best))),
        };
        let deck = mean(played.records.iter().map(|record| record.deck.iter().map(|it| f32::from(*it)).sum()));
        let least = match self.catalogue.is_versus {
            true => OF_AN_EVEN_SHARE * self.even_share(),
            false => ((best - usual).min(range) / deck.max(SMALLEST_DECK)).max(HARDLY * range),
        };
        let won = played.share(|record| record.outcome() == Outcome::Won);
        Ok(Footing { study: self, range, usual, stake: best - usual, least, won })
    }

    /// Why no card can be judged, where the spec alone shows it.
    fn plain_obstacle(&self) -> Option<Obstacle> {
        let catalogue = &self.catalogue;
        let peers = || catalogue.items.iter().filter(|item| item.role == Role::Peer);
        let is_a_label = |key: &str| ["name", "type", "tags", &catalogue.cost_key].contains(&key);
        let does_nothing = |item: &Item| item.links.does.is_empty() && item.entry.keys().all(is_a_label);
        let key = if peers().next().is_none() { "audit_no_cards" } else { "audit_idle_cards" };
        peers().all(does_nothing).then(|| Obstacle::foremost(key))
    }

    /// If cards cannot be told apart as the game is, its foes are scaled.
    pub(super) fn footing(&self) -> Result<Result<Footing<'a>, Obstacle>> {
        if let Some(why) = self.plain_obstacle() {
            return Ok(Err(why));
        }
        let (survey, as_it_is, has_objective) = (self.survey()?, self.as_it_is()?, self.battles[0].has_objective());
        let wins = || (0..self.catalogue.players).map(|player| survey.share(|record| record.wins[player] == 1.0));
        // Even a broken card could then save too little to stand out.
        let is_cramped = as_it_is.stake < FAIR_COST * as_it_is.range && wins().all(|share| share > 1.0 - HARDLY);
        let (scalings, obstacle): (&[[i64; 2]], _) = match self.catalogue.is_versus {
            true if wins().all(|share| share < HARDLY) => (&[], Some(Obstacle::foremost("audit_no_winner"))),
            // It follows its cause, the edge of a seat that always wins.
            true if wins().any(|share| share > 1.0 - HARDLY) => (&[], Some(Obstacle("audit_one_winner", 0.5))),
            false if as_it_is.is_free() => (&HARDER, Some(Obstacle::foremost("audit_all_alike"))),
            false if is_cramped && !has_objective => (&HARDER, None),
            false if as_it_is.won < HARDLY && !has_objective => (&EASIER, Some(Obstacle::foremost("audit_all_lost"))),
            _ => (&[], None),
        };
        for foes in scalings.iter().map(|&[hp, damage]| Some(Scaling { hp, damage })) {
            let scaled = as_it_is.study.varied(|it| it.played.foes = foes)?.into_footing(Trial::default())?;
            if scaled.won >= FAIR_WINS && scaled.stake > FAIR_COST * scaled.range {
                let weights = self.weights(&scaled.study.survey()?)?;
                let relearnt = scaled.study.varied(|it| (it.learnt.foes, it.weights) = (foes, weights))?;
                return relearnt.into_footing(Trial::default()).map(Ok);
            }
        }
        Ok(obstacle.map_or(Ok(as_it_is), Err))
    }

    fn as_it_is(&self) -> Result<Footing<'a>> {
        let weights = self.weights(&self.survey()?)?;
        self.varied(|it| it.weights = weights)?.into_footing(Trial::default())
    }

    /// Says why the foes were scaled. `TOO_EASY` names what the player starts with that makes it so.
    fn explain_scaling(&self, foes: Scaling, review: &mut Review) -> Result<()> {
        let (as_it_is, scaled) = (self.as_it_is()?, say("audit_scaled", [text(foes.hp), text(foes.damage)]));
        if foes.hp < 100 {
            review.discoveries.push(Discovery::new("TOO_HARD", None, say("audit_too_hard", [scaled]), 10.0));
            return Ok(());
        }
        if !as_it_is.is_free() {
            review.remarks.push(say("audit_cramped", [self.amount(as_it_is.stake), scaled]));
            return Ok(());
        }
        let mut discovery = Discovery::new("TOO_EASY", None, say("audit_too_easy", [scaled]), 0.05);
        for item in self.catalogue.indices(Item::is_owned_at_first) {
            let without = self.varied(|_| {})?.into_footing(Trial { without: vec![item], ..Trial::default() })?;
            if without.stake > 2.0 * HARDLY * without.range {
                let fills = [text(&self.catalogue.items[item].name), self.amount(without.stake)];
                discovery.sentences.push(say("audit_easy_by", fills));
            }
        }
        review.discoveries.push(discovery);
        Ok(())
    }

    fn unfinished_games(&self, survey: &Played) -> Vec<Discovery> {
        let kinds = [(Outcome::Timeout, "TIMEOUTS", MANY_TIMEOUTS), (Outcome::Endless, "ENDLESS", 0.0)];
        let found = kinds.into_iter().filter_map(|(outcome, id, line)| {
            let is_one = |record: &Record| record.outcome() == outcome;
            let share = Measure::of(survey.records.iter().map(|record| f32::from(is_one(record))), 1.0);
            let first = survey.records.iter().position(is_one)? as u64;
            let sentence = say(&format!("audit_many_{}", outcome.name()), [percent(share.mean), text(share.games)]);
            let showing = self.showing(Stage::Whole, Purpose::Survey, Trial::default(), vec![first]);
            let is_found = line == 0.0 || Bar { tests: 1 }.is_cleared(share.above(line));
            is_found.then(|| Discovery::new(id, None, sentence, 0.1 + share.mean).shown_by(showing))
        });
        found.collect()
    }

    /// What every method has to say.
    pub(super) fn overview(&self) -> Result<Review> {
        let (catalogue, mut review) = (&self.catalogue, Review::default());
        if !catalogue.unmet.is_empty() {
            let names = Vec::from_iter(catalogue.unmet.iter().map(|id| catalogue.name_in("enemies", id)));
            let key = if self.battles[0].is_run() { "audit_unmet_in_run" } else { "audit_unmet" };
            let sentence = say(key, [listing(names.iter().map(String::as_str), 8), text(&catalogue.unmet[0])]);
            review.discoveries.push(Discovery::new("NOT_PLAYED", None, sentence, 0.0));
        }
        if let Some(why) = self.plain_obstacle() {
            review.discoveries.push(why.discovery());
            return Ok(review);
        }
        if self.is_hurried() {
            let partial = Discovery::new("UNFINISHED", None, say("audit_partial", []), f64::MAX);
            review.discoveries.push(Discovery { is_inconclusive: true, ..partial });
        }
        match self.footing()? {
            Err(why) => review.discoveries.push(Discovery { is_inconclusive: true, ..why.discovery() }),
            Ok(footing) if let Some(foes) = footing.study.variant.played.foes => {
                self.explain_scaling(foes, &mut review)?
            }
            Ok(_) => {}
        }
        let survey = self.survey()?;
        review.discoveries.extend(self.unfinished_games(&survey));
        let won = percent(survey.share(|record| record.outcome() == Outcome::Won));
        review.remarks.extend((!self.learns()).then(|| say("audit_provisional", [])));
        review.remarks.push(match catalogue.supply {
            Supply::Rewards => say("audit_of_runs", [won]),
            Supply::Unsaid => say("audit_of_fights", [text(self.most_picks()), won]),
            Supply::Decks => say("audit_of_duels", [text(self.dose())]),
            Supply::Draft => say("audit_of_drafts", [text(self.dose())]),
            Supply::Market => say("audit_of_market", [text(catalogue.players)]),
        });
        review.remarks.extend(self.battles[0].has_thinkers().then(|| say("audit_thinkers", [])));
        review.remark_on("audit_encounters", self.subject.encounters.iter().map(|(_, name)| name.as_str()));
        review
            .remarks
            .extend(self.is_crowded().then(|| say("audit_crowded", [text(catalogue.on_sale), text(MOST_OPEN)])));
        Ok(review)
    }

    /// Hands in a metric's review. `dims` are those that the metric is repeated over.
    pub fn file(&self, metric: &str, dims: Dims, review: Review) -> Result<()> {
        let Review { discoveries, remarks } = self.overview()?;
        // A patch reports on the game as it leaves it.
        let discoveries = discoveries.into_iter().filter(|_| self.aims.is_none());
        let discoveries = discoveries.chain(review.discoveries).map(|mut discovery| {
            discovery.sureness.take_if(|_| !self.learns() || self.subject.grid.teacher.is_some());
            let shown = discovery.showing.as_ref().map(|showing| self.show(showing)).transpose()?;
            Ok((discovery, shown))
        });
        let (cell, remarks) = (self.subject.position, [remarks, review.remarks].concat());
        let filed = Filed { cell, dims, discoveries: discoveries.collect::<Result<_>>()?, remarks };
        self.notebook.reviews().insert((metric.into(), dims.iter().map(|dim| cell[dim]).collect()), filed);
        Ok(())
    }

    /// A difference in the objective, with its unit.
    pub(super) fn amount(&self, amount: f64) -> Words {
        let figure = text(self.figure(amount));
        match self.catalogue.is_versus {
            true => say("audit_points", [figure]),
            false if self.battles[0].has_objective() => figure,
            false => say("audit_hp", [figure]),
        }
    }

    /// With its interval.
    pub(super) fn size(&self, size: Measure) -> Words {
        say("audit_size", [self.amount(size.mean), text(self.figure(size.low())), text(self.figure(size.high()))])
    }

    fn figure(&self, amount: f64) -> String {
        let (scale, digits) = match self.catalogue.is_versus {
            true => (100.0, 1),
            false => (1.0, if self.battles[0].has_objective() { 3 } else { 1 }),
        };
        let figure = format!("{:.digits$}", scale * amount);
        if figure.parse() == Ok(0.0) { "0".into() } else { figure }
    }
}
