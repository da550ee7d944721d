//! Property tests of the engine, over random specs.

pub mod author;

use std::collections::BTreeSet;

use crate::game::battle::compile::{Cast, Options};
use crate::game::battle::pieces::Piles;
use crate::game::battle::play::{Happening, Play, Watcher};
use crate::game::battle::rules::Battle;
use crate::game::battle::spec::{EncounterSpec, with_parts};
use crate::game::battle::state::State;
use crate::game::battle::view::View;
use crate::game::battle::watch::Log;
use crate::game::conformance::{Picks, play_at_random, toml};
use crate::game::{Agent, Game, Seeded, Source, Stream};
use crate::policy::{Mind, Policy, PolicySet};
use crate::source::Node;
use author::{Author, Table};

pub const MANIFEST: &str = r#"
    seeds = { from = 1, count = 6 }
    encounters.e.fights = [["e0", "e1"], ["e2", "e3"]]
    [policies]
    ranked.rules = [{ if = "card.cost > 0 and turn > 1", prefer = ["card.damage", "card.slot"] }, { prefer = "-card.cost" }]
    # The same rules, in a form that no fast path takes.
    unranked.rules = [{ if = "card.cost + 0 * card.slot > 0 and turn / 2 > 0.5", prefer = ["card.damage + 0.0 * energy", "card.slot * 1"] }, { prefer = "0 * energy - card.cost" }]
    aware = { rules = [{ prefer = ["play.damage - incoming + play.block", "sum(draw_pile.cost over draw_pile) * target.hp"] }], choose = [{ prefer = "card.cost" }] }
    random.kind = "random"
    rollout = { kind = "rollout", finish_with = "careful", samples = 1 }
    auto.kind = "auto"
    careful.rules = [{ if = "played_this_turn < 4" }]
"#;

/// Each spec's number and text, and the game with and without its shortcuts.
fn random_games(count: u64) -> impl Iterator<Item = (u64, String, [Battle; 2])> {
    let fights: EncounterSpec = toml(MANIFEST).at(["encounters", "e"]).unwrap().read().unwrap();
    (1..=count).filter_map(move |number| {
        let table = [Table::Enemies, Table::Duel, Table::Enemies, Table::ThreeSeats, Table::Party][number as usize % 5];
        let (text, no_enemies) = (Author(Stream::new(number, 0)).spec(table), EncounterSpec::default());
        let cast = match table {
            Table::Duel => Cast::Duel(["a", "b"]),
            Table::ThreeSeats => Cast::Encounter(&no_enemies),
            Table::Enemies | Table::Party => Cast::Encounter(&fights),
        };
        let compile =
            |shuns_shortcuts| Battle::compile(&toml(&text), cast, Options { shuns_shortcuts, ..Options::default() });
        // Some keys that are drawn together are refused together.
        let games = [compile(false).inspect_err(|error| println!("{error}")).ok()?, compile(true).unwrap()];
        Some((number, text, games))
    })
}

fn policies(table: &str, battle: &Battle) -> Vec<Policy> {
    let set = PolicySet::read(toml(table).get("policies").unwrap()).unwrap();
    set.members().map(|(member, _)| set.compile(member, battle).unwrap()).collect()
}

fn assert_conserved(View { battle, state }: View, text: &str) {
    let cards = || (0..state.piles.count()).flat_map(|pile| state.piles.get(pile));
    let ids: BTreeSet<_> = cards().map(|card| card.id).collect();
    assert_eq!(ids.len(), cards().count(), "a card is in two places in {text}");
    // A card can be waiting to be created, and one that goes onto a stack is only counted there.
    let is_settled = matches!(View { battle, state }.question(), super::Question::Act(_)) && !state.is_over();
    let (dealt, made) = (battle.unshuffled.get(0).len(), usize::from(state.now.card_ids));
    assert!(!is_settled || ids.len() == made && made >= dealt, "{} of {made} cards in {text}", ids.len());
    assert!(state.units.iter().all(|unit| (0..=unit.max_hp).contains(&unit.hp) && unit.block >= 0), "{text}");
    let living = super::each_bit(state.now.living).filter(|unit| state.units[*unit].card.is_card());
    assert!(!is_settled || living.into_iter().all(|unit| cards().any(|card| usize::from(card.unit) == unit)), "{text}");
}

#[test]
fn things_are_conserved_and_no_policy_sees_what_is_hidden() {
    let mut decisions = 0;
    for (seed, text, [battle, _]) in random_games(200) {
        let (policies, mut scrambler, mut seen) = (policies(MANIFEST, &battle), Stream::new(seed, 2), 0);
        let mut check = |state: &State| {
            assert_conserved(View { battle: &battle, state }, &text);
            seen += 1;
            let Some(player) = battle.to_act(state).filter(|_| seen <= 12) else { return };
            let (mut other, mut legal) = (state.clone(), Vec::new());
            battle.resample(&mut other, player, &mut scrambler);
            battle.actions(state, &mut legal).unwrap();
            assert_eq!(battle.key(state, player), battle.key(&other, player), "{text}");
            let choose = |policy: &Policy| {
                [state, &other].map(|state| policy.act(&battle, state, &mut Mind::default()).unwrap())
            };
            let choices: Vec<_> = policies.iter().map(choose).collect();
            assert!(
                choices.iter().all(|[one, other]| one == other && legal.contains(one)) && choices[0] == choices[1],
                "{choices:?} in {text}"
            );
            decisions += 1;
        };
        play_at_random(&battle, &mut Seeded::new(seed), &mut Stream::new(seed, 1), &mut check);
        play_at_random(&battle, &mut Picks(Stream::new(seed, 3)), &mut Stream::new(seed, 1), &mut check);
    }
    assert!(decisions > 2000, "{decisions}");
}

