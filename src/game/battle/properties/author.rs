//! Random specs that use every part of the language.

use crate::game::Stream;

#[derive(Clone, Copy, PartialEq)]
pub enum Table {
    Enemies,
    Duel,
    ThreeSeats,
    Party,
}

pub struct Author(pub Stream);

/// `#` is an amount, `?` a condition, `%` one of four ids, `@` a selector of cards and `&` one of units.
const EFFECTS: [&str; 38] = [
    "if = ?",
    "chance = 0.5",
    "repeat = #",
    "target = &",
    "recipient = 'target'",
    "damage = #",
    "plain_damage = #",
    "lose_hp = #",
    "heal = #",
    "block = #",
    "apply.s% = #",
    "gain.s% = #",
    "gain.gold = #",
    "set.power = #",
    "remove = 's%'",
    "create.hand.c% = #",
    "create.draw.c% = 1",
    "create.board.c% = 1",
    "draw = #",
    "energy = #",
    "retrieve = { count = # }",
    "discard = { count = #, if = 'card.cost < 2' }",
    "move = { @, to = 'hand', to_side = 'own' }",
    "copy = { @, to = 'discard' }",
    "generate = { if = 'card.cost < 2 and not card.tag.minion', to = 'hand', do.reprice = { to = 0, this_turn = true } }",
    "upgrade = { @ }",
    "transform = { @, into = 'c%' }",
    "play = { from = 'draw', top = 1, to = 'exhaust' }",
    "each = { from = 'units', side = 'any', do.plain_damage = # }",
    "each_foe.discard = 1",
    "look = { from = 'hand', side = 'left', do.move = { from = 'it', to = 'discard', to_side = 'right' } }",
    "else.plain_damage = #",
    "choose = { count = 2, a.draw = 1, b = { if = ?, block = # } }",
    "use.smite = #",
    "emit = 'omen'",
    "later.damage = #",
    "let.roll = '2d4kh1'",
    "then = [{ if = 'result.hp_lost > 1', heal = 1, else.move = { @, to = 'draw', to_side = 'owner', at = 'top' } }]",
];

const AMOUNTS: &[&str] = &[
    "0",
    "1",
    "1",
    "2",
    "3",
    "7",
    "-1",
    "{ from = 0, to = 3 }",
    "'size(hand)'",
    "'min(3, target.block)'",
    "'d4 - 1'",
    "'min(gold, 3)'",
];
const CONDITIONS: &[&str] =
    &["'turn % 2 == 0'", "'target.hp > 9'", "'self.status.s1 > 0'", "'any(hand.cost > 1 over hand)'"];
const CARDS: &[&str] = &[
    "from = 'hand'",
    "from = 'discard', pick = 'any', count = 2",
    "from = 'draw', top = 2, pick = 'chosen'",
    "from = ['hand', 'exhaust'], pick = 'random'",
    "from = 'board', side = 'any'",
    "from = 'shop', highest = 'card.cost'",
    "from = 'hand', side = 'foes', pick = 'random'",
];
const UNITS: &[&str] = &[
    "'self'",
    "'all'",
    "'random'",
    "'allies'",
    "'random_ally'",
    "{ from = 'units', side = 'any' }",
    "{ from = 'board', side = 'foes', pick = 'all' }",
];

/// What every spec has, whether or not a card uses it.
const FURNITURE: &str = "events = ['omen']
cards.unused.tags = ['minion']
numbers = { gold = { start = 2, max = 9 }, power = { start = 1 } }
zones.board = { takes = 'card.tag.minion', hp = 3, limit = 3, listens = true }
zones.shop = { shared = true, stacked = true, cards = { c0 = 2, c1 = 3 } }
keywords.smite = { takes = 'might', target = 'random', damage = 'might' }
abilities.buy = { from = 'shop', per_turn = 1, pay.gold = 1, do.move = { from = 'this', to = 'discard' } }
abilities.charge = { from = 'units', per_turn = 1, target = { from = 'units' }, do.damage = 'self.power' }
";

