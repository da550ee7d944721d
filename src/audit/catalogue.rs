//! How a game's players come by their cards, and which cards and relics can be weighed.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::measure::median;
use super::mend::{Mend, whole};
use super::subject::{Edition, Subject};
use crate::game::battle::spec::resolve_like;
use crate::game::battle::{Battle, Links, Reward, Section, Stock, View};
use crate::game::{Game, Seeded};
use crate::source::{Node, Result};

/// A starting deck with this many copies of a card has it as filler.
pub const FILLER_COPIES: usize = 3;
/// Fewer cards than this have no typical worth.
pub const FEWEST_PEERS: usize = 3;
/// The spec's tables of cards, and of relics.
pub const SECTIONS: [&str; 2] = ["cards", "statuses"];
/// Deals that are looked at, since a market may be drawn for each.
const SAMPLED_DEALS: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Supply {
    /// A run offers them.
    Rewards,
    /// In single fights nothing does, so the audit drafts decks.
    Unsaid,
    /// Each player brings a deck.
    Decks,
    /// They pick cards before they play.
    Draft,
    Market,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Peer,
    /// It is not meant to be as good as the others, and can only be too strong: what a player starts with, or a curse.
    Basic,
    /// A market's money or points, which no player can do without.
    Staple,
}

pub struct Item {
    pub id: String,
    pub name: String,
    /// Its entry in the spec.
    pub entry: Node,
    /// Where it goes when it is taken. A relic has none.
    pub zone: Option<usize>,
    pub role: Role,
    /// The most that a seat starts with, its twins included.
    pub starting_copies: usize,
    pub links: Links,
    /// Whether it does a run any good that one fight cannot show.
    pub is_lasting: bool,
    /// Whether it gives a status that does nothing.
    pub gives_a_blank: bool,
    /// The first item that is the same but for its name. That one is played for both.
    pub twin: usize,
}

fn section_of(zone: Option<usize>) -> &'static str {
    SECTIONS[usize::from(zone.is_none())]
}

impl Item {
    /// Its table in the spec.
    pub fn section(&self) -> &'static str {
        section_of(self.zone)
    }

    pub fn is_owned_at_first(&self) -> bool {
        self.starting_copies > 0 || self.zone.is_none() && self.role == Role::Basic
    }
}

pub struct Catalogue {
    pub supply: Supply,
    pub is_versus: bool,
    pub players: usize,
    pub spec: Node,
    pub items: Vec<Item>,
    /// Where the cards of a deck are.
    pub home: usize,
    /// The key that holds what a card costs to play or, in a market, to buy.
    pub cost_key: String,
    /// The ids of the decks in a duel.
    pub decks: Vec<String>,
    /// The id and the name of each encounter, or of each of a run's fights.
    pub fights: IndexMap<String, String>,
    /// The most kinds of card, staples aside, that a market has on sale at once.
    pub on_sale: usize,
    /// The ids of the enemies that no game can meet.
    pub unmet: Vec<String>,
}

/// By id, the most copies of a card that any seat starts with in one of some zones.
fn starters(battles: &[Battle], is_wanted: impl Fn(usize) -> bool) -> IndexMap<String, usize> {
    let mut most = IndexMap::new();
    for battle in battles {
        let seats = (0..battle.players()).flat_map(|player| battle.seats_of(player));
        for (seat, zone) in seats.flat_map(|seat| (0..battle.zone_count()).map(move |zone| (seat, zone))) {
            for card in battle.starting_cards(seat, zone).iter().filter(|_| is_wanted(zone)) {
                let copies = most.entry(battle.cards[usize::from(card.kind)].id.to_string()).or_insert(0);
                *copies = (usize::from(card.copy) + 1).max(*copies);
            }
        }
    }
    most
}

