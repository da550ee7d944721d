//! In format 2, a rule that validates does what it reads as.

use crate::project::{Project, Ran, ashlab, numbers, repository};

const OGRES: &str = "player = { hp = 50, deck = { jab = 5 } }
enemies.ogre = { hp = 100, moves.club.damage = 6 }
cards.jab = { type = 'attack', cost = 1, damage = 5 }
statuses.poison.debuff = true\n";

const TABLE: &str = "rules = { seats = 3, energy = 9 }
player = { hp = 9, deck.copper = 5 }
card_fields.price = 0
zones = { aside = {}, trash.shared = true, supply = { shared = true, stacked = true, cards = { copper = 9, silver = 3, gold = 9 } } }
abilities.buy = { from = 'supply', pay.energy = 'card.price', do.move = { from = 'this', to = 'discard' } }
cards.copper = {}\ncards.silver.price = 3\ncards.gold.price = 6\n";

fn game(spec: &str) -> Project {
    let project = Project::empty();
    project.write("g.spec.toml", format!("format = 2\nkind = 'battle'\n{spec}"));
    project
}

fn test(spec: &str, tests: &[&str]) -> Ran {
    let project = game(spec);
    let tests = tests.iter().enumerate().map(|(index, test)| format!("tests.t{index} = {{ {test} }}\n"));
    project.write("g.test.toml", format!("format = 2\nspec = 'g.spec.toml'\n{}", String::from_iter(tests)));
    project.ashlab(&["test"])
}

#[track_caller]
fn holds(base: &str, more: &str, tests: &[&str]) {
    let spec = format!("{base}{more}");
    assert_eq!(game(&spec).ashlab(&["validate"]).exits(0).err, "");
    test(&spec, tests).exits(0).says(&[&format!("{} passed", tests.len())]);
}

fn validate(more: &str) -> Ran {
    game(&format!("{OGRES}{more}")).ashlab(&["validate"])
}

#[test]
fn effects_run_in_the_order_written() {
    let cards = "cards.bulwark = { block = 7, damage = 'self.block' }\ncards.lunge = { damage = 'self.block', block = 7 }
        cards.shove = { block = 3, damage = 4 }\ncards.sift = { discard = 1, draw = 1 }
        cards.brace = { like = 'jab', block = 2, damage = 'self.block' }\ncards.wall = { block = 5 }
        cards.ram = { like = 'wall', damage = 'self.block' }\ncards.turned = { like = 'lunge', block = 4, damage = 'self.block' }";
    holds(
        OGRES,
        cards,
        &[
            "plays = ['bulwark'], expect.enemy.hp = 93",
            "plays = ['lunge'], expect.enemy.hp = 100",
            "plays = ['shove'], expect = { enemy.hp = 96, player.block = 3 }",
            "hand = ['sift', 'jab'], draw_pile = ['wall'], plays = ['sift', 'jab', 'wall'], expect.player.block = 5",
            "plays = ['brace'], expect.enemy.hp = 98",
            "plays = ['ram'], expect.enemy.hp = 95",
            "plays = ['turned'], expect.enemy.hp = 96",
        ],
    );
}

#[test]
fn a_key_that_would_not_run_where_it_stands_is_refused() {
    for (card, cause) in [
        ("damage = 5, if = 'target.hp < 9', draw = 1", "`if` stands between two effects"),
        ("damage = 5, let.lost = 'result.hp_lost', heal = 'lost'", "`let` stands between"),
        ("damage = 3, repeat = 3, draw = 1", "`repeat` stands between"),
        ("then.draw = 1, damage = 5", "`then` would run after `damage`"),
        ("gain.poison = 1, damage = 5, gain.energy = 1", "would run early"),
        ("on.turn_end = { block = 1, chance = 0.5, heal = 1 }", "`chance` stands between"),
        ("upgraded = { block = 1, if = 'turn > 1', heal = 1 }", "`if` stands between"),
    ] {
        validate(&format!("cards.c = {{ {card} }}")).refuses(&[cause, "g.spec.toml:7:"]);
    }
    validate("cards.c = { damage = 5, draw = 1, if = 'turn > 1', exhaust = true }").exits(0);
}

