//! Each fast path against the plain one, on random specs.

use crate::project::{Dice, Project};

const ARRAYS: &str =
    "[metrics]\na = 'wins'\nb = 'losses'\nc = 'total.turns'\nd = 'total.played'\ne = 'total.dealt'\nf = 'total.hp'
g = 'usage.drawn'\nh = 'usage.played'\ni = 'usage.fired'\n";

fn pick<'a>(dice: &mut Dice, options: &[&'a str]) -> &'a str {
    options[dice.roll(0, options.len() as i64 - 1) as usize]
}

#[test]
#[ignore = "slow"]
fn the_lanes_play_as_one_fight_at_a_time_does() {
    let (project, mut dice) = (Project::empty(), Dice(8));
    for _ in 0..120 {
        let dice = &mut dice;
        let scale = [1, 1, 1, 60, 3000][dice.roll(0, 4) as usize];
        let mut spec = format!(
            "format = 2\nkind = 'battle'\nrules = {{ reshuffle = false, energy = {}, draw = {}, hand_limit = {}, turn_limit = {}, unplayed = '{}' }}
            player.hp = {}\nplayer.block = {}\nenemies.foe = {{ hp = {}, block = {}, moves = {{ a.damage = {}, b = {{ damage = {}, block = {} }} }}, next.n.cycle = {} }}\n",
            dice.roll(0, 5), pick(dice, &["3", "0", "5", "'6 - size(hand)'", "'turn * 2 - 1'", "'if(player.hp < 20, 4, energy - player.block)'"]),
            dice.roll(1, 9), dice.roll(1, 9), pick(dice, &["keep", "discard"]),
            scale * dice.roll(1, 60), dice.roll(0, 6), scale * dice.roll(1, 70), dice.roll(0, 9),
            scale * dice.roll(0, 15), dice.roll(0, 9), scale * dice.roll(0, 9), pick(dice, &["['a']", "['b', 'a']", "['a', 'b', 'b']"]),
        );
        for id in 0..dice.roll(1, 6) {
            let (cost, damage, block) =
                (dice.roll(0, 3), scale * dice.roll(-3, 14).max(0), scale * dice.roll(-6, 8).max(0));
            spec += &format!(
                "cards.c{id} = {{ cost = {cost}, damage = {damage}, block = {block}, unplayable = {} }}\nplayer.deck.c{id} = {}\n",
                dice.roll(0, 9) == 0,
                dice.roll(0, 5)
            );
        }
        let mut manifest = format!(
            "spec = 'g.spec.toml'\nseeds = {{ from = {}, count = {} }}\nknobs.k = {{ path = 'player.deck.c0', add = [0, 2] }}\n",
            dice.roll(1, 999),
            dice.roll(1, 90)
        );
        for id in 0..4 {
            let rule = |dice: &mut Dice| {
                let gates = [
                    "true",
                    "card.block > 0 and player.block < incoming",
                    "turn % 2 == 0",
                    "energy >= 2 or enemy.hp <= 10",
                    "size(hand) != 3",
                    "player.hp - incoming + player.block < 5 * turn",
                    "not enemy.block > 0 and card.cost < 2",
                    "min(enemy.hp, 20) * 2 > max(player.hp, 9)",
                ];
                let prefer = [
                    "[]",
                    "'card.damage'",
                    "['-card.cost', 'card.slot']",
                    "'card.slot'",
                    "['card.block', '-card.slot']",
                ];
                format!(
                    "{{ if = '{}', prefer = {}, end_turn = {} }}",
                    pick(dice, &gates),
                    pick(dice, &prefer),
                    dice.roll(0, 5) == 0
                )
            };
            manifest += &format!(
                "policies.p{id}.rules = [{}]\n",
                (0..dice.roll(1, 3)).map(|_| rule(dice)).collect::<Vec<_>>().join(", ")
            );
        }
        project.write("g.spec.toml", &spec);
        // A probe needs each fight's final state, which only the plain path has.
        let [fast, plain] = ["", "_probe = { kind = 'mean', of = 'turns' }"].map(|probe| {
            project
                .write("m.toml", format!("format = 2\n{manifest}{ARRAYS}{probe}"))
                .ashlab(&["run", "m.toml", "--json", "--no-cache"])
                .exits(0)
                .json()
        });
        assert_eq!(fast, plain, "{spec}{manifest}");
    }
}

