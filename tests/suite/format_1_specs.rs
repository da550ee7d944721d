//! Random battles in the keys of format 1. Stored results depend on every roll here, so this never changes.

use crate::project::Dice;

pub struct Author(pub Dice);

impl Author {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.0.roll(0, options.len() as i64 - 1) as usize]
    }

    /// Each entry with a chance of one in `odds`. `#` is an amount, `?` a condition, and `%` one of four ids.
    fn table(&mut self, entries: &[&str], odds: i64, amounts: &[&str]) -> Vec<String> {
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
                '%' => author.0.roll(0, 3).to_string(),
                _ => String::from(mark),
            };
            if self.0.roll(1, odds) == 1 {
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
            "'(played + dealt + hp_lost + turns) % 4'",
            "'sum(enemies.slot over enemies) % 3 + count(discard_pile.cost > 0 over discard_pile) // 3'",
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
        if keys.iter().any(|key| key.starts_with("damage")) {
            keys.extend(self.table(&["hits = #"], 3, &amounts));
        }
        if depth < 2 && self.0.roll(0, 2) == 0 {
            keys.push(format!(
                "then = [{{ {} }}, {{ {} }}]",
                self.action(own, depth + 1).join(", "),
                self.action(own, 2).join(", ")
            ));
        }
        keys
    }

    pub fn spec(&mut self, duel: bool) -> String {
        let rules = self.table(
            &["hand_limit = 6", "unplayed = 'keep'", "reshuffle = false", "shuffle = 'minstd'", "draw = #"],
            3,
            &["2", "'3 + turn % 2'"],
        );
        let mut text = format!("format = 1\nkind = 'battle'\nrules = {{ turn_limit = 6, {} }}\n", rules.join(", "));
        let deck = "{ c0 = 3, c1 = 3, c2 = 2, c3 = 2 }";
        text += &format!("player = {{ hp = 30, deck = {deck}, statuses.s0 = 2 }}\n");
        if duel {
            text += &format!("decks = {{ a.cards = {deck}, b.cards = {{ c1 = 9, c2 = 9 }} }}\n");
        }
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

            let decay = format!("decay = '{}'", self.pick(&["round_end", "turn_start", "attacked", "card_played"]));
            let flags = [
                "debuff = true",
                "grace = true",
                "keep_block = true",
                &decay,
                "damage_dealt.add = #",
                "damage_taken.times = 1.5",
                "block_gained = { if = ?, add = #, times = 0.75 }",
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
