//! The ways to play a game, how each fares, and whether any is the only one.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::catalogue::{Catalogue, Genre};
use super::games::{Purpose, Record, Stage, Trial};
use super::measure::{Bar, Measure, telling};
use super::review::{Discovery, Review, Showing, listing, say, text};
use super::study::Study;
use super::survey::Survey;
use crate::game::battle::themes;
use crate::source::Result;

const MOST_WAYS: usize = 6;
/// Cards that a run is given, to set it on a way.
const RUN_GIFTS: usize = 4;
/// A way is out of the running so many times the least that matters behind the best, and this share of the stake.
const LEASTS: f64 = 3.0;
const OF_THE_STAKE: f64 = 0.3;

/// One of a duel's decks, or the cards that do or read one thing.
pub struct Theme {
    pub id: String,
    pub name: String,
    cards: Vec<usize>,
}

#[derive(Deserialize, Serialize)]
pub struct Way {
    pub id: String,
    pub cards: String,
    pub result: Measure,
    pub is_viable: bool,
}

#[derive(Default, Deserialize, Serialize)]
pub struct Findings {
    pub ways: Vec<Way>,
    /// The fights or opposing decks against which another way clearly beats the best. There is none with nothing to compare.
    pub counters: Option<usize>,
    pub review: Review,
}

impl Catalogue {
    pub fn themes(&self) -> Vec<Theme> {
        if !self.decks.is_empty() {
            let theme = |id: &String| Theme { id: id.clone(), name: self.name_in("decks", id), cards: Vec::new() };
            return self.decks.iter().map(theme).collect();
        }
        let cards = self.draftable();
        let links = Vec::from_iter(cards.iter().map(|card| &self.items[*card].links));
        let theme = |(id, members): (String, Vec<usize>)| {
            let section = if self.spec.at(["numbers", &id]).is_some() { "numbers" } else { "statuses" };
            Theme { name: self.name_in(section, &id), id, cards: members.into_iter().map(|nth| cards[nth]).collect() }
        };
        themes(&links, MOST_WAYS).into_iter().map(theme).collect()
    }
}

/// A way's games: what each was against, its score and its offset.
struct Played {
    games: Vec<(usize, f32, u64)>,
    cards: Vec<usize>,
    trial: Trial,
    purpose: Purpose,
}

impl Played {
    fn against(&self, site: Option<usize>, range: f64) -> Measure {
        Measure::of(self.games.iter().filter(|game| site.is_none_or(|site| site == game.0)).map(|game| game.1), range)
    }
}

