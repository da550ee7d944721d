//! What sort of game it is, and which of its cards and relics can be weighed.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::market::Wares;
use super::measure::median;
use super::subject::{Subject, Venue};
use crate::game::Game;
use crate::game::battle::Links;
use crate::game::battle::spec::resolve_like;
use crate::game::battle::{Battle, Reward};
use crate::source::{Node, Result};

/// A starting deck with this many copies of a card has it as filler.
const FILLER_COPIES: i64 = 3;
/// Fewer cards than this have no typical worth.
pub const FEWEST_PEERS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Genre {
    Run,
    /// Single fights, for which the audit drafts decks.
    Battle,
    /// Players who each bring a deck.
    Decks,
    Market,
    /// Players with no deck of their own and no market.
    Table,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Judged,
    /// It is weighed but not judged, since it is not meant to be like the others: filler, basic money, or points.
    Staple,
    /// A player starts with it, and is never offered it.
    Starter,
}

pub struct Item {
    pub id: String,
    pub name: String,
    /// Its entry in the spec.
    pub entry: Node,
    /// Where it goes when it is taken. A relic has none.
    pub zone: Option<usize>,
    pub role: Role,
    pub is_in_starting_deck: bool,
    pub links: Links,
}

pub struct Catalogue {
    pub genre: Genre,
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
    /// The most kinds of judged card that a market has on sale at once.
    pub on_sale: usize,
}

pub fn whole(node: Option<&Node>) -> Option<i64> {
    node?.number()?.to_i64()
}

fn name_of(id: &str, entry: Option<&Node>) -> String {
    entry.and_then(|entry| entry.get("name")?.text()).unwrap_or(id).into()
}

/// By id, the most copies of a card that any seat starts with in one of some zones.
fn starters(battles: &[Battle], is_wanted: impl Fn(usize) -> bool) -> IndexMap<String, i64> {
    let mut most = IndexMap::new();
    for battle in battles {
        let seats = (0..battle.players()).flat_map(|player| battle.seats_of(player));
        for (seat, zone) in seats.flat_map(|seat| (0..battle.zone_count()).map(move |zone| (seat, zone))) {
            for card in battle.starting_cards(seat, zone).iter().filter(|_| is_wanted(zone)) {
                let copies = most.entry(battle.cards[usize::from(card.kind)].id.to_string()).or_insert(0);
                *copies = (i64::from(card.copy) + 1).max(*copies);
            }
        }
    }
    most
}

/// The cards that no deck is built from: tokens, upgrades, and dead weight.
fn undraftable(whole: &Battle) -> HashSet<&str> {
    let made = whole.profiles().flat_map(|(maker, profile)| profile.makes.iter().filter(move |id| *id != maker));
    let is_upgrade = |id: &str| id.strip_suffix('+').is_some_and(|base| whole.card_index(base).is_some());
    let others = whole.cards.iter().filter(|card| card.unplayable || is_upgrade(&card.id));
    made.map(String::as_str).chain(others.map(|card| &*card.id)).collect()
}

fn cost_key(whole: &Battle, genre: Genre) -> String {
    let paid = whole.abilities.iter().filter(|ability| (&*ability.id == "play") != (genre == Genre::Market));
    paid.filter_map(|ability| whole.price_field(ability)).next().unwrap_or("cost".into())
}

impl Catalogue {
    pub fn of(subject: &Subject) -> Result<Catalogue> {
        let (spec, (venues, battles)) = (subject.spec()?, subject.compile(&[])?);
        let (first, home) = (&battles[0], battles[0].home_zone());
        let in_decks = starters(&battles, |zone| zone == home && !first.is_shared(zone));
        let genre = match (first.is_run(), first.is_versus()) {
            (true, _) => Genre::Run,
            (_, false) => Genre::Battle,
            _ if first.market_zones().next().is_some() => Genre::Market,
            _ if in_decks.is_empty() => Genre::Table,
            _ => Genre::Decks,
        };
        let decks: indexmap::IndexSet<_> = venues.iter().flat_map(|venue| venue.decks.clone()).flatten().collect();
        let whole = &Battle::compile_whole(&spec)?;
        let mut catalogue = Catalogue {
            genre,
            players: first.players(),
            items: Vec::new(),
            home,
            cost_key: cost_key(whole, genre),
            decks: decks.into_iter().collect(),
            fights: fights(genre, &venues, &battles, &spec),
            on_sale: 0,
            spec,
        };
        catalogue.add_items(whole, &battles, &in_decks).map(|()| catalogue)
    }

