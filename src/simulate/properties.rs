//! Property tests over random specs.

use std::collections::BTreeSet;

use super::{Battles, Grid, Lineup, Outcomes, Simulator};
use crate::array::{Dimension, ORIGIN, Shape};
use crate::game::battle::spec::EncounterSpec;
use crate::game::battle::{Battle, Card, Cast, State};
use crate::game::{Agent, Chance, Game, Seeded, Source, Stream};
use crate::policy::{Mind, PolicySet};
use crate::source::{File, Node, parse_toml};

fn toml(text: &str) -> Node {
    parse_toml(&File::new("random.toml", text)).unwrap()
}

struct Author(Stream);

impl Author {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.0.below(options.len() as u64) as usize]
    }

    /// Each entry with a chance of one in `odds`. `#` is an amount, `?` a condition, and `%` one of four ids.
    fn table(&mut self, entries: &[&str], odds: u64, amounts: &[&str]) -> Vec<String> {
        let mut chosen = Vec::new();
        for entry in entries {
            let fill = |author: &mut Author, mark| match mark {
                '#' => author.pick(amounts).into(),
                '?' => author
                    .pick(&[
                        "'turn % 2 == 0'",
                        "'target.hp > 9'",
                        "'self.status.s1 > 0'",
                        "'any(hand.cost > 1 over hand)'",
                    ])
                    .into(),
                '%' => author.0.below(4).to_string(),
                _ => String::from(mark),
            };
            if self.0.below(odds) == 0 {
                chosen.push(entry.chars().map(|mark| fill(self, mark)).collect());
            }
        }
        chosen
    }

    fn action(&mut self, own: &[&str], depth: u32) -> Vec<String> {
        let amounts = [
            "0",
            "1",
            "2",
            "3",
            "7",
            "-1",
            "{ from = 0, to = 3 }",
            "'size(hand)'",
            "'min(3, target.block)'",
            "'size(enemies)'",
        ];
        let target = format!("target = '{}'", self.pick(&["self", "all", "random", "allies", "random_ally"]));
        let common = [
            "if = ?",
            "chance = 0.5",
            "repeat = #",
            &target,
            "recipient = 'target'",
            "damage = #",
            "plain_damage = #",
            "lose_hp = #",
            "heal = #",
            "block = #",
            "apply.s% = #",
            "gain.s% = #",
            "remove = 's%'",
            "create.hand.c% = #",
            "create.draw.c% = 1",
            "draw = #",
            "energy = #",
            "retrieve = { count = # }",
            "discard = { count = #, if = 'card.cost < 2' }",
        ];
        let mut keys = self.table(&[&common, own].concat(), 7, &amounts);
        if depth < 2 && self.0.below(3) == 0 {
            keys.push(format!(
                "then = [{{ {} }}, {{ {} }}]",
                self.action(own, depth + 1).join(", "),
                self.action(own, 2).join(", ")
            ));
        }
        keys
    }

    fn spec(&mut self, duel: bool) -> String {
        let rules = self.table(
            &["hand_limit = 6", "unplayed = 'keep'", "reshuffle = false", "shuffle = 'minstd'", "draw = #"],
            3,
            &["2", "'3 + turn % 2'"],
        );
        let mut text = format!("format = 1\nkind = 'battle'\nrules = {{ turn_limit = 6, {} }}\n", rules.join(", "));
        let deck = "{ c0 = 3, c1 = 3, c2 = 2, c3 = 2 }";
        text += &format!(
            "player = {{ hp = 30, deck = {deck}, statuses.s0 = 2 }}\ndecks = {{ a.cards = {deck}, b.cards = {{ c1 = 9, c2 = 9 }} }}\n"
        );
        let spawn: &[&str] = if duel { &[] } else { &["spawn.e% = 1"] };
        for id in 0..4 {
            let exhaust = format!(
                "exhaust = {}",
                self.pick(&["true", "1", "{ pick = 'all' }", "{ pick = 'random', count = 2 }"])
            );
            let mut card = self.action(&[&exhaust, "count.n = #"], 0);
            card.extend(self.table(
                &["ethereal = true", "retain = true", "innate = true", "vanish = true", "playable_if = ?"],
                6,
                &[],
            ));
            let cost = self.pick(&["0", "1", "1", "1", "2", "'X'", "'size(hand) // 2'"]);
            text += &format!("cards.c{id} = {{ cost = {cost}, {} }}\n", card.join(", "));

            let flags = [
                "debuff = true",
                "grace = true",
                "keep_block = true",
                "decay = 'round_end'",
                "damage_dealt.add = #",
                "damage_taken.times = 1.5",
            ];
            let mut status = self.table(&flags, 3, &["'min(stacks, 9)'", "-2"]);
            let event = self.pick(&[
                "fight_start",
                "fight_end",
                "round_start",
                "round_end",
                "turn_start",
                "turn_end",
                "card_played",
                "card_exhausted",
                "attacked",
                "hp_lost",
                "hp_threshold",
                "debuff_incoming",
                "death",
            ]);
            let own = if event == "debuff_incoming" {
                &["cancel = true"]
            } else if event == "fight_end" {
                &[]
            } else {
                spawn
            };
            status.push(format!("on.{event} = {{ {} }}", self.action(own, 1).join(", ")));
            status.extend((event == "hp_threshold").then(|| "threshold = 8".into()));
            text += &format!("statuses.s{id} = {{ {} }}\n", status.join(", "));

            let moves = [0, 1].map(|_| self.action(spawn, 1).join(", "));
            let next = "next = { a = { after = ['a'], odds = { a = 1, b = 'turn' } }, b.cycle = ['a', 'b'] }";
            let body = format!(
                "hp = {{ from = 3, to = 14 }}, statuses.s{id} = 1, moves = {{ a = {{ {} }}, b = {{ {} }} }}",
                moves[0], moves[1]
            );
            text += &format!("enemies.e{id} = {{ {body}, {next} }}\n");
        }
        text
    }
}