impl Study<'_> {
    fn duels_by_deck(&self, survey: &Survey) -> Vec<Played> {
        let blank =
            |_| Played { games: Vec::new(), cards: Vec::new(), trial: Trial::default(), purpose: Purpose::Survey };
        let mut played = Vec::from_iter(self.catalogue.decks.iter().map(blank));
        for (record, offset) in survey.records.iter().zip(0..) {
            let decks = self.benches[record.bench].venue.decks.iter().flatten();
            let decks =
                Vec::from_iter(decks.filter_map(|id| self.catalogue.decks.iter().position(|known| known == id)));
            for player in (0..decks.len()).filter(|_| decks[0] != decks[1]) {
                played[decks[player]].games.push((decks[1 - player], record.scores[player], offset));
            }
        }
        played
    }

    /// A player is given the better cards of a theme or, in a market, may buy no others but the staples.
    fn play_themes(&self, themes: &[Theme]) -> Result<Vec<Played>> {
        let worths = IndexMap::<usize, f64>::from_iter(
            self.appraisals(false, self.lever())?.iter().map(|it| (it.item, it.all.mean)),
        );
        let mut played = Vec::new();
        for theme in themes {
            let mut cards = theme.cards.clone();
            cards.sort_by(|one, other| worths[other].total_cmp(&worths[one]));
            let trial = if self.catalogue.genre == Genre::Market {
                Trial::banning(self.catalogue.draftable().into_iter().filter(|card| !cards.contains(card)).collect())
            } else {
                cards.truncate((cards.len() / 2).max(2));
                let gifts = if self.catalogue.genre == Genre::Run { RUN_GIFTS } else { self.most_picks() };
                Trial { gifts: vec![cards.clone(); gifts], ..Trial::default() }
            };
            played.push(Played { games: Vec::new(), cards, trial, purpose: Purpose::Ways });
        }
        let trials = Vec::from_iter(played.iter().map(|way| way.trial.clone()));
        let site = |record: &Record| record.bouts.last().map_or(record.bench, |bout| bout.lineup as usize);
        let games = self
            .records(Stage::Start, Purpose::Ways, &trials, 0..self.count, |_, record| (site(record), record.score()))?;
        for (way, games) in played.iter_mut().zip(games) {
            way.games = games.into_iter().zip(0..).map(|((site, score), offset)| (site, score, offset)).collect();
        }
        Ok(played)
    }

    pub fn ways(&self) -> Result<Findings> {
        self.once("ways", || {
            let (survey, themes) = (self.survey()?, self.catalogue.themes());
            if survey.obstacle.is_some() || themes.len() < 2 {
                let remarks = Vec::from_iter(survey.obstacle.is_none().then(|| say("audit_no_ways", [])));
                return Ok(Findings { review: Review { remarks, ..Review::default() }, ..Findings::default() });
            }
            let is_duel = !self.catalogue.decks.is_empty();
            let played = if is_duel { self.duels_by_deck(&survey) } else { self.play_themes(&themes)? };
            let results = Vec::from_iter(played.iter().map(|way| way.against(None, survey.range)));
            let mut order = Vec::from_iter(0..themes.len());
            order.sort_by(|one, other| results[*other].mean.total_cmp(&results[*one].mean));
            let (best, bar, line) =
                (order[0], Bar { tests: themes.len() }, (LEASTS * survey.least).max(OF_THE_STAKE * survey.stake));
            let lead = |way: usize| results[best].minus(results[way]);
            let names = |way: &Played| {
                Vec::from_iter(way.cards.iter().take(5).map(|card| self.catalogue.items[*card].name.as_str()))
                    .join(", ")
            };
            let way = |nth: usize| Way {
                id: themes[nth].id.clone(),
                cards: names(&played[nth]),
                result: results[nth],
                is_viable: !bar.is_cleared(lead(nth).above(line)),
            };
            let (ways, counters) =
                (Vec::from_iter((0..themes.len()).map(way)), count_counters(&played, best, is_duel, &survey));
            let mut review = Review::default();
            if ways.iter().filter(|way| way.is_viable).count() == 1 {
                let Played { games, cards, trial, purpose } = &played[best];
                let label = match cards.is_empty() {
                    true => text(&themes[best].name),
                    false => say(
                        "audit_theme",
                        [
                            text(&themes[best].name),
                            listing(cards.iter().map(|card| &*self.catalogue.items[*card].name), 4),
                        ],
                    ),
                };
                let size = lead(order[1]);
                let sentence = say("audit_one_way", [label, self.size(size), text(&themes[order[1]].name)]);
                let (offset, trial) = (games[telling(games.iter().map(|game| game.1)) as usize].2, trial.clone());
                let discovery = Discovery::new(
                    "ONE_WAY_TO_PLAY",
                    Some(("way", &themes[best].id)),
                    sentence,
                    0.5 * size.mean / survey.stake,
                )
                .measured(size, bar, size.above(line))
                .shown_by(Showing::Game {
                    stage: Stage::Start,
                    trial,
                    purpose: *purpose,
                    offset,
                    fight: None,
                });
                review.discoveries.push(discovery);
            }
            Ok(Findings { ways, counters, review })
        })
    }
}

fn count_counters(played: &[Played], best: usize, is_duel: bool, survey: &Survey) -> Option<usize> {
    let sites = std::collections::BTreeSet::from_iter(played[best].games.iter().map(|game| game.0));
    let is_counter = |site: &&usize| {
        let own = played[best].against(Some(**site), survey.range);
        let beats_it = |other: &Played| {
            let theirs = other.against(Some(**site), survey.range);
            theirs.games > 1 && own.games > 1 && theirs.minus(own).low() > survey.least
        };
        if is_duel { own.high() < 0.5 } else { played.iter().any(beats_it) }
    };
    (is_duel || sites.len() > 1).then(|| sites.iter().filter(is_counter).count())
}