    fn add_items(&mut self, whole: &Battle, battles: &[Battle], in_decks: &IndexMap<String, i64>) -> Result<()> {
        let (spec, home) = (self.spec.clone(), Some(self.home));
        let mut listed: IndexMap<(String, bool), (Option<usize>, Role)> = IndexMap::new();
        let mut list =
            |id: &str, zone: Option<usize>, role| _ = listed.entry((id.into(), zone.is_some())).or_insert((zone, role));
        let staple_if = |is_staple| if is_staple { Role::Staple } else { Role::Judged };
        match self.genre {
            Genre::Run => battles.iter().for_each(|battle| {
                battle.rewards().for_each(|reward| match reward {
                    Reward::Card { kind, zone } => list(&battle.cards[usize::from(kind)].id, Some(zone), Role::Judged),
                    Reward::Status(number) => list(battle.number_id(number), None, Role::Judged),
                });
            }),
            Genre::Market => {
                let (wares, score) = (Wares::of(battles)?, whole.read_by_score());
                let usual = median(wares.copies.values().map(|copies| *copies as f64));
                let is_staple = |id: &str| {
                    Links::of(whole, id).is_plain_points(&score)
                        || in_decks.contains_key(id)
                        || wares.copies[id] as f64 >= 2.0 * usual
                };
                let roles =
                    IndexMap::<&str, Role>::from_iter(wares.copies.keys().map(|id| (&**id, staple_if(is_staple(id)))));
                roles.iter().for_each(|(id, role)| list(id, home, *role));
                self.on_sale = wares.most_on_sale(|id| roles[id] == Role::Judged);
            }
            Genre::Battle | Genre::Decks => {
                let (left_out, elsewhere) = (undraftable(whole), starters(battles, |zone| Some(zone) != home));
                for id in spec.get("cards").into_iter().flat_map(Node::keys) {
                    let copies = in_decks.get(id).copied().unwrap_or(0);
                    if copies > 0 || !left_out.contains(id) && !elsewhere.contains_key(id) {
                        list(id, home, staple_if(self.genre == Genre::Battle && copies >= FILLER_COPIES));
                    }
                }
            }
            Genre::Table => {}
        }
        in_decks.keys().for_each(|id| list(id, home, Role::Starter));
        let judged = listed.values().filter(|(_, role)| *role == Role::Judged).count();
        let has_too_few = self.genre == Genre::Battle && judged < FEWEST_PEERS;
        for ((id, is_card), (zone, role)) in listed {
            let Ok(entry) = self.entry(if is_card { "cards" } else { "statuses" }, &id) else { continue };
            self.items.push(Item {
                name: name_of(&id, Some(&entry)),
                links: Links::of(whole, &id),
                role: if has_too_few { Role::Judged } else { role },
                is_in_starting_deck: is_card && in_decks.contains_key(&id),
                id,
                entry,
                zone,
            });
        }
        Ok(())
    }

    /// With what it has through `like`.
    pub fn entry(&self, section: &str, id: &str) -> Result<Node> {
        resolve_like(self.spec.get(section).unwrap_or(&self.spec), section, id, &self.spec.place)
    }

    pub fn name_in(&self, section: &str, id: &str) -> String {
        name_of(id, self.spec.at([section, id]))
    }

    pub fn is_versus(&self) -> bool {
        !matches!(self.genre, Genre::Run | Genre::Battle)
    }

    pub fn indices(&self, is_wanted: impl Fn(&Item) -> bool) -> Vec<usize> {
        (0..self.items.len()).filter(|index| is_wanted(&self.items[*index])).collect()
    }

    /// The cards that a player may choose to put in a deck.
    pub fn draftable(&self) -> Vec<usize> {
        self.indices(|item| item.zone == Some(self.home) && item.role == Role::Judged)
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

fn fights(genre: Genre, venues: &[Venue], battles: &[Battle], spec: &Node) -> IndexMap<String, String> {
    match genre {
        Genre::Run => {
            let ids = battles.iter().flat_map(|run| (0..run.lineups()).map(|lineup| run.fight_name(lineup)));
            ids.map(|id| (id.into(), name_of(id, spec.at(["enemies", id])))).collect()
        }
        Genre::Battle => venues
            .iter()
            .filter(|venue| !venue.id.is_empty())
            .map(|venue| (venue.id.clone(), venue.name.clone()))
            .collect(),
        _ => IndexMap::new(),
    }
}
