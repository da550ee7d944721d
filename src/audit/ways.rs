//! The ways to play a game, how each fares, and whether any is the only one.

use std::collections::{BTreeSet, HashMap};

use super::catalogue::{Catalogue, Supply};
use super::games::Record;
use super::measure::{Bar, Measure, telling};
use super::review::{Discovery, Review, say, text};
use super::scene::{Purpose, Stage};
use super::study::Study;
use super::survey::Footing;
use super::trial::Trial;
use crate::game::battle::themes;
use crate::source::Result;

const MOST_WAYS: usize = 6;
/// A way's core has so many kinds of card, of which so many read its theme, and a deck is given so many copies of them.
const CORE: usize = 3;
const PAYOFFS: usize = 1;
const GIFTS: usize = 6;
/// The purchases that a buy order lists.
const FIRST_BUYS: usize = 12;
/// A way is out of the running so many times the least that matters behind the best, and this share of the stake.
const LEASTS: f64 = 3.0;
const OF_THE_STAKE: f64 = 0.3;

/// One of a duel's decks, or the cards that do or read one thing.
pub struct Theme {
    pub id: String,
    pub name: String,
    cards: Vec<usize>,
}

pub struct Way {
    pub theme: Theme,
    /// A deck, or a buy order.
    pub sample: String,
    pub result: Measure,
    pub is_viable: bool,
    /// For each game: what it was against, its score and its offset.
    games: Vec<(usize, f32, u64)>,
    /// There is none for a duel's own deck.
    trial: Option<Trial>,
}

#[derive(Default)]
pub struct Findings {
    /// The best first.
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
        let cards =
            Vec::from_iter(self.draftable().into_iter().flat_map(|card| self.twins_of(card).map(move |_| card)));
        let links = Vec::from_iter(cards.iter().map(|card| &self.items[*card].links));
        let theme = |(id, members): (String, Vec<usize>)| {
            let section = if self.spec.at(["numbers", &id]).is_some() { "numbers" } else { "statuses" };
            let cards = Vec::from_iter(BTreeSet::from_iter(members.into_iter().map(|nth| cards[nth])));
            Theme { name: self.name_in(section, &id), id, cards }
        };
        themes(&links, MOST_WAYS).into_iter().map(theme).collect()
    }
}

impl Way {
    fn against(&self, site: Option<usize>, range: f64) -> Measure {
        Measure::of(self.games.iter().filter(|game| site.is_none_or(|site| site == game.0)).map(|game| game.1), range)
    }

    /// Games that went well.
    fn telling(&self) -> Vec<u64> {
        let worst = self.games.iter().map(|game| game.1).fold(0.0, f32::min);
        telling(self.games.iter().map(|game| game.1 - worst))
            .into_iter()
            .map(|nth| self.games[nth as usize].2)
            .collect()
    }
}

impl Study<'_> {
    pub fn ways(&self) -> Result<Findings> {
        match self.footing()? {
            Ok(footing) if !self.is_hurried() => footing.ways(),
            _ => Ok(Findings::default()),
        }
    }

    fn duels_by_deck(&self, themes: Vec<Theme>) -> Result<Vec<Way>> {
        let way = |theme| Way {
            theme,
            sample: String::new(),
            result: Measure::default(),
            is_viable: true,
            games: Vec::new(),
            trial: None,
        };
        let mut ways = Vec::from_iter(themes.into_iter().map(way));
        for (record, offset) in self.survey()?.records.iter().zip(0..) {
            let decks = self.venues[record.bench].decks.iter().flatten();
            let decks =
                Vec::from_iter(decks.filter_map(|id| self.catalogue.decks.iter().position(|known| known == id)));
            for player in (0..decks.len()).filter(|_| decks[0] != decks[1]) {
                let way = &mut ways[decks[player]];
                if way.games.is_empty() {
                    let cards = self.battles[record.bench].starting_cards(player, self.catalogue.home);
                    way.sample = self.in_order(record.bench, cards.iter().map(|card| card.kind));
                }
                way.games.push((decks[1 - player], record.wins[player], offset));
            }
        }
        Ok(ways)
    }

    fn in_order(&self, bench: usize, kinds: impl Iterator<Item = u16>) -> String {
        let kinds = Vec::from_iter(kinds);
        self.card_list(bench, kinds.chunk_by(|one, other| one == other).map(|same| (same[0].into(), same.len())))
    }
}

