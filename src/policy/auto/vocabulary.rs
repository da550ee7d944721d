//! What the networks' features stand for. A card is known by what it does, and its id is only a correction,
//! so what is learnt of one card carries to its like, and to the same card with other numbers.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::network::{FIRST_FEATURE, Network, Row};
use crate::game::battle::{Battle, Features, Links};
use crate::game::{hash, hash_text};

/// An aspect that fewer kinds of card have says no more than their ids.
const LEAST_HOLDERS: usize = 3;
/// How strongly a card has an aspect that comes with no amount.
const PLAIN: f32 = 0.7;
/// How much an aspect counts, against a card's id.
const ASPECT_WEIGHT: f32 = 0.25;

/// A feature's weights include some of another's own.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Blend {
    feature: u32,
    source: u32,
    pub weight: f32,
}

impl Blend {
    pub fn row(self) -> usize {
        FIRST_FEATURE + self.feature as usize
    }

    pub fn source_row(self) -> usize {
        FIRST_FEATURE + self.source as usize
    }
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Vocabulary {
    /// By feature, a hash that is the same in any game that has it.
    pub names: Vec<u64>,
    /// Those of cards' aspects, and then those of the cards that upgrades come from.
    pub blends: Vec<Blend>,
    /// The features that most positions have.
    pub common: Vec<u32>,
}

fn strength_of(amount: f32) -> f32 {
    amount.signum() * (amount.abs().sqrt() / 2.5).min(3.0)
}

/// What a card is, does and reads, each with its strength.
fn aspects(battle: &Battle, kind: usize) -> Vec<(String, f32)> {
    let card = &battle.cards[kind];
    let links = Links::of(battle, &card.id);
    let amount = |word: &str| *battle.profile(&card.id)?.writes.get(word)?;
    let does =
        links.does.iter().map(|word| (format!("does {word}"), amount(word).map_or(PLAIN, |it| strength_of(it as f32))));
    let is = links.is.iter().map(|word| (format!("is {word}"), PLAIN));
    let reads = links.reads.iter().map(|word| (format!("reads {word}"), PLAIN));
    let fields =
        battle.printed_numbers(kind).map(|(field, number)| (format!("has {field}"), strength_of(number as f32)));
    let cost =
        card.price.filter(|_| !card.unplayable).map(|price| ("cost".into(), (price as f32 / 2.0).clamp(0.0, 3.0)));
    let unplayable = card.unplayable.then(|| ("unplayable".into(), 1.0));
    let upgraded = battle.base_of(kind).map(|_| ("upgraded".into(), 1.0));
    does.chain(is).chain(reads).chain(fields).chain(cost).chain(unplayable).chain(upgraded).collect()
}

impl Vocabulary {
    pub fn of(battles: &[Battle]) -> Vocabulary {
        let features = Vec::from_iter(battles.iter().map(Features::of));
        let mut names: IndexSet<u64> = features.iter().flat_map(|features| &features.names).copied().collect();
        let mut by_card = BTreeMap::<&str, Vec<(String, f32)>>::new();
        for battle in battles {
            for (kind, card) in battle.cards.iter().enumerate() {
                by_card.entry(&card.id).or_insert_with(|| aspects(battle, kind));
            }
        }
        let mut holders = HashMap::<&str, usize>::new();
        by_card.values().flatten().for_each(|(aspect, _)| *holders.entry(aspect).or_default() += 1);

        let (mut common, mut described) = (IndexSet::new(), IndexSet::new());
        let (mut blends, mut upgrades) = (Vec::new(), Vec::new());
        for (battle, features) in battles.iter().zip(&features) {
            let mut index = |name: u64| names.insert_full(name).0 as u32;
            common.extend(features.common.iter().map(|feature| index(features.names[*feature])));
            for block in &features.card_blocks {
                for (kind, card) in battle.cards.iter().enumerate() {
                    let feature = index(features.names[block.first + kind]);
                    if !described.insert(feature) {
                        continue;
                    }
                    let shared = by_card[&*card.id].iter().filter(|(aspect, _)| holders[&**aspect] >= LEAST_HOLDERS);
                    for (aspect, strength) in shared {
                        let source = index(hash(block.name, hash_text(aspect)));
                        blends.push(Blend { feature, source, weight: ASPECT_WEIGHT * strength });
                        common.extend(block.is_common.then_some(source));
                    }
                    let base = battle.base_of(kind).map(|base| index(features.names[block.first + base]));
                    upgrades.extend(base.map(|source| Blend { feature, source, weight: 1.0 }));
                }
            }
        }
        blends.append(&mut upgrades);
        Vocabulary { names: Vec::from_iter(names), blends, common: Vec::from_iter(common) }
    }