/// The cards that no deck is built from: tokens, upgrades, and dead weight.
fn undraftable(whole: &Battle) -> HashSet<&str> {
    let made = whole.profiles().flat_map(|(maker, profile)| profile.makes.iter().filter(move |id| *id != maker));
    let is_upgrade = |id: &str| id.strip_suffix('+').is_some_and(|base| whole.card_index(base).is_some());
    let is_idle = |id: &str| whole.profile(id).is_none_or(|profile| profile.listens_for.is_empty());
    let others = whole.cards.iter().filter(|card| card.unplayable && is_idle(&card.id) || is_upgrade(&card.id));
    made.map(String::as_str).chain(others.map(|card| &*card.id)).collect()
}

fn cost_key(whole: &Battle, supply: Supply) -> String {
    let paid = whole.abilities.iter().filter(|ability| (&*ability.id == "play") != (supply == Supply::Market));
    paid.filter_map(|ability| whole.price_field(ability)).next().unwrap_or("cost".into())
}

/// An id, and its zone if it is a card's.
type Listed = (String, Option<usize>);

impl Catalogue {
    pub fn of(subject: &Subject) -> Result<Catalogue> {
        let (spec, (venues, battles)) = (subject.spec()?, subject.compile(&Edition::default(), &[])?);
        let (first, whole) = (&battles[0], &Battle::compile_whole(&spec)?);
        let supply = match (first.is_run(), first.is_versus()) {
            (true, _) => Supply::Rewards,
            (_, false) => Supply::Unsaid,
            _ if first.market_zones().next().is_some() => Supply::Market,
            _ if venues[0].decks.is_none() && !Stock::of(first).is_empty() => Supply::Draft,
            _ => Supply::Decks,
        };
        let is_met = |id: &str| {
            let is_like_it = |(_, other): (&str, &Node)| other.get("like").and_then(Node::text) == Some(id);
            battles.iter().any(|battle| battle.is_versus() || battle.reaches(Section::Enemies, id))
                || spec.get("enemies").is_some_and(|all| all.entries().any(is_like_it))
        };
        let mut catalogue = Catalogue {
            supply,
            is_versus: first.is_versus(),
            players: first.seated_players(),
            items: Vec::new(),
            home: first.home_zone(),
            cost_key: cost_key(whole, supply),
            decks: Vec::from_iter(IndexSet::<_>::from_iter(venues.iter().flat_map(|it| it.decks.clone()).flatten())),
            fights: IndexMap::new(),
            on_sale: 0,
            unmet: spec
                .get("enemies")
                .into_iter()
                .flat_map(Node::keys)
                .filter(|id| !is_met(id))
                .map(Into::into)
                .collect(),
            spec,
        };
        let named = |id: &str| (id.into(), catalogue.name_in("enemies", id));
        catalogue.fights = match supply {
            Supply::Rewards => {
                battles.iter().flat_map(|run| (0..run.lineups()).map(|it| named(run.fight_name(it)))).collect()
            }
            Supply::Unsaid => venues.into_iter().filter(|it| !it.id.is_empty()).map(|it| (it.id, it.name)).collect(),
            Supply::Decks | Supply::Draft | Supply::Market => IndexMap::new(),
        };
        let in_decks = starters(&battles, |zone| zone == catalogue.home && !first.is_shared(zone));
        let listed = catalogue.list(whole, &battles, &in_decks)?;
        catalogue.add_items(listed, whole, &in_decks);
        Ok(catalogue)
    }

