//! What a market has on sale, and how one with too much is played a part at a time.

use indexmap::{IndexMap, IndexSet};

use super::catalogue::Genre;
use super::games::{Record, Scene};
use super::study::Study;
use super::survey::Survey;
use crate::game::battle::{Battle, View};
use crate::game::{Game, Seeded, Stream};
use crate::source::Result;

/// Deals that are looked at, since a market may be drawn for each.
const SAMPLED_DEALS: u64 = 64;
/// With more kinds of card on sale than this, a ban shows only the one best plan: every other card has a stand-in.
const CROWDED: usize = 15;
/// So many are then on sale in each game.
pub const KEPT_OPEN: usize = 10;
/// The share of a smaller market that is closed while `auto` learns.
const CLOSED_IN_LESSONS: f64 = 0.25;
/// A card is shunned if it is taken in a smaller share than this of the games that have it.
const SELDOM: f64 = 0.05;

#[derive(Default)]
pub struct Wares {
    /// By id, how many of a card the table's shared zones hold as a game begins.
    pub copies: IndexMap<String, i64>,
    /// By deal, those that can be taken at once, by their places in `copies`.
    on_sale: Vec<IndexSet<usize>>,
}

impl Wares {
    pub fn of(battles: &[Battle]) -> Result<Wares> {
        let mut wares = Wares::default();
        for (battle, seed) in battles.iter().flat_map(|battle| (1..=SAMPLED_DEALS).map(move |seed| (battle, seed))) {
            let (view, mut on_sale) = (View { battle, state: &battle.start(&mut Seeded::new(seed))? }, IndexSet::new());
            for zone in (0..battle.zone_count()).filter(|zone| battle.is_shared(*zone)) {
                let is_market = battle.market_zones().any(|market| market == zone);
                for &card in view.zone(zone, 0) {
                    let id = battle.cards[usize::from(card.kind)].id.to_string();
                    let (place, _) = wares.copies.insert_full(id, view.stands_for(zone, card));
                    on_sale.extend(is_market.then_some(place));
                }
            }
            wares.on_sale.push(on_sale);
        }
        Ok(wares)
    }

    pub fn most_on_sale(&self, is_counted: impl Fn(&str) -> bool) -> usize {
        let is_counted = |place: &&usize| self.copies.get_index(**place).is_some_and(|(id, _)| is_counted(id));
        self.on_sale.iter().map(|places| places.iter().filter(is_counted).count()).max().unwrap_or(0)
    }
}

impl Study<'_> {
    pub(super) fn is_crowded(&self) -> bool {
        self.catalogue.on_sale > CROWDED
    }

    /// The kinds of card that nobody may take in the game with a seed.
    pub(super) fn closed(&self, bench: usize, seed: u64) -> Vec<u16> {
        if !self.is_crowded() {
            return Vec::new();
        }
        let mut cards = self.catalogue.draftable();
        Stream::new(seed, 14).shuffle(&mut cards);
        let open = cards.len() * KEPT_OPEN / self.catalogue.on_sale;
        self.kinds(bench, &cards[open..]).collect()
    }

    /// A player who has only ever had the best card knows no stand-in for it, and a ban would seem to cost too much.
    pub(super) fn closed_in_a_lesson(&self, bench: usize, seed: u64) -> Vec<u16> {
        if self.is_crowded() || self.catalogue.genre != Genre::Market {
            return self.closed(bench, seed);
        }
        let (mut cards, mut random) = (self.catalogue.draftable(), Stream::new(seed, 14));
        cards.retain(|_| random.unit() < CLOSED_IN_LESSONS);
        self.kinds(bench, &cards).collect()
    }

    /// The kinds of card in the shared zones, but for those that the scene closes.
    pub(super) fn within_reach(&self, scene: &Scene, view: View) -> Vec<u16> {
        let closed = self.closed(scene.bench, scene.seed);
        let zones = (0..view.battle.zone_count()).filter(|zone| view.battle.is_shared(*zone));
        zones.flat_map(|zone| view.zone(zone, 0)).map(|card| card.kind).filter(|kind| !closed.contains(kind)).collect()
    }

    pub(super) fn is_among(&self, item: usize, record: &Record, kinds: &[u16]) -> bool {
        self.kinds(record.bench, &[item]).any(|kind| kinds.contains(&kind))
    }

    pub(super) fn is_shunned(&self, item: usize, survey: &Survey) -> bool {
        let taken = survey.share(|record| self.is_among(item, record, &record.taken));
        taken < SELDOM * survey.share(|record| self.is_among(item, record, &record.within_reach))
    }

    /// The kinds of those items that a game can reach.
    pub(super) fn kinds(&self, bench: usize, items: &[usize]) -> impl Iterator<Item = u16> {
        items.iter().filter_map(move |item| self.benches[bench].slots[*item]).map(|kind| kind as u16)
    }
}
