//! Property tests of the simulator.

use std::collections::BTreeSet;

use super::{AnyGame, Grid, Lineup, Outcomes, Simulation, Simulator};
use crate::array::{Dimension, ORIGIN, Shape};
use crate::game::battle::lanes::LaneFight;
use crate::game::battle::properties::MANIFEST;
use crate::game::battle::properties::author::{Author, Table};
use crate::game::battle::spec::EncounterSpec;
use crate::game::battle::{Battle, Cast, Options, Thinkers};
use crate::game::conformance::{conforms, toml};
use crate::game::{Outcome, Stream};
use crate::policy::PolicySet;
use crate::source::File;

#[test]
fn a_replay_equals_its_fight() {
    let mut manifest = toml(&MANIFEST.replace("auto.kind", "auto.effort = 0\nauto.kind"));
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
            Grid::new(Some(toml(&Author(Stream::new(seed, 0)).spec(Table::Enemies))), manifest.clone(), Vec::new())
                .unwrap();
        let simulation = Simulation::new(&grid, &lineup, &space, &[]);
        let mut outcomes = Outcomes::new(space.clone(), &[], false);
        if simulation.check(&[], &[]).is_err() {
            continue;
        }
        outcomes.play(&simulation, 0..6, Default::default(), super::SILENT).unwrap();
        for (totals, position) in outcomes.totals.iter().zip(space.positions(&ORIGIN)) {
            let (mut counts, mut sums) = ([0; Outcome::ALL.len()], [0; 4]);
            for replay in (1..=6).map(|seed| simulation.replay(&position, seed).unwrap()) {
                counts[replay.outcome as usize] += 1;
                sums.iter_mut().zip(replay.finals.in_order()).for_each(|(sum, last)| *sum += i128::from(last));
                assert_eq!(
                    replay.entries.iter().filter(|entry| entry.event == "play").count() as i64,
                    replay.finals.played
                );
                outcomes_seen.insert(replay.outcome.name());
            }
            assert_eq!((totals.outcomes, totals.sums), (counts, sums), "spec {seed}");
        }
    }
    assert!(outcomes_seen.len() >= 4);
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
    let options = Options { thinkers: Thinkers::IfAny, ..Options::default() };
    let game = |spec: &str| AnyGame::compile(&toml(spec), &EncounterSpec::default(), options).unwrap();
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
        let battle =
            Battle::compile(&toml(spec), Cast::Encounter(&EncounterSpec::default()), Options::default()).unwrap();
        for (member, _) in set.members() {
            let crate::policy::Policy::Rules(rules) = set.compile(member, &battle).unwrap() else { panic!() };
            assert_eq!(rules.for_lanes().and_then(|rules| LaneFight::new(&battle, rules)).is_some(), fits);
        }
    }
}