const MANIFEST: &str = r#"
    seeds = { from = 1, count = 6 }
    encounters.e.fights = [["e0", "e1"], ["e2", "e3"]]
    [policies]
    ranked.rules = [{ if = "card.cost > 0 and turn > 1", prefer = ["card.damage", "card.slot"] }, { prefer = "-card.cost" }]
    # The same rules, in a form that no fast path takes.
    unranked.rules = [{ if = "card.cost + 0 * card.slot > 0 and turn / 2 > 0.5", prefer = ["card.damage + 0.0 * energy", "card.slot * 1"] }, { prefer = "0 * energy - card.cost" }]
    aware = { rules = [{ prefer = ["play.damage - incoming + play.block", "sum(draw_pile.cost over draw_pile) * target.hp"] }], choose = [{ prefer = "card.cost" }] }
    random.kind = "random"
    rollout = { kind = "rollout", finish_with = "careful", samples = 1 }
    careful.rules = [{ if = "played_this_turn < 4" }]
"#;

fn cards_of(state: &State) -> Vec<(usize, Card)> {
    let seats = [(state.active, &state.side), (1 - state.active, &state.waiting)].into_iter();
    let piles = seats.flat_map(|(seat, side)| {
        [&side.hand, &side.draw, &side.discard, &side.exhaust, &side.gone]
            .into_iter()
            .flatten()
            .map(move |card| (seat, *card))
    });
    piles.chain(state.paused.map(|paused| (paused.frame.me, paused.frame.card))).collect()
}

/// Chance with no seed, as a solver has it: every draw is a pick.
struct Picks(Stream);

impl Chance for Picks {
    fn below(&mut self, _: Source, bound: u64) -> u64 {
        self.0.below(bound)
    }

    fn seed(&self) -> Option<u64> {
        None
    }
}

/// Random play, as any family has to stand it. `check` sees every state.
fn play_at_random<G: Game>(game: &G, chance: &mut impl Chance, random: &mut Stream, mut check: impl FnMut(&G::State)) {
    let (mut state, mut actions) = (game.start(chance).unwrap(), Vec::new());
    while game.to_act(&state).is_some() {
        check(&state);
        game.actions(&state, &mut actions).unwrap();
        game.apply(&mut state, actions[random.below(actions.len() as u64) as usize], chance).unwrap();
    }
    check(&state);
    assert!(game.payoff(&state, 0).is_finite());
}