    fn list(
        &mut self,
        whole: &Battle,
        battles: &[Battle],
        in_decks: &IndexMap<String, usize>,
    ) -> Result<IndexMap<Listed, Role>> {
        let (home, mut listed) = (Some(self.home), IndexMap::new());
        let mut list = |id: &str, zone, role| _ = listed.entry((id.into(), zone)).or_insert(role);
        match self.supply {
            Supply::Rewards => {
                for (battle, reward) in battles.iter().flat_map(|battle| battle.rewards().map(move |it| (battle, it))) {
                    match reward {
                        Reward::Card { kind, .. } if battle.base_of(kind.into()).is_some() => {}
                        Reward::Card { kind, zone } => {
                            let card = &battle.cards[usize::from(kind)];
                            list(&card.id, Some(zone), if card.unplayable { Role::Basic } else { Role::Peer });
                        }
                        Reward::Status(number) => list(battle.number_id(number), None, Role::Peer),
                    }
                }
                in_decks.keys().for_each(|id| list(id, home, Role::Basic));
            }
            Supply::Market => {
                let stalls = Stalls::of(battles)?;
                let (usual, score) = (median(stalls.copies.values().map(|it| *it as f64)), whole.read_by_score());
                let is_staple = |(id, copies): (&String, &i64)| {
                    Links::of(whole, id).is_plain_points(&score)
                        || in_decks.contains_key(id)
                        || *copies as f64 >= 2.0 * usual
                };
                let roles = Vec::from_iter(
                    stalls.copies.iter().map(|it| if is_staple(it) { Role::Staple } else { Role::Peer }),
                );
                stalls.copies.keys().zip(&roles).for_each(|(id, role)| list(id, home, *role));
                let peers = |places: &HashSet<usize>| places.iter().filter(|at| roles[**at] == Role::Peer).count();
                self.on_sale = stalls.on_sale.iter().map(peers).max().unwrap_or(0);
            }
            // Nobody chooses a card where all are dealt from one pile.
            Supply::Decks if in_decks.is_empty() => {}
            Supply::Unsaid | Supply::Decks | Supply::Draft => {
                let has_decks = |zone: usize| Some(zone) != home && !battles[0].is_shared(zone);
                let (left_out, elsewhere) = (undraftable(whole), starters(battles, has_decks));
                for id in self.spec.get("cards").into_iter().flat_map(Node::keys) {
                    let copies = in_decks.get(id).copied().unwrap_or(0);
                    if copies > 0 || !left_out.contains(id) && !elsewhere.contains_key(id) {
                        let is_basic =
                            self.supply != Supply::Decks && copies >= if self.is_versus { 1 } else { FILLER_COPIES };
                        list(id, home, if is_basic { Role::Basic } else { Role::Peer });
                    }
                }
            }
        }
        for battle in battles.iter().filter(|_| !self.is_versus) {
            let start = battle.start_pausing(&mut Seeded::new(1), None, &mut ())?;
            battle.starting_statuses(&start).for_each(|id| list(id, None, Role::Basic));
        }
        let peers = listed.iter().filter(|((_, zone), role)| *zone == home && **role == Role::Peer).count();
        if peers < FEWEST_PEERS && self.supply == Supply::Unsaid {
            listed.iter_mut().filter(|((_, zone), _)| *zone == home).for_each(|(_, role)| *role = Role::Peer);
        }
        Ok(listed)
    }

    fn add_items(&mut self, listed: IndexMap<Listed, Role>, whole: &Battle, in_decks: &IndexMap<String, usize>) {
        let named =
            HashSet::<&String>::from_iter(whole.profiles().flat_map(|(_, it)| it.reads.iter().chain(&it.makes)));
        let (score, mut firsts) = (whole.read_by_score(), HashMap::new());
        for ((id, zone), role) in listed {
            let section = section_of(zone);
            let all = self.spec.get(section).unwrap_or(&self.spec);
            let Ok(entry) = resolve_like(all, section, &id, &self.spec.place) else { continue };
            let rule = Vec::from_iter(entry.entries().filter(|(key, _)| !["name", "like", "text"].contains(key)));
            let rule = String::from_iter(rule.iter().map(|(key, value)| format!("{key} {}", value.to_json())));
            // A rule that names a card tells it from its twin.
            let own_id = (zone.is_none() || role == Role::Staple || named.contains(&id) || score.contains(&id))
                .then(|| id.clone());
            let twin = *firsts.entry((rule, zone, own_id)).or_insert(self.items.len());
            let links = Links::of(whole, &id);
            self.items.push(Item {
                name: entry.get("name").and_then(Node::text).unwrap_or(&id).into(),
                is_lasting: zone.is_none() || links.does.iter().any(|word| whole.is_lasting(word)),
                gives_a_blank: links.does.iter().any(|word| whole.is_blank_status(word)),
                starting_copies: 0,
                links,
                role,
                twin,
                zone,
                entry,
                id,
            });
        }
        for index in 0..self.items.len() {
            let (Item { twin, role, zone, .. }, id) = (&self.items[index], &self.items[index].id);
            let (twin, role, copies) = (*twin, *role, zone.and(in_decks.get(id).copied()).unwrap_or(0));
            self.items[twin].starting_copies += copies;
            if role == Role::Peer {
                self.items[twin].role = role;
            }
        }
    }