impl Footing<'_> {
    /// A player is given the best cards of a theme. Two themes with the same best cards are one way.
    fn play_themes(&self, mut themes: Vec<Theme>) -> Result<Vec<Way>> {
        let (study, stage, mut cores) = (&self.study, self.study.usual_stage(), BTreeSet::new());
        let worths = HashMap::<usize, f64>::from_iter(self.appraisals(false)?.iter().map(|it| (it.item, it.all.mean)));
        themes.retain_mut(|Theme { id, cards, .. }| {
            cards.sort_by(|one, other| worths[other].total_cmp(&worths[one]));
            let payoffs =
                cards.iter().filter(|card| study.catalogue.items[**card].links.reads.contains(id)).take(PAYOFFS);
            *cards = indexmap::IndexSet::<usize>::from_iter(payoffs.chain(&*cards).copied())
                .into_iter()
                .take(CORE)
                .collect();
            cores.insert(BTreeSet::from_iter(cards.clone()))
        });
        let trial = |theme: &Theme| Trial {
            with: theme.cards.iter().copied().cycle().take(GIFTS).collect(),
            ..Trial::default()
        };
        let played = study.scores(stage, Purpose::Ways, themes.iter().map(trial).collect(), 0..study.games(2))?;
        let way = |(theme, scores): (Theme, &Vec<f32>)| {
            let games = played
                .settings
                .iter()
                .zip(scores)
                .zip(0..)
                .map(|((setting, score), offset)| (setting.site, *score, offset));
            let (games, trial) = (games.filter(|game| !game.1.is_nan()).collect(), trial(&theme));
            let mut way =
                Way { theme, sample: String::new(), result: Measure::default(), is_viable: true, games, trial: None };
            // A market's player is given nothing, and may win without the theme.
            let is_of_the_theme = |Record { bench, taken, .. }: &Record| {
                let mut own = trial.with.iter().flat_map(|item| study.kinds(*bench, *item));
                study.catalogue.supply != Supply::Market
                    || own.any(|kind| taken.iter().take(FIRST_BUYS).any(|it| *it == kind))
            };
            let record = study.first_replay(stage, Purpose::Ways, &trial, &way.telling(), &[&is_of_the_theme])?.record;
            way.sample = match study.catalogue.supply {
                Supply::Market => study.in_order(record.bench, record.taken.into_iter().take(FIRST_BUYS)),
                _ => study.deck_of(&record),
            };
            Ok(Way { trial: Some(trial), ..way })
        };
        themes.into_iter().zip(&played.scores).map(way).collect()
    }

    fn ways(&self) -> Result<Findings> {
        let (study, themes, mut review) = (&self.study, self.study.catalogue.themes(), Review::default());
        let mut ways =
            if study.catalogue.decks.is_empty() { self.play_themes(themes)? } else { study.duels_by_deck(themes)? };
        ways.iter_mut().for_each(|way| way.result = way.against(None, self.range));
        ways.retain(|way| way.result.games > 0);
        ways.sort_by(|one, other| other.result.mean.total_cmp(&one.result.mean));
        let [best, second, ..] = &ways[..] else {
            review.remarks.push(say("audit_no_ways", []));
            return Ok(Findings { review, ..Findings::default() });
        };
        let (bar, line) = (Bar { tests: ways.len() }, (LEASTS * self.least).max(OF_THE_STAKE * self.stake));
        let (lead, top, counters) = (best.result.minus(second.result), best.result, self.counters(&ways));
        if ways[1..].iter().all(|way| bar.is_cleared(top.minus(way.result).above(line))) {
            let fills = [text(&best.theme.name), study.size(lead), text(&second.theme.name), text(&best.sample)];
            let showing = match best.trial.clone() {
                Some(trial) => study.showing(study.usual_stage(), Purpose::Ways, trial, best.telling()),
                None => study.showing(Stage::Whole, Purpose::Survey, Trial::default(), best.telling()),
            };
            let at = Some(("way", &*best.theme.id));
            let discovery =
                Discovery::new("ONE_WAY_TO_PLAY", at, say("audit_one_way", fills), 0.5 * lead.mean / self.stake);
            review.discoveries.push(discovery.measured(lead, bar, lead.above(line)).shown_by(showing));
        }
        ways.iter_mut().for_each(|way| way.is_viable = !bar.is_cleared(top.minus(way.result).above(line)));
        Ok(Findings { ways, counters, review })
    }

    fn counters(&self, ways: &[Way]) -> Option<usize> {
        let (sites, is_duel) = (BTreeSet::from_iter(ways[0].games.iter().map(|game| game.0)), ways[0].trial.is_none());
        let is_counter = |site: &&usize| {
            let own = ways[0].against(Some(**site), self.range);
            let beats_it = |other: &Way| {
                let theirs = other.against(Some(**site), self.range);
                theirs.games > 1 && own.games > 1 && theirs.minus(own).low() > self.least
            };
            if is_duel { own.high() < 0.5 } else { ways.iter().any(beats_it) }
        };
        (is_duel || sites.len() > 1).then(|| sites.iter().filter(is_counter).count())
    }
}