#[test]
fn cards_are_conserved_and_no_policy_sees_what_is_hidden() {
    let manifest = toml(MANIFEST);
    let (set, encounter) =
        (PolicySet::read(manifest.get("policies").unwrap()).unwrap(), manifest.at(["encounters", "e"]).unwrap());
    let (encounter, mut decisions): (EncounterSpec, _) = (encounter.read().unwrap(), 0);
    for seed in 1..400 {
        let (duel, mut random) = (seed % 4 == 0, Stream::new(seed, 1));
        let text = Author(Stream::new(seed, 0)).spec(duel);
        let battle = &Battle::compile(
            &toml(&text),
            if duel { Cast::Duel(["a", "b"]) } else { Cast::Encounter(&encounter) },
            &[],
        )
        .unwrap();
        let policies: Vec<_> = set.members().map(|(member, _)| set.compile(member, battle).unwrap()).collect();
        let (mut scrambler, mut seen) = (Stream::new(seed, 2), 0);
        let mut check = |state: &State| {
            let cards = cards_of(state);
            let created = usize::from(state.side.created + state.waiting.created);
            assert_eq!(
                [cards.len(), BTreeSet::from_iter(cards).len()],
                [if duel { 28 } else { 10 } + created; 2],
                "{text}"
            );
            assert!(state.units.iter().all(|unit| (0..=unit.max_hp).contains(&unit.hp) && unit.block >= 0), "{text}");
            seen += 1;
            if state.outcome.is_some() || seen > 12 {
                return;
            }
            let mut other = state.clone();
            scrambler.shuffle(&mut other.side.draw);
            if let (Some(held), Some(hidden)) = (other.waiting.hand.first_mut(), other.waiting.draw.last_mut()) {
                std::mem::swap(held, hidden);
            }
            let mut legal = Vec::new();
            battle.actions(state, &mut legal).unwrap();
            let choices: Vec<_> = policies
                .iter()
                .map(|policy| [state, &other].map(|state| policy.act(battle, state, &mut Mind::default()).unwrap()))
                .collect();
            assert!(
                choices.iter().all(|[one, other]| one == other && legal.contains(one)) && choices[0] == choices[1],
                "{choices:?} in {text}"
            );
            decisions += 1;
        };
        play_at_random(battle, &mut Seeded::new(seed), &mut random, &mut check);
        play_at_random(battle, &mut Picks(Stream::new(seed, 3)), &mut random, &mut check);
    }
    assert!(decisions > 3000, "{decisions}");
}

#[test]
fn a_replay_equals_its_fight() {
    let mut manifest = toml(MANIFEST);
    manifest.get_mut("policies").unwrap().remove("rollout");
    let set = PolicySet::read(manifest.get("policies").unwrap()).unwrap();
    let (members, labels): (Vec<_>, Vec<_>) = set.members().unzip();
    let axes = [Dimension::new("policy", labels), Dimension::new("encounter", [("e".into(), None)])];
    let space =
        Shape { axes: axes.into_iter().enumerate().map(|(id, axis)| axis.unwrap().numbered(id).into()).collect() };
    let lineup = Lineup::Encounters { policy: space.axes[0].clone(), members, encounter: Some(space.axes[1].clone()) };
    let mut outcomes_seen = BTreeSet::new();
    for seed in 1..30 {
        let grid =
            Grid::new(Some(toml(&Author(Stream::new(seed, 0)).spec(false))), manifest.clone(), Vec::new()).unwrap();
        let battles = Battles::new(&grid, &lineup, &space, &[]).unwrap();
        let mut outcomes = Outcomes::new(space.clone(), &[], false);
        outcomes.play(&battles, 0..6, Default::default(), super::SILENT).unwrap();
        for (totals, position) in outcomes.totals.iter().zip(space.positions(&ORIGIN)) {
            let (mut counts, mut sums) = ([0; 4], [0; 4]);
            for replay in (1..=6).map(|seed| battles.replay(&position, seed).unwrap()) {
                counts[replay.outcome as usize] += 1;
                sums.iter_mut().zip(replay.finals).for_each(|(sum, last)| *sum += i128::from(last));
                assert_eq!(
                    replay.entries.iter().filter(|entry| entry.event == "play").count() as i64,
                    replay.finals[1]
                );
                outcomes_seen.insert(replay.outcome.name());
            }
            assert_eq!((totals.outcomes, totals.sums), (counts, sums), "spec {seed}");
        }
    }
    assert_eq!(outcomes_seen.len(), 4);
}