    pub fn name_in(&self, section: &str, id: &str) -> String {
        self.spec.at([section, id, "name"]).and_then(Node::text).unwrap_or(id).into()
    }

    pub fn item_of(&self, mend: &Mend) -> Option<&Item> {
        self.items.iter().find(|item| mend.path[..2] == [item.section(), &item.id])
    }

    /// Of twins it gives the first.
    pub fn indices(&self, is_wanted: impl Fn(&Item) -> bool) -> Vec<usize> {
        (0..self.items.len()).filter(|at| self.items[*at].twin == *at && is_wanted(&self.items[*at])).collect()
    }

    /// An item, and those that are the same but for their names.
    pub fn twins_of(&self, item: usize) -> impl Iterator<Item = &Item> {
        self.items[item..].iter().filter(move |other| other.twin == item)
    }

    /// The cards that a player may choose to put in a deck.
    pub fn draftable(&self) -> Vec<usize> {
        self.indices(|item| item.zone == Some(self.home) && item.role == Role::Peer)
    }

    /// There is none if it is a formula, or `X`.
    pub fn cost(&self, item: &Item) -> Option<i64> {
        let written = item.entry.get(&self.cost_key).or(self.spec.at(["card_fields", &self.cost_key]));
        item.zone.filter(|zone| *zone == self.home).and(written.map_or(Some(0), |cost| whole(Some(cost))))
    }

    /// The most that a card can sensibly cost.
    pub fn highest_cost(&self) -> i64 {
        const USUAL_ENERGY: i64 = 3;
        let energy = self.spec.at(["rules", "energy"]).map_or(Some(USUAL_ENERGY), |energy| whole(Some(energy)));
        let printed = || self.items.iter().filter_map(|item| self.cost(item)).max().unwrap_or(0);
        energy.filter(|energy| *energy > 0 && self.cost_key == "cost").unwrap_or_else(printed)
    }
}

#[derive(Default)]
struct Stalls {
    /// By id, how many of a card the table's shared zones hold as a game begins.
    copies: IndexMap<String, i64>,
    /// By deal, those that can be taken at once, by their places in `copies`.
    on_sale: Vec<HashSet<usize>>,
}

impl Stalls {
    fn of(battles: &[Battle]) -> Result<Stalls> {
        let mut stalls = Stalls::default();
        for (battle, seed) in battles.iter().flat_map(|battle| (1..=SAMPLED_DEALS).map(move |seed| (battle, seed))) {
            let (view, mut on_sale) = (View { battle, state: &battle.start(&mut Seeded::new(seed))? }, HashSet::new());
            for zone in (0..battle.zone_count()).filter(|zone| battle.is_shared(*zone)) {
                let is_market = battle.market_zones().any(|market| market == zone);
                for &card in view.zone(zone, 0) {
                    let id = battle.cards[usize::from(card.kind)].id.to_string();
                    let (place, _) = stalls.copies.insert_full(id, view.stands_for(zone, card));
                    on_sale.extend(is_market.then_some(place));
                }
            }
            stalls.on_sale.push(on_sale);
        }
        Ok(stalls)
    }
}