    /// The features that stand for some cards, in any place or use.
    pub fn features_of(&self, cards: &[&str], battles: &[Battle]) -> Vec<u32> {
        let mut names = HashSet::new();
        for battle in battles.iter().filter(|_| !cards.is_empty()) {
            let features = Features::of(battle);
            for kind in cards.iter().filter_map(|id| battle.card_index(id)) {
                names.extend(features.card_blocks.iter().map(|block| features.names[block.first + usize::from(kind)]));
            }
        }
        (0..).zip(&self.names).filter(|(_, name)| names.contains(*name)).map(|(feature, _)| feature).collect()
    }

    /// A network of another game's, for this one. A card that is new has what was learnt of its aspects.
    pub fn translate(&self, network: &Network, from: &Vocabulary) -> Network {
        let (known, own): (HashMap<u64, usize>, _) =
            (from.names.iter().copied().zip(FIRST_FEATURE..).collect(), network.unblended(&from.blends));
        let features = self.names.iter().map(|name| known.get(name).map_or(Row::ZERO, |row| own.rows[*row]));
        Network { rows: own.rows[..FIRST_FEATURE].iter().copied().chain(features).collect() }.blended(&self.blends)
    }
}

impl Network {
    /// From each feature's own weights, those that it plays with.
    pub fn blended(&self, blends: &[Blend]) -> Network {
        let mut network = self.clone();
        blends
            .iter()
            .for_each(|blend| network.rows[blend.row()].add_times(&self.rows[blend.source_row()], blend.weight));
        network
    }

    /// The other way round. By the order of the blends, each source is its own again before it is needed.
    pub fn unblended(&self, blends: &[Blend]) -> Network {
        let mut network = self.clone();
        for blend in blends {
            let source = network.rows[blend.source_row()];
            network.rows[blend.row()].add_times(&source, -blend.weight);
        }
        network
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::game::Stream;
    use crate::game::battle::{Cast, Options};
    use crate::source::{File, parse_toml};

    fn vocabulary_with(card: &str, damage: i64) -> (Vocabulary, usize) {
        let text = format!(
            "format = 2\nkind = 'battle'\nplayer = {{ hp = 9, deck = {{ jab = 1, club = 1, {card} = 1 }} }}\nenemies.rat = {{ hp = 9, moves.bite.damage = 1 }}
            cards = {{ jab.damage = 2, club.damage = 9, {card}.damage = {damage} }}"
        );
        let spec = parse_toml(&File::new("game.spec.toml", text)).unwrap();
        let battle = Battle::compile(&spec, Cast::Encounter(&Default::default()), Options::default()).unwrap();
        let feature = Features::of(&battle).card_blocks[0].first + usize::from(battle.card_index(card).unwrap());
        (Vocabulary::of(&[battle]), FIRST_FEATURE + feature)
    }

    #[test]
    fn what_is_learnt_of_an_aspect_carries_to_a_new_card_and_grows_with_its_number() {
        let (old, axe) = vocabulary_with("axe", 4);
        let learnt = Network::new(old.names.len(), &old.common, &mut Stream::new(1, 1)).blended(&old.blends);
        let weight = |card: &str, damage: i64| {
            let (new, row) = vocabulary_with(card, damage);
            new.translate(&learnt, &old).rows[row].units()[20]
        };
        let of_the_axe = learnt.rows[axe].units()[20];
        assert!(of_the_axe != 0.0 && (weight("pick", 4) - of_the_axe).abs() < 1e-6);
        assert!((weight("axe", 16) - 2.0 * of_the_axe).abs() < 1e-6);
    }
}