#[test]
fn plain_modifiers_come_to_what_their_formulas_do() {
    let (project, mut dice) = (Project::empty(), Dice(9));
    for _ in 0..40 {
        let dice = &mut dice;
        let scale = [1, 1, 500, 100_000][dice.roll(0, 3) as usize];
        let mut spec = format!(
            "format = 2\nkind = 'battle'\nrules.turn_limit = 5\nplayer = {{ hp = {0}, deck = {{ a = 3, b = 3, c = 2 }}, statuses.s3 = {1} }}
            cards = {{ a = {{ cost = 1, damage = {2}, gain.s0 = 1 }}, b = {{ cost = 1, block = {2}, apply.s1 = 2 }}, c = {{ cost = 1, gain.s2 = -1 }} }}
            enemies.foe = {{ hp = {0}, moves.m = {{ damage = {2}, apply.s1 = 1, gain.s0 = {1} }} }}\n",
            scale * 900, dice.roll(0, 3), scale * dice.roll(1, 9),
        );
        for id in 0..4 {
            let effect = [
                "add = 'stacks'",
                "add = '-stacks'",
                "add = '3 * stacks'",
                "times = 1.5",
                "times = 0.75, add = 'stacks'",
                "times = 0",
                "times = 1.001",
                "add = 2",
            ];
            spec += &format!(
                "statuses.s{id}.{} = {{ GUARD {} }}\n",
                pick(dice, &["damage_dealt", "damage_taken", "block_gained"]),
                pick(dice, &effect)
            );
        }
        let [fast, plain] = ["", "if = 'turn > 0',"].map(|guard| {
            project
                .write("g.spec.toml", spec.replace("GUARD", guard))
                .results(&format!("spec = 'g.spec.toml'\nseeds.count = 30\npolicies.p.kind = 'random'\n{ARRAYS}"))
        });
        assert_eq!(fast, plain, "{spec}");
    }
}

#[test]
fn plain_cards_and_moves_do_what_their_full_programs_do() {
    let (project, mut dice) = (Project::empty(), Dice(10));
    for _ in 0..60 {
        let dice = &mut dice;
        let action = |dice: &mut Dice| {
            let damage = pick(dice, &["", "damage = 4,", "damage = 11,"]);
            let block = pick(dice, &["", "block = 5,"]);
            let stacks = ["", "apply.frail = 2,", "gain.might = 2,", "gain.spikes = 3,", "apply.might = -1,"];
            format!("{damage} {block} {} GUARD", pick(dice, &stacks))
        };
        let answer = ["plain_damage = 'stacks'", "retrieve = 1", "draw = 1"];
        let mut spec = format!(
            "format = 2\nkind = 'battle'\nrules.turn_limit = 8\nplayer.hp = {}\nplayer.statuses = {{ ward = 1, grit = 2 }}
            statuses.frail = {{ debuff = true, decay = 'round_end', damage_taken.times = 1.5 }}
            statuses.might.damage_dealt.add = 'stacks'\nstatuses.spikes.on.attacked.plain_damage = 'stacks'
            statuses.ward = {{ decay = 'turn_end', on.debuff_incoming.cancel = true }}
            statuses.grit.on.hp_lost = {{ {} }}
            enemies.foe = {{ hp = {}, statuses.spikes = {}, moves = {{ a = {{ {} }}, b = {{ {} }} }}, next.n.odds = {{ a = 1, b = 2 }} }}\n",
            dice.roll(10, 60), pick(dice, &answer), dice.roll(5, 40), dice.roll(0, 2), action(dice), action(dice),
        );
        for id in 0..4 {
            spec += &format!("cards.c{id} = {{ cost = 1, {} }}\nplayer.deck.c{id} = 2\n", action(dice));
        }
        let [fast, plain] = ["", "if = 'turn > 0'"].map(|guard| {
            project.write("g.spec.toml", spec.replace("GUARD", guard)).results(&format!(
                "spec = 'g.spec.toml'\nseeds.count = 30\npolicies.p.kind = 'random'\nencounters.two.enemies = ['foe', 'foe']\n{ARRAYS}"
            ))
        });
        assert_eq!(fast, plain, "{spec}");
    }
}