#[test]
fn if_then_else_and_choose_follow_the_targets() {
    let cards = "cards.fester = { target = 'all', if = 'target.status.poison > 0', damage = 10, then.draw = 1, else.damage = 1 }
        cards.cloud = { target = 'all', damage = 1, then = [{ target = 'self', apply.poison = 1 }, { apply.poison = 2 }] }
        cards.dart = { target = 'random', damage = 1, then.apply.poison = 2 }
        cards.late = { target = 'all', if = 'turn > 1', damage = 9, else.damage = 2 }
        cards.fork = { target = 'all', choose = { cut.damage = 3, hide.block = 3 } }";
    let (two, hp) = ("enemies = ['ogre', { id = 'ogre', statuses.poison = 1 }]", "'sum(enemies.hp over enemies)'");
    let mut tests = vec![
        format!(
            "{two}, draw_pile = ['jab', 'jab'], plays = ['fester'], expect = {{ enemy.hp = 99, {hp} = 189, 'size(hand)' = 1 }}"
        ),
        format!("draw_pile = ['jab'], plays = ['fester'], expect = {{ enemy.hp = 99, 'size(hand)' = 0 }}"),
        format!(
            "{two}, plays = ['cloud'], expect = {{ 'sum(enemies.status.poison over enemies)' = 5, player.status.poison = 1 }}"
        ),
        format!("{two}, plays = ['late'], expect = {{ {hp} = 196 }}"),
        format!("{two}, plays = ['fork', 'cut'], expect = {{ {hp} = 194 }}"),
    ];
    let struck = "'count(enemies.hp < 100 and enemies.status.poison > 0 over enemies)' = 1";
    tests.extend((1..9).map(|seed| {
        format!("enemies = ['ogre', 'ogre', 'ogre'], seed = {seed}, plays = ['dart'], expect = {{ {struck} }}")
    }));
    holds(OGRES, cards, &Vec::from_iter(tests.iter().map(String::as_str)));
}

#[test]
fn a_card_finishes_though_it_ends_the_fight() {
    let cards =
        "cards.drain = { damage = 7, heal = 'result.hp_lost', then = { if = 'result.kills > 0', gain.max_hp = 2 } }
        cards.frenzy = { damage = 30, lose_hp = 5 }\ncards.slash = { damage = 30, discard = 1, block = 2 }
        cards.spin = { damage = 30, while = 'true' }";
    let last = "enemies = [{ id = 'ogre', hp = 7 }]";
    let tests = [
        format!(
            "{last}, player.hp = 10, plays = ['drain'], expect = {{ won = true, player.hp = 19, player.max_hp = 52 }}"
        ),
        format!("{last}, plays = ['frenzy'], expect = {{ won = true, player.hp = 45 }}"),
        format!("{last}, player.hp = 5, plays = ['frenzy'], expect = {{ won = true, player.hp = 0 }}"),
        format!("{last}, plays = ['slash', 'jab'], expect = {{ won = true, player.block = 2 }}"),
        format!("{last}, plays = ['spin'], expect.won = true"),
    ];
    holds(OGRES, cards, &tests.each_ref().map(String::as_str));
    holds(
        OGRES,
        &format!("{cards}\nrules.deaths = 'sudden'"),
        &[&format!("{last}, plays = ['frenzy'], expect.player.hp = 50")],
    );
}

#[test]
fn flags_stacks_and_the_refill_do_as_they_read() {
    let more = "cards.execute = { if = 'target.hp < 10', damage = 10, exhaust = true }
        statuses.shield.before.hp_lost = { cancel = true, gain.shield = -1 }\ncards.pierce.apply.shield = -1
        statuses.strength = { signed = true, damage_dealt.add = 'stacks' }\ncards.disarm.apply.strength = -2
        statuses.lantern.on.round_start = { energy = 1, block = 4 }\nstatuses.plate.on.turn_end.block = 9
        statuses.battery.on.turn_end.energy = 2\nenemies.leech = { hp = 50, moves.sap.apply.energy = -1 }
        numbers.parries.each_turn = 1\nstatuses.fencer.on.attacked = { if = 'parries > 0', gain.parries = -1 }";
    holds(
        OGRES,
        more,
        &[
            "enemies = ['ogre'], plays = ['execute'], expect.'size(exhaust_pile)' = 1",
            "enemies = ['ogre'], plays = ['pierce', 'jab', 'jab'], expect.enemy.hp = 90",
            "enemies = ['ogre'], plays = ['disarm', 'end_turn'], expect.player.hp = 46",
            "enemies = ['ogre'], player.statuses.lantern = 1, plays = ['end_turn', 'end_turn'], expect = { energy = 4, player.block = 4 }",
            "enemies = ['ogre'], player.statuses.plate = 1, plays = ['end_turn'], expect = { player.hp = 50, player.block = 0 }",
            "enemies = ['ogre'], player.statuses.battery = 1, plays = ['end_turn'], expect.energy = 5",
            "enemies = ['leech'], energy = 0, plays = ['end_turn', 'end_turn'], expect.energy = 2",
            "enemies = ['ogre'], player.statuses.fencer = 1, plays = ['end_turn'], expect.parries = 1",
        ],
    );
}