#[derive(Default)]
struct Witness {
    log: Log,
    events: usize,
}

impl Watcher for Witness {
    fn see(&mut self, view: View, happening: Happening) {
        self.events += usize::from(matches!(happening, Happening::Event(_)));
        self.log.see(view, happening);
    }
}

#[derive(Default)]
struct Desk(State, Piles, Mind);

impl Desk {
    fn fight(&mut self, battle: &Battle, policy: &Policy, seed: u64, watcher: &mut impl Watcher) {
        let (Desk(state, piles, mind), mut luck) = (self, Seeded::new(seed));
        battle.deal(Some(seed), 0, piles);
        mind.begin(Stream::new(seed, Source::Policy as u64));
        let mut play = Play::new(battle, state, &mut luck, watcher);
        play.start(piles).unwrap();
        while play.view().to_act().is_some() {
            play.apply(policy.choose(play.view(), mind).unwrap()).unwrap();
        }
    }
}

#[test]
fn the_shortcuts_change_nothing() {
    let mut events = [0, 0];
    for (seed, text, games) in random_games(300) {
        let [short, plain] = games.map(|battle| {
            let mut witness = Witness::default();
            Desk::default().fight(&battle, &policies("policies.any.kind = 'random'", &battle)[0], seed, &mut witness);
            (witness.log.0.into_iter().map(|entry| entry.text).collect::<Vec<_>>(), witness.events)
        });
        let parting = short.0.iter().zip(&plain.0).position(|(one, other)| one != other);
        assert!(short.0 == plain.0, "{:?} in {text}", parting.map(|at| [&short.0[..=at], &plain.0[at..=at]]));
        events = [events[0] + short.1, events[1] + plain.1];
    }
    assert!(events[0] > 200 && events[1] > 2 * events[0], "{events:?}");
}

#[test]
fn a_fight_allocates_nothing() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("experiments/ironclad");
    let read = |name: &str| toml(&std::fs::read_to_string(folder.join(name)).unwrap());
    let mut spec = with_parts(read("ironclad.spec.toml"), |name| Ok(read(&name.read::<String>()?))).unwrap();
    let one_of_each: serde_json::Value =
        read("cards.part.toml").get("cards").unwrap().keys().map(|id| (id, 1)).collect();
    spec.get_mut("player").unwrap().insert("deck", Node::from_json(&one_of_each, &toml("").place));
    let encounters = read("ironclad.encounters.toml");
    let boss: EncounterSpec = encounters.get("encounters").unwrap().get("hexaghost").unwrap().read().unwrap();
    let battle = Battle::compile(&spec, Cast::Encounter(&boss), Options::default()).unwrap();
    let table = "policies = { eager = { kind = 'random', aim = '-target.slot' }, greedy.rules = [{ prefer = 'play.damage + play.block' }] }";
    // With so many kinds of card, each draw is previewed in hundreds of ways.
    for (policy, fights) in policies(table, &battle).into_iter().zip([200, 4]) {
        let mut desk = Desk::default();
        let mut play = || (1..=fights).for_each(|seed| desk.fight(&battle, &policy, seed, &mut ()));
        // The first fights grow the lists that the rest reuse.
        assert!(allocation_counter::measure(&mut play).count_total > 0);
        assert_eq!(allocation_counter::measure(play).count_total, 0);
    }
}

#[test]
fn a_profile_says_what_a_card_reads_writes_emits_and_listens_for() {
    let spec = toml(
        r#"format = 2
        kind = "battle"
        events = ["roar"]
        player = { hp = 9, deck.flurry = 1 }
        statuses.poison = {}
        keywords.sting = { takes = "dose", apply.poison = "dose" }
        cards.shiv = {}
        cards.flurry = { type = "attack", tags = ["swift"], damage = 3, hits = 2, repeat = 2, then = { block = 4, create.hand.shiv = 1 } }
        cards.purge = { if = "target.status.poison > size(hand)", use.sting = 2, emit = "roar", move = { count = 2, to = "exhaust" } }
        cards.stoic.lasting = { on.card_exhausted = { if = "card.type == 'attack'", block = 3 }, damage_dealt.add = 1 }"#,
    );
    let whole = Battle::compile_whole(&spec).unwrap();
    let [flurry, purge, stoic] = ["flurry", "purge", "stoic"].map(|id| whole.profile(id).unwrap());
    let words = |words: &BTreeSet<String>| Vec::from_iter(words.iter().cloned()).join(" ");
    assert_eq!(["damage", "hits", "block"].map(|word| flurry.writes[word]), [12, 4, 4].map(Some));
    assert_eq!([words(&flurry.labels), words(&flurry.makes)], ["attack swift", "shiv"]);
    assert_eq!([purge.writes["poison"], purge.writes["exhaust"]], [None, Some(2)]);
    assert_eq!([words(&purge.reads), words(&purge.emits)], ["dose hand poison", "roar"]);
    assert_eq!([words(&stoic.listens_for), words(&stoic.modifies)], ["card_exhausted", "damage_dealt"]);
    assert!(stoic.reads.contains("attack") && stoic.writes["block"] == Some(3));
}
