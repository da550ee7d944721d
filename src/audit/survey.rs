//! The game as it is: what is at stake in it, and whether it can be judged at all.

use serde::{Deserialize, Serialize};

use super::catalogue::{Genre, Role};
use super::games::Record;
use super::market::KEPT_OPEN;
use super::measure::Measure;
use super::review::{Discovery, Words, listing, percent, say, text};
use super::study::Study;
use crate::game::battle::View;
use crate::game::{Game, Seeded};
use crate::source::Result;

/// What happens in a smaller share of games than this hardly happens.
pub const HARDLY_EVER: f64 = 0.02;
/// The least difference that is worth a finding: of the HP that a game costs, of all the HP, and of an even share of wins.
const OF_WHAT_IS_LOST: f64 = 0.1;
const OF_ALL_HP: f64 = 0.02;
const OF_AN_EVEN_SHARE: f64 = 0.06;

#[derive(Deserialize, Serialize)]
pub struct Survey {
    pub records: Vec<Record>,
    /// From the worst result to the best.
    pub range: f64,
    /// From the usual result to the best.
    pub stake: f64,
    /// Less than this does not matter.
    pub least: f64,
    /// Why no card can be judged.
    pub obstacle: Option<Words>,
}

impl Survey {
    pub fn share(&self, test: impl Fn(&Record) -> bool) -> f64 {
        self.records.iter().filter(|record| test(record)).count() as f64 / self.records.len() as f64
    }

    pub fn cannot_judge(&self) -> Option<Discovery> {
        self.obstacle.clone().map(|why| Discovery::new("CANNOT_JUDGE", None, say("audit_cannot", [why]), f64::MAX))
    }
}

impl Study<'_> {
    pub(super) fn survey(&self) -> Result<Survey> {
        self.once("survey", || {
            let records = self.plain_games(0..2 * self.count)?;
            let (battle, scores) = (&self.battles[0], || records.iter().map(|record| f64::from(record.score())));
            let usual = Measure::of(records.iter().map(Record::score), 0.0).mean;
            let (worst, best) = match self.catalogue.is_versus() {
                true => (0.0, 1.0),
                false if battle.has_objective() => (scores().fold(usual, f64::min), scores().fold(usual, f64::max)),
                false => {
                    let full = View { battle, state: &battle.start(&mut Seeded::new(1))? }.health(0).1;
                    (0.0, (full as f64).max(usual))
                }
            };
            let (range, stake) = (best - worst, best - usual);
            let least = match self.catalogue.is_versus() {
                true => OF_AN_EVEN_SHARE * self.even_share(),
                false => (OF_WHAT_IS_LOST * stake.min(usual - worst)).max(OF_ALL_HP * range),
            };
            let mut survey = Survey { records, range, stake: stake.max(least), least, obstacle: None };
            survey.obstacle = self.obstacle(&survey);
            Ok(survey)
        })
    }

    fn obstacle(&self, survey: &Survey) -> Option<Words> {
        let (catalogue, players) = (&self.catalogue, self.battles[0].players());
        let does_nothing = |item: &super::catalogue::Item| {
            item.links.does.is_empty()
                && item.entry.keys().all(|key| ["name", "type", "tags", &catalogue.cost_key].contains(&key))
        };
        let judged = || catalogue.items.iter().filter(|item| item.role == Role::Judged);
        let wins = |player: usize| survey.share(|record| record.scores[player] == 1.0);
        let first = survey.records[0].score();
        let key = match catalogue.genre {
            Genre::Table => "audit_no_decks",
            _ if judged().next().is_none() => "audit_no_cards",
            _ if judged().all(does_nothing) => "audit_idle_cards",
            Genre::Decks | Genre::Market if (0..players).all(|player| wins(player) < HARDLY_EVER) => "audit_no_winner",
            Genre::Decks | Genre::Market if (0..players).any(|player| wins(player) > 1.0 - HARDLY_EVER) => {
                "audit_one_winner"
            }
            Genre::Decks | Genre::Market => return None,
            _ if !self.battles[0].has_objective() && survey.share(|record| record.is_won) < HARDLY_EVER => {
                "audit_all_lost"
            }
            _ if survey.share(|record| record.score() != first) < HARDLY_EVER => "audit_all_alike",
            _ => return None,
        };
        Some(say(key, []))
    }

    /// A difference in the objective, with its unit.
    pub(super) fn amount(&self, amount: f64) -> Words {
        self.in_units(text(self.figure(amount)))
    }

    /// With its interval.
    pub(super) fn size(&self, size: Measure) -> Words {
        say("audit_size", [self.amount(size.mean), text(self.figure(size.low())), text(self.figure(size.high()))])
    }

    fn figure(&self, amount: f64) -> String {
        let (scale, digits) = match self.catalogue.is_versus() {
            true => (100.0, 1),
            false => (1.0, if self.battles[0].has_objective() { 3 } else { 1 }),
        };
        let figure = format!("{:.digits$}", scale * amount);
        if figure.parse() == Ok(0.0) { "0".into() } else { figure }
    }

    fn in_units(&self, figure: Words) -> Words {
        match self.catalogue.is_versus() {
            true => say("audit_points", [figure]),
            false if self.battles[0].has_objective() => figure,
            false => say("audit_hp", [figure]),
        }
    }

    /// How a game with this score ended.
    pub(super) fn ending(&self, score: f32) -> Words {
        match (self.catalogue.is_versus(), score) {
            (false, _) if self.battles[0].has_objective() => say("audit_scored", [self.amount(score.into())]),
            (_, 0.0) => say("audit_no_win", []),
            (true, 1.0) => say("audit_win", []),
            (true, _) => say("audit_tie", []),
            (false, _) => say("audit_win_with", [text(score)]),
        }
    }

    /// What was played, and by whom.
    pub(super) fn about(&self, survey: &Survey) -> Vec<Words> {
        let (catalogue, won) = (&self.catalogue, percent(survey.share(|record| record.is_won)));
        let played = match catalogue.genre {
            Genre::Run => say("audit_of_runs", [won]),
            Genre::Battle if catalogue.fights.is_empty() => say("audit_of_one_fight", [text(self.most_picks()), won]),
            Genre::Battle => {
                say("audit_of_fights", [listing(self.subject.encounter_names(), 30), text(self.most_picks()), won])
            }
            Genre::Decks => say("audit_of_duels", [text(self.dose())]),
            Genre::Market => say("audit_of_market", [text(self.battles[0].players())]),
            Genre::Table => say("audit_of_table", [text(self.battles[0].players())]),
        };
        let unlearnt = (!self.has_learnt).then(|| say("audit_provisional", []));
        let thinned = self.is_crowded().then(|| say("audit_crowded", [text(catalogue.on_sale), text(KEPT_OPEN)]));
        unlearnt.into_iter().chain([played]).chain(thinned).collect()
    }
}
