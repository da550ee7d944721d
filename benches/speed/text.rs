//! How long rules in words take to read.

use super::{Bench, race, words};

impl Bench {
    pub fn text(&self) {
        let validate = |name: &str, rule: &dyn Fn(usize) -> String| {
            let cards = String::from_iter((1..=1000).map(|nth| format!("c{nth} = {{ cost = 1, {} }}\n", rule(nth))));
            let head = "format = 2\nkind = 'battle'\nplayer = { hp = 9, deck.c1 = 1 }\nstatuses.weak = {}\n[cards]\n";
            let path = self.scratch.path().join(format!("{name}.spec.toml"));
            std::fs::write(&path, format!("{head}{cards}")).unwrap();
            words(&[&self.program, &"validate", &path])
        };
        let worded = |nth| {
            format!("text = 'Deal {nth} damage to all enemies. Gain {nth} Block. If you have Weak, draw 2 cards.'")
        };
        let keyed = |nth| {
            format!("target = 'all', damage = {nth}, block = {nth}, then = {{ if = 'self.status.weak > 0', draw = 2 }}")
        };
        let strange = |nth| match nth {
            1 => keyed(nth),
            _ => format!("text = 'When the moon rises, deal {nth} damage. Gain {nth} Block for each gizmo. Scry 2.'"),
        };
        let [text, keys, unread] =
            race(3, [validate("text", &worded), validate("keys", &keyed), validate("unread", &strange)]);
        println!("1,000 cards that are not read: {unread:.2} s, {:.1}x as long as in keys", unread / keys);
        println!("1,000 cards of three sentences: {text:.2} s (under 1), {:.1}x as long as in keys", text / keys);
    }
}