#[test]
fn your_next_card_has_one_spelling() {
    let more = "statuses.vigor = { damage_dealt.add = 'stacks', ends = 'card_resolved' }\ncards.pump.gain.vigor = 5
        cards.swing = { damage = 1, gain.vigor = 2 }\ncards.idle = {}
        cards.aim.lasting = { damage_dealt.times = 2, ends = 'card_resolved', ends_if = \"card.type == 'attack'\" }";
    holds(
        OGRES,
        more,
        &[
            "plays = ['pump', 'jab', 'jab'], expect.enemy.hp = 85",
            "plays = ['pump', 'swing', 'jab'], expect.enemy.hp = 87",
            "plays = ['pump', 'idle', 'jab'], expect.enemy.hp = 95",
            "plays = ['aim', 'idle', 'aim', 'jab', 'jab'], expect = { enemy.hp = 75, 'size(discard_pile)' = 5 }",
        ],
    );
    validate("statuses.focus = { damage_dealt.add = 1, ends = 'card_played' }").exits(0).says(&["never changes one"]);
}

#[test]
fn a_card_has_its_own_numbers_upgrade_and_power() {
    let cards = "cards.maul = { n.each = 2, damage = '1 + n.each * size(hand)', upgraded.n.each = 3 }\ncards.hone.upgrade = 'hand'
        cards.burn.exhaust = true\ncards.tally.damage = 'sum(hand.n.each over hand) + count(hand.upgraded over hand)'
        cards.numb = { n.block = 3, lasting.on.card_exhausted.block = 'n.block', upgraded.n.block = 4 }
        cards.edge.lasting.damage_dealt.add = 2";
    holds(
        OGRES,
        cards,
        &[
            "hand = ['maul', 'jab', 'jab'], plays = ['maul'], expect.enemy.hp = 95",
            "hand = ['hone', 'maul', 'jab'], plays = ['hone', 'maul', 'maul+'], expect.enemy.hp = 96",
            "hand = ['tally', 'maul', 'maul+'], plays = ['tally'], expect.enemy.hp = 94",
            "plays = ['numb', 'numb', 'numb+', 'burn'], expect = { player.block = 10, 'size(discard_pile)' = 0 }",
            "plays = ['edge', 'edge', 'jab'], expect.enemy.hp = 91",
        ],
    );
    let knob = "spec = 'g.spec.toml'\nknobs.k = { path = 'cards.maul.upgraded.n.each', set = [7] }\nmetrics.n = 'sum(card.n.each over card)'";
    assert_eq!(numbers(&game(&format!("{OGRES}{cards}")).results(knob), "n"), [9.0]);
    validate("cards.c.lasting.on.turn_end.block = 'stacks'").refuses(&["a power has no `stacks`"]);
    validate("cards.poison.lasting.keep_block = true").refuses(&["there is one already"]);
    validate("cards.c = { n.times = 2, damage = 'n.tims' }").refuses(&["n.tims"]);
}

#[test]
fn an_upgrade_changes_only_what_it_names() {
    let cards = "statuses.frail.damage_taken.times = 2
        cards.bash = { damage = 8, apply.frail = 1, upgraded = { apply.frail = 2, damage = 10 } }
        cards.reap = { damage = 1, then = { if = 'result.kills > 0', block = 1 }, upgraded.then.block = 2 }
        cards.fork = { choose = { cut.damage = 3, hide.block = 3 }, upgraded.choose.cut.damage = 8 }
        cards.ram = { damage = 'self.block', upgraded = { block = 4, damage = 'self.block' } }";
    holds(
        OGRES,
        cards,
        &[
            "plays = ['bash+'], expect = { enemy.hp = 90, enemy.status.frail = 2 }",
            "plays = ['reap+'], expect.player.block = 0",
            "plays = ['fork+', 'hide', 'fork+', 'cut'], expect = { player.block = 3, enemy.hp = 92 }",
            "plays = ['ram+'], expect.enemy.hp = 96",
        ],
    );
}

#[test]
fn a_power_starts_with_the_next_card_and_stops_at_a_cancelled_event() {
    let cards =
        "cards.burst = { block = 1, lasting = { on.card_resolved = { if = 'not event.is_repeated', replay = 1 } } }
        cards.buffer.lasting.before.hp_lost = { cancel = true, gain.buffer = -1 }
        cards.shiv.damage = 1\ncards.accuracy.lasting.damage_dealt = { if = \"card.id == 'shiv'\", add = 4 }
        cards.mend = { damage = 8, later.heal = 4 }";
    holds(
        OGRES,
        cards,
        &[
            "plays = ['burst', 'jab'], expect = { player.block = 1, enemy.hp = 90 }",
            "plays = ['buffer', 'buffer', 'end_turn', 'end_turn', 'end_turn'], expect.player.hp = 44",
            "plays = ['accuracy', 'shiv', 'jab'], expect.enemy.hp = 90",
            "enemies = [{ id = 'ogre', hp = 7 }], player.hp = 9, plays = ['mend'], expect.player.hp = 13",
        ],
    );
}

#[test]
fn a_rule_that_is_unlikely_to_be_meant_gets_a_warning() {
    for (rule, warning) in [
        ("cards.c = { target = 'all', let.p = 'target.hp', damage = 'p' }", "not the action's own targets"),
        ("cards.c = { target = 'random', damage = 7, hits = 3 }", "all these hits go to one foe"),
        ("cards.c = { recipient = 'target', heal = 2, then.block = 2 }", "`recipient` does not reach here"),
        ("cards.c = { damage = 'target.status.poison', remove = 'poison' }", "removes one's own status"),
        ("cards.c.lasting = { modify.retain = true, ends = 'turn_end' }", "ends before the hand is discarded"),
        ("statuses.s = { on.death = { whose = 'foes', draw = 1 }, ends = 'death' }", "its holder's own event"),
        ("cards.c.on.card_played = { if = \"card.type == 'attack'\", draw = 1 }", "hears only of its own card"),
        ("zones.z.takes = 'card.cost == 0'\ncards.c.modify.add.cost = -1", "stops working once its card is played"),
        ("enemies.imp = { hp = 1, moves.hex.discard = 1 }", "add `wait = true`"),
    ] {
        validate(rule).exits(0).says(&[warning]);
    }
    let mill = "cards.mill.move = { from = 'draw', side = 'left', top = 1, to = 'discard' }";
    game(&format!("{TABLE}{mill}")).ashlab(&["validate"]).refuses(&["may be another player's"]);
    let milled = "opponents = [{ zones.draw = ['gold'] }, {}], plays = ['mill', 'end_turn'], expect.copies.gold = 0";
    holds(TABLE, &mill.replace("to =", "to_side = 'owner', to ="), &[milled]);
}

#[test]
fn a_word_that_no_card_has_is_an_error() {
    let rally = "cards.rally.damage = \"count(hand.type == 'atack' over hand)\"";
    validate(rally).refuses(&["no card has the type `atack`", "did you mean `attack`"]);
    validate(&format!("{rally}\nwords = ['atack']")).exits(0);
    let rare =
        "card_fields.rarity = 'common'\ncards.c.move = { if = \"card.rarity in ['common', 'rar']\", to = 'gone' }";
    validate(rare).refuses(&["no card has the rarity `rar`"]);
}

#[test]
fn selectors_reach_neighbours_stacks_and_several_branches() {
    let cards = "cards.masquerade = { draw = 2, each = { from = 'players', side = 'any', acts = true, do.move = { from = 'hand', to = 'aside', to_side = 'left' } }, then.each = { from = 'players', side = 'any', acts = true, do.move = { from = 'aside', pick = 'all', to = 'hand' } } }
        cards.swindler.each = { from = 'players', do.move = { from = 'draw', side = 'target', top = 1, to = 'trash', do = { let.paid = 'card.price', move = { from = 'supply', if = 'card.price == paid', to = 'discard', to_side = 'target' } } } }
        cards.hoard.move = { from = 'supply', if = \"card.id == 'silver'\", pick = 'all', count = 4, to = 'hand' }
        cards.pawn.choose = { count = 2, card.draw = 1, spark.energy = 1, shield.block = 3 }
        cards.bridge.lasting = { ends = 'turn_end', modify.add.price = -2 }
        cards.peek = { move = { from = 'draw', top = 3, to = 'aside' }, then.move = { from = 'aside', pick = 'all', to = 'draw', at = 'top' } }
        cards.take.draw = 1\ncards.cull.discard = { highest = 'card.price', pick = 'all', do.energy = 1 }\n";
    let others = |zone: &str| format!("opponents = [{{ zones.{zone} = ['silver'] }}, {{ zones.{zone} = ['gold'] }}]");
    let tests = [
        format!("{}, hand = ['masquerade', 'copper'], plays = ['masquerade', 'copper', 'silver', 'gold'], expect = {{ copies.gold = 1, copies.copper = 0 }}", others("hand")),
        format!("{}, hand = ['swindler'], plays = ['swindler', 'silver', 'gold'], expect = {{ 'size(trash)' = 2, copies.silver.supply = 2, copies.silver.discard = 0 }}", others("draw")),
        "plays = ['hoard'], expect = { copies.silver.hand = 3, copies.silver.supply = 0 }".into(),
        "hand = ['pawn'], plays = ['pawn', 'shield', 'spark'], expect = { energy = 10, player.block = 3 }".into(),
        "plays = ['bridge', 'bridge', { use = 'buy', card = 'gold' }, { use = 'buy', card = 'silver' }], expect.energy = 7".into(),
        "draw_pile = ['gold', 'silver', 'copper'], plays = ['peek', 'take'], expect.copies.gold.hand = 1".into(),
        "hand = ['cull', 'gold', 'silver', 'gold'], plays = ['cull'], expect = { energy = 11, copies.gold.discard = 2 }".into(),
    ];
    holds(TABLE, cards, &tests.each_ref().map(String::as_str));
    let twice = "hand = ['pawn'], plays = ['pawn', 'spark', 'spark'], expect.energy = 11";
    test(&format!("{TABLE}{cards}"), &[twice]).exits(1).says(&["`spark` is not on offer"]);
}

#[test]
fn every_seat_does_the_setup() {
    let setup =
        "phases.setup = [{ create.hand.gold = 2 }, { if = 'goes_first', create.trash.gold = 1 }, 'fight_start']";
    holds(TABLE, setup, &["from_start = true, plays = ['end_turn'], expect.'size(trash)' = 1"]);
    let owned = "spec = 'g.spec.toml'\nseeds.count = 2\npolicies.p.rules = []\nmetrics.n = { kind = 'mean', of = 'copies.gold' }";
    assert!(numbers(&game(&format!("{TABLE}{setup}")).results(owned), "n.value").iter().all(|owned| *owned == 2.0));
}

#[test]
fn a_rule_test_sets_creatures_and_answers_every_pick() {
    let more = "numbers.attack.start = 1\nzones.board = { takes = 'card.tag.beast', hp = 5 }\ncards.yeti.tags = ['beast']
        abilities.maul = { from = 'units', if = 'self.is_card', do.damage = 'self.attack + self.hp' }\ncards.sift.discard = 1";
    let yeti = "player.zones.board = [{ id = 'yeti', hp = 2, statuses.attack = 6 }]";
    holds(OGRES, more, &[&format!("{yeti}, plays = [{{ use = 'maul', card = 'yeti' }}], expect.enemy.hp = 92")]);
    let unanswered = "hand = ['sift', 'jab'], plays = ['sift'], expect.energy = 3";
    test(&format!("{OGRES}{more}"), &[unanswered]).exits(1).says(&["a pick unanswered", "jab"]);
}

#[test]
fn a_loop_that_doubles_a_number_is_endless() {
    let spec = OGRES.replace("jab = 5", "surge = 1")
        + "cards.surge = { block = 'max(1, player.block)', create.hand.surge = 1 }";
    let manifest = "spec = 'g.spec.toml'\nseeds.count = 3\npolicies.p.kind = 'random'\nmetrics.n = 'endless'";
    assert_eq!(numbers(&game(&spec).results(manifest), "n"), [3.0]);
    let huge = format!("{OGRES}cards.huge.block = 1000000000000");
    test(&huge, &["plays = ['huge', 'huge'], expect.energy = 3"]).refuses(&["overflow"]);
}

#[test]
fn cards_of_other_games_do_what_their_comments_say() {
    let folder = repository("tests/fixtures/other-games");
    ashlab(&folder, &["test", "."]).exits(0).says(&["163 passed, 0 failed"]);
    let checked = ashlab(&folder, &["validate", "."]).exits(0);
    assert!(!checked.err.contains("warning"), "{}", checked.err);
}

#[test]
fn an_enemy_can_be_out_of_reach_hide_its_move_change_its_mind_and_call_others_to_the_front() {
    let more = "statuses = { burrowed.untargetable = true, blindfold.hides_moves = true, feeble.damage_dealt.times = 0 }
        enemies.mole = { hp = 9, statuses.burrowed = 1, moves.wait = {} }
        enemies.imp = { hp = 9, moves = { bite.damage = 2, call = { spawn.mole = 1, arrive.leftmost = true } }, next.usual.cycle = ['bite', 'call'] }
        cards = { sweep = { target = 'all', damage = 1 }, daze = { recipient = 'target', rethink = true }, poke.damage = 1 }";
    holds(
        "player = { hp = 20, deck.poke = 1 }\n",
        more,
        &[
            "enemies = ['mole', 'imp'], plays = ['poke', 'sweep'], expect = { dealt = 2, 'min(enemies.hp over enemies)' = 7 }",
            "enemies = ['imp'], from_start = true, player.statuses.blindfold = 1, expect = { incoming = 0, 'enemy.is_attacking' = false }",
            "enemies = ['imp'], from_start = true, player.statuses.blindfold = 1, plays = ['end_turn'], expect.player.hp = 18",
            "enemies = [{ id = 'imp', statuses.feeble = 1 }], expect = { incoming = 0, 'enemy.is_attacking' = true }",
            "enemies = ['imp'], plays = ['daze'], expect.enemy.move = 'call'",
            "enemies = [{ id = 'imp', move = 'call' }], plays = ['end_turn'], expect.'sum(if(enemies.id == \"imp\", enemies.slot, 0) over enemies)' = 1",
        ],
    );
}

#[test]
fn a_trigger_says_whether_it_is_heard_between_fights() {
    let more = "acts.a.floors = [{}]\nnumbers.gold.kept = true\ncards.jab.damage = 9\ncards.hoard.create.deck.jab = 1\nenemies.rat = { hp = 99, moves.wait = {} }
        statuses.purse.on.acquired.gain.gold = 100\nstatuses.usual.on.card_created.gain.gold = 1
        statuses.outside.on.card_created = { heard = 'between_fights', gain.gold = 10 }
        statuses.both.on.card_created = { heard = 'always', gain.gold = 20 }";
    let all = "player.statuses = { usual = 1, outside = 1, both = 1 }";
    holds(
        "player = { hp = 20, deck.hoard = 1 }\n",
        more,
        &[
            &format!("{all}, floor.create.deck.jab = 1, expect.gold = 30"),
            &format!("{all}, floor.fight = ['rat'], plays = ['hoard'], expect.gold = 21"),
            "floor.then = [{ gain.purse = 1 }, { gain.purse = 1 }], expect.gold = 100",
        ],
    );
}

#[test]
fn a_counter_that_nothing_in_this_fight_writes_reads_as_0() {
    let more = "statuses.bottle.on.turn_start.each = { from = 'hand', do.count.bottled = 1 }\ncards.swig.damage = '1 + card.count.bottled'";
    holds(OGRES, more, &["plays = ['swig'], expect.enemy.hp = 99"]);
}

#[test]
fn an_empty_pile_leaves_the_rest_of_a_formula_as_it_reads() {
    for (formula, dealt) in [
        ("6 + sum(hand.cost over hand)", 6),
        ("6 + 2 * max(hand.cost over hand)", 6),
        ("6 + floor(mean(hand.cost over hand))", 6),
        ("6 * product(hand.cost over hand)", 6),
        ("6 + sum(draw_pile.cost where draw_pile.cost > 1 over draw_pile)", 6),
        ("if(sum(hand.cost over hand) < 2, 6, 1)", 6),
        ("if(all(hand.cost > 1 over hand), 6, 1)", 6),
        ("default(sum(hand.cost over hand), 6)", 6),
        ("6 // sum(hand.cost over hand)", 0),
    ] {
        let test = format!("hand = ['it'], draw_pile = ['jab'], plays = ['it'], expect.dealt = {dealt}");
        holds(OGRES, &format!("cards.it.damage = '{formula}'"), &[&test]);
    }
    let test = "hand = ['it'], plays = ['it'], expect.dealt = 0";
    holds(OGRES, "cards.it = { if = 'min(hand.cost over hand) < 5', damage = 6 }", &[test]);
}
