//! The book's rules written plainly, and played beside the engine on random games.

use std::cmp::Reverse;

use crate::project::{Dice, Project, numbers};

#[derive(Clone, Copy)]
struct Card {
    cost: i64,
    damage: i64,
    block: i64,
}

struct Game {
    deck: Vec<Card>,
    hp: i64,
    energy: i64,
    hand_size: usize,
}

struct Enemy {
    hp: i64,
    turns: i64,
    attack: i64,
}

const POLICIES: [&str; 6] = ["greedy", "tank", "thrifty", "mixed", "first", "last"];

fn choose(policy: &str, hand: &[Card], energy: i64, exposed: bool, turn: i64) -> Option<usize> {
    let playable = || (0..hand.len()).filter(|&slot| hand[slot].cost <= energy);
    let best = |key: &dyn Fn(Card) -> (i64, i64)| playable().max_by_key(|&slot| (key(hand[slot]), Reverse(slot)));
    match policy {
        "greedy" => best(&|card| (card.damage, -card.cost)),
        "tank" => playable().find(|&slot| exposed && hand[slot].block > 0).or(best(&|card| (card.damage, 0))),
        "mixed" if turn % 2 == 0 => playable().find(|&slot| hand[slot].cost >= 2),
        "thrifty" | "mixed" => best(&|card| (-card.cost, card.damage)),
        "first" => playable().next(),
        _ => playable().next_back(),
    }
}

/// Wins, losses, timeouts, turns, cards played, damage dealt and HP left.
fn fight(game: &Game, enemy: &Enemy, policy: &str, seed: i64) -> [i64; 7] {
    let (mut pile, mut state) = (game.deck.clone(), seed);
    for last in (1..pile.len()).rev() {
        state = state * 48271 % 2_147_483_647;
        pile.swap(last, state as usize % (last + 1));
    }
    let (mut hand, mut hp, mut foe, mut played) = (Vec::new(), game.hp, enemy.hp, 0);
    for turn in 1..=enemy.turns {
        while hand.len() < game.hand_size && !pile.is_empty() {
            hand.push(pile.remove(0));
        }
        let (mut energy, mut block) = (game.energy, 0);
        while let Some(slot) = choose(policy, &hand, energy, block < enemy.attack, turn) {
            let card = hand.remove(slot);
            (energy, block, foe, played) = (energy - card.cost, block + card.block, foe - card.damage, played + 1);
            if foe <= 0 {
                return [1, 0, 0, turn, played, enemy.hp, hp];
            }
        }
        hp -= (enemy.attack - block).max(0);
        if hp <= 0 {
            return [0, 1, 0, turn, played, enemy.hp - foe, 0];
        }
    }
    [0, 0, 1, enemy.turns, played, enemy.hp - foe, hp]
}

#[test]
fn random_games_agree_with_a_plain_implementation() {
    let (project, mut dice) = (Project::from("book"), Dice(2));
    let rules = project.read("ash.spec.toml");
    let rules = &rules[rules.find("[rules]").unwrap()..rules.find("[player]").unwrap()];
    for _ in 0..40 {
        let mut game = Game {
            deck: Vec::new(),
            hp: dice.roll(1, 70),
            energy: dice.roll(0, 6),
            hand_size: dice.roll(1, 12) as usize,
        };
        let mut spec = format!(
            "format = 2\nkind = 'battle'\nparams = {{ energy_max = {}, hand_size = {}, turn_limit = 1, hp = 1, attack = 1 }}\n\
             enemies.foe = {{ hp = 'params.hp', moves.hit.damage = 'params.attack' }}\nplayer.hp = {}\n",
            game.energy, game.hand_size, game.hp
        );
        for id in 0..dice.roll(1, 9) {
            let (card, copies) = (
                Card { cost: dice.roll(0, 4), damage: dice.roll(-4, 16).max(0), block: dice.roll(-8, 9).max(0) },
                dice.roll(0, 6),
            );
            game.deck.extend((0..copies).map(|_| card));
            spec += &format!(
                "cards.c{id} = {{ cost = {}, damage = {}, block = {} }}\nplayer.deck.c{id} = {copies}\n",
                card.cost, card.damage, card.block
            );
        }
        let enemies: Vec<Enemy> =
            (0..4).map(|_| Enemy { hp: dice.roll(1, 120), turns: dice.roll(1, 9), attack: dice.roll(0, 25) }).collect();
        let seeds: Vec<i64> = (0..20).map(|_| dice.roll(1, 2_147_483_646)).collect();
        let mut manifest = format!("spec = 'g.spec.toml'\npolicies = 'ash.policies.toml'\nseeds = {seeds:?}\n");
        for (id, enemy) in enemies.iter().enumerate() {
            manifest += &format!(
                "encounters.e{id}.params = {{ hp = {}, turn_limit = {}, attack = {} }}\n",
                enemy.hp, enemy.turns, enemy.attack
            );
        }
        let arrays = ["wins", "losses", "timeouts", "total.turns", "total.played", "total.dealt", "total.hp"];
        manifest.extend(arrays.iter().enumerate().map(|(index, array)| format!("metrics.m{index} = '{array}'\n")));
        let results = project.write("g.spec.toml", spec.clone() + rules).results(&manifest);
        for (index, array) in arrays.iter().enumerate() {
            let cells = POLICIES.iter().flat_map(|policy| enemies.iter().map(move |enemy| (policy, enemy)));
            let sums = cells
                .map(|(policy, enemy)| seeds.iter().map(|&seed| fight(&game, enemy, policy, seed)[index] as f64).sum());
            assert_eq!(
                numbers(&results, &format!("m{index}")),
                sums.collect::<Vec<f64>>(),
                "{array} of\n{spec}\n{manifest}"
            );
        }
    }
}