impl Author {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.0.below(options.len() as u64) as usize]
    }

    /// Each entry with a chance of one in `odds`.
    fn some_of(&mut self, entries: &[&str], odds: u64) -> Vec<String> {
        let fill = |author: &mut Author, mark| match mark {
            '#' => author.pick(AMOUNTS).into(),
            '?' => author.pick(CONDITIONS).into(),
            '@' => author.pick(CARDS).into(),
            '&' => author.pick(UNITS).into(),
            '%' => author.0.below(4).to_string(),
            _ => String::from(mark),
        };
        let chosen: Vec<_> = entries.iter().filter(|_| self.0.below(odds) == 0).collect();
        chosen.into_iter().map(|entry| entry.chars().map(|mark| fill(self, mark)).collect()).collect()
    }

    /// One in four is simple enough to be plain.
    fn action(&mut self, own: &[&str]) -> String {
        match self.0.below(4) {
            0 => self.pick(&["damage = 4", "block = 3", "damage = 2, block = 1, apply.s1 = 1"]).into(),
            _ => [self.some_of(&[&EFFECTS, own].concat(), 14), vec!["let.one = 1".into()]].concat().join(", "),
        }
    }

    fn trigger(&mut self) -> String {
        let hook = self.pick(&[
            "on.fight_start",
            "on.round_end",
            "on.turn_start",
            "on.turn_end",
            "on.card_played",
            "on.card_resolved",
            "on.card_exhausted",
            "on.card_drawn",
            "on.card_moved",
            "on.shuffled",
            "on.attacked",
            "on.hp_lost",
            "on.healed",
            "on.gained",
            "on.death",
            "on.appeared",
            "on.omen",
            "before.damaged",
            "before.card_drawn",
            "before.death",
            "before.card_played",
            "before.omen",
        ]);
        let own: &[&str] = match hook {
            "on.card_resolved" => &["replay = 1"; 1],
            "before.damaged" => &["amount = #"],
            _ if hook.starts_with("before") => &["cancel = true"],
            _ => &["whose = 'anyone'"],
        };
        let own = self.some_of(own, 2).into_iter().map(|key| format!(", {key}")).collect::<String>();
        format!("{hook} = {{ {}{own} }}", self.action(&[]))
    }

    fn card(&mut self, spawn: &[&str]) -> String {
        let cost = self.pick(&["0", "1", "1", "1", "2", "'X'", "'size(hand) // 2'"]);
        let exhaust = self.pick(&["exhaust = true", "exhaust = 1", "exhaust.pick = 'all'"]);
        let mut keys = vec![format!("cost = {cost}"), self.action(&[&[exhaust, "count.n = #"], spawn].concat())];
        let flags = [
            "ethereal = true",
            "retain = true",
            "innate = true",
            "vanish = true",
            "playable_if = ?",
            "tags = ['minion']",
            "upgrades_to = 'c%'",
            "modify = { of = 'allies', add.power = 1 }",
        ];
        keys.extend(self.some_of(&flags, 6));
        keys.extend((self.0.below(5) == 0).then(|| self.trigger()));
        keys.join(", ").replace("playable_if = 'target.hp > 9'", "playable_if = 'turn > 1'")
    }

    fn status(&mut self) -> String {
        let flags = [
            "debuff = true",
            "keep_block = true",
            "decay = 'round_end'",
            "ends = 'card_resolved'",
            "damage_dealt.add = 'min(stacks, 9)'",
            "damage_taken.times = 1.5",
        ];
        let mut keys = self.some_of(&flags, 3);
        keys.extend(self.some_of(&["modify = { if = 'card.cost > 1', add.cost = -1, exhaust = true }"], 8));
        keys.extend((self.0.below(2) == 0).then(|| self.trigger()));
        keys.join(", ")
    }

    pub fn spec(&mut self, table: Table) -> String {
        let rules =
            ["hand_limit = 6", "unplayed = 'keep'", "reshuffle = false", "deaths = 'after_action'", "both_die = 'tie'"];
        let mut rules = self.some_of(&rules, 3);
        rules.extend((table == Table::ThreeSeats).then(|| "seats = 3".into()));
        rules.extend((table == Table::Party).then(|| "initiative = 'd20'".into()));
        let (deck, party) =
            ("{ c0 = 3, c1 = 3, c2 = 2, c3 = 2 }", if table == Table::Party { ", party = ['a', 'b']" } else { "" });
        // Format 1 is played by the keys that its migration adds.
        let format = self.pick(&["1", "2", "2"]);
        let mut text = format!(
            "format = {format}\nkind = 'battle'\n{FURNITURE}rules = {{ turn_limit = 5, {} }}\n",
            rules.join(", ")
        );
        text += &format!(
            "player = {{ hp = 30, deck = {deck}, statuses.s0 = 2{party} }}\ndecks = {{ a.cards = {deck}, b.cards = {{ c1 = 9, c2 = 9 }} }}\n"
        );
        let has_enemies = matches!(table, Table::Enemies | Table::Party);
        let spawn: &[&str] = if has_enemies { &["spawn.e% = 1"] } else { &[] };
        for id in 0..4 {
            text += &format!("cards.c{id} = {{ {} }}\nstatuses.s{id} = {{ {} }}\n", self.card(spawn), self.status());
            let moves = [0, 1].map(|_| self.action(&[spawn, &["flee = true", "intent = 'a'"]].concat()));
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