/// What solvers take for granted of every family.
fn conforms<G: Game>(game: &G) {
    for seed in 1..40 {
        let mut scrambler = Stream::new(seed, 2);
        let mut check = |state: &G::State| {
            let Some(player) = game.to_act(state) else { return };
            let [mut legal, mut options, mut again] = [const { Vec::new() }; 3];
            game.actions(state, &mut legal).unwrap();
            game.options(state, &mut options).unwrap();
            assert!(
                player < game.players()
                    && legal.contains(&game.random_action(state, &mut scrambler, &mut again).unwrap())
            );
            assert!(
                legal.iter().all(|action| game.option_of(state, &options, *action).is_some())
                    && options.iter().all(|option| legal.contains(option))
            );
            let mut other = state.clone();
            game.resample(&mut other, player, &mut scrambler);
            game.options(&other, &mut again).unwrap();
            assert_eq!(
                (game.key(&other, player), game.describe(&other, player), again),
                (game.key(state, player), game.describe(state, player), options)
            );
            if let Some(encoder) = game.encoder() {
                let (layout, mut features) = (encoder.layout(), Vec::new());
                encoder.encode(state, &mut features);
                assert!(
                    features.len() == layout.width * layout.height * layout.planes
                        && legal.iter().all(|action| encoder.slot(state, *action) < layout.actions)
                );
            }
        };
        play_at_random(game, &mut Seeded::new(seed), &mut Stream::new(seed, 1), &mut check);
        play_at_random(game, &mut Picks(Stream::new(seed, 3)), &mut Stream::new(seed, 1), &mut check);
    }
}

#[test]
fn every_family_conforms() {
    let specs = [
        include_str!("../../templates/new/game.spec.toml"),
        include_str!("../../experiments/boards/connect-four.spec.toml"),
        include_str!("../../experiments/boards/go.spec.toml"),
        include_str!("../../experiments/poker/holdem.spec.toml"),
        include_str!("../../experiments/thinking/fight.spec.toml"),
    ];
    let game = |spec: &str| super::AnyGame::compile(&toml(spec), &EncounterSpec::default()).unwrap();
    specs.into_iter().for_each(|spec| super::with_game!(game(spec), game => conforms(&*game)));
    let leduc = game(include_str!("../../experiments/poker/leduc.spec.toml"));
    let tree = super::with_game!(leduc, game => crate::solve::cfr::export(&*game, "")).unwrap();
    conforms(&crate::game::tree::Tree::of(&File::new("leduc.efg", tree)).unwrap());
}

#[test]
fn a_simple_battle_takes_the_lanes_and_one_with_a_status_does_not() {
    let policies = toml(include_str!("../../experiments/book/ash.policies.toml"));
    let set = PolicySet::read(policies.get("policies").unwrap()).unwrap();
    for (spec, fits) in [
        (include_str!("../../experiments/book/ash.spec.toml"), true),
        (include_str!("../../templates/new/game.spec.toml"), false),
    ] {
        let battle = Battle::compile(&toml(spec), Cast::Encounter(&EncounterSpec::default()), &[]).unwrap();
        for (member, _) in set.members() {
            let crate::policy::Policy::Rules(rules) = set.compile(member, &battle).unwrap() else { panic!() };
            assert_eq!(
                rules.for_lanes().and_then(|rules| crate::game::battle::lanes::Convoy::new(&battle, rules)).is_some(),
                fits
            );
        }
    }
}
