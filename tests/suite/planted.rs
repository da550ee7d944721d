//! Seeded games whose cards are equal by construction, and the same games with one fault planted.

use serde_json::Value as Json;

pub const GENRES: [&str; 4] = ["battle", "run", "duel", "market"];
/// A toss decides who really moves first, so that neither seat is better.
const TOSS: &str = "rules.on.fight_start.then = { if = 'goes_first', chance = 0.5, gain.late = 1 }
    statuses.late = { ends = 'round_end', before.turn_start.cancel = true }";

/// The faults that a genre can have, by the id of the finding that each should raise.
pub fn faults(genre: &str) -> Vec<&'static str> {
    let own = if matches!(genre, "battle" | "run") { "SPIKE" } else { "SEAT_EDGE" };
    vec!["TOO_STRONG", "TOO_WEAK", "BROKEN_PAIR", "INFINITE", own, "ONE_WAY_TO_PLAY"]
}

pub struct Planted {
    pub spec: String,
    fault: &'static str,
    /// The label that the finding has to be about.
    culprit: String,
}

impl Planted {
    pub fn finding<'a>(&self, results: &'a Json) -> Option<&'a Json> {
        let is_about = |finding: &Json| finding["at"].as_object().unwrap().values().any(|at| *at == *self.culprit);
        results["findings"].as_array().unwrap().iter().find(|finding| finding["id"] == self.fault && is_about(finding))
    }
}

struct Draws(blake3::OutputReader);

impl Draws {
    fn roll(&mut self, low: i64, high: i64) -> i64 {
        let mut bytes = [0; 4];
        self.0.fill(&mut bytes);
        low + i64::from(u32::from_le_bytes(bytes)) % (high - low + 1)
    }
}

/// With the fault "", nothing is planted.
pub fn game(genre: &str, fault: &'static str, seed: u64) -> Planted {
    let dice = &mut Draws(blake3::Hasher::new().update(format!("{genre} {fault} {seed}").as_bytes()).finalize_xof());
    let is_market = genre == "market";
    let (count, power) = (dice.roll(6, 9) as usize, if is_market { 2 } else { 2 * dice.roll(3, 5) });
    let (price, effect) = if is_market { ("price = 4", "gain.coins") } else { ("cost = 1", "damage") };
    let card = |power: i64| format!("{price}, {effect} = {power}");
    // The same card, written in two ways.
    let in_halves = format!("{}, then.{effect} = {}", card(power / 2), power / 2);
    let mut cards = Vec::from_iter((0..count).map(|nth| if nth % 3 == 2 { in_halves.clone() } else { card(power) }));
    let at = dice.roll(0, count as i64 - 2) as usize;
    let mut culprit = format!("c{at}");
    match fault {
        "TOO_STRONG" => cards[at] = card(power * dice.roll(5, 8) / 2),
        "TOO_WEAK" if is_market => cards[at] = card(0),
        "TOO_WEAK" if seed.is_multiple_of(2) => cards[at] = card(dice.roll(1, power / 2)),
        // A duel's players have energy to spare, so a high cost is no fault there.
        "TOO_WEAK" if genre == "duel" => cards[at] = format!("cost = 3, damage = {}, block = 1", power / 2 - 1),
        "TOO_WEAK" => cards[at] = format!("cost = 3, damage = {}, block = 1", power - 1),
        "BROKEN_PAIR" => {
            cards[at] = format!("gain.spark = 1, {}", cards[at]);
            cards[at + 1] =
                format!("{}, then = {{ if = 'self.spark > 0', {effect} = {} }}", card(power), power * dice.roll(3, 5));
            culprit = format!("c{at} & c{}", at + 1);
        }
        "INFINITE" if is_market => cards[at] = format!("{}, draw = 1", card(1)),
        "INFINITE" => cards[at] = format!("cost = 0, damage = {}, draw = 1", dice.roll(1, 2)),
        "ONE_WAY_TO_PLAY" => {
            let feeble = if is_market { "price = 4, draw = 1" } else { "cost = 1, block = 1" };
            cards[count / 2..].fill(feeble.into());
            culprit = if is_market { "coins" } else { "damage" }.into();
        }
        _ => {}
    }
    let rest = match genre {
        "duel" => duel(count, 3, fault, dice),
        "market" => market(count, fault, dice),
        _ => dungeon(genre == "run", 1, power, fault, dice),
    };
    let culprit = match fault {
        "SPIKE" => "e2".into(),
        "SEAT_EDGE" => "first".into(),
        "ONE_WAY_TO_PLAY" if genre == "duel" => "d0".into(),
        _ => culprit,
    };
    // Cards that differ only in their names would be played once for all.
    let cards = cards.iter().enumerate().map(|(nth, card)| format!("cards.c{nth} = {{ {card}, tags = ['t{nth}'] }}\n"));
    let head = "format = 2\nkind = 'battle'\nnumbers.spark = {}\n";
    Planted { spec: format!("{head}{}{rest}\n", String::from_iter(cards)), fault, culprit }
}

/// Cards on one curve of costs, and the same with some numbers spoilt.
pub struct Pool {
    pub sound: String,
    pub spoilt: String,
    /// Each path, with its sound value and its spoilt one.
    pub spoilings: Vec<(String, i64, i64)>,
}

impl Pool {
    /// How many of a patch's changes take a spoilt number at least half of the way back.
    pub fn undone(&self, results: &Json) -> usize {
        let is_undone = |(path, sound, spoilt): &&(String, i64, i64)| {
            let to = fixes(results).find(|fix| fix["path"] == **path).and_then(|fix| fix["to"].as_i64());
            to.is_some_and(|to| 2 * (to - sound).abs() <= (spoilt - sound).abs())
        };
        self.spoilings.iter().filter(is_undone).count()
    }
}

pub fn fixes(results: &Json) -> impl Iterator<Item = &Json> {
    results["findings"].as_array().unwrap().iter().filter_map(|finding| finding.get("fix"))
}

pub fn pool(genre: &str, count: usize, spoilt: usize, seed: u64) -> Pool {
    let dice = &mut Draws(blake3::Hasher::new().update(format!("pool {genre} {seed}").as_bytes()).finalize_xof());
    // Against a dungeon's foes, a point of block saves about as much HP as one and a half of damage.
    // That varies from game to game, so a card there trades at most a quarter of its damage for it.
    let (grain, halves_in_a_block) = if matches!(genre, "battle" | "run") { (3, 3) } else { (1, 2) };
    let (is_market, power) = (genre == "market", dice.roll(8, 10));
    let keys = if is_market { ["price", "gain.coins", "gain.spark"] } else { ["cost", "damage", "block"] };
    let mut card = |_| match dice.roll(1, 2) {
        _ if is_market => [4, 2, dice.roll(1, 40)],
        cost => {
            let block = dice.roll(0, power * cost / 2);
            [cost, grain * power * cost - block * halves_in_a_block / 2, block]
        }
    };
    let mut cards = Vec::from_iter((0..count).map(&mut card));
    let rest = match genre {
        "duel" => duel(count, 1, "", dice),
        "market" => market(count, "", dice),
        _ => dungeon(genre == "run", grain, power, "", dice),
    };
    let written = |cards: &[[i64; 3]]| {
        let keys = |card: &[i64; 3]| Vec::from_iter(keys.iter().zip(card).map(|(key, it)| format!("{key} = {it}")));
        let cards =
            cards.iter().enumerate().map(|(nth, card)| format!("cards.c{nth} = {{ {} }}\n", keys(card).join(", ")));
        format!("format = 2\nkind = 'battle'\nnumbers.spark = {{}}\n{}{rest}\n", String::from_iter(cards))
    };
    let (sound, first, mut spoilings) = (written(&cards), dice.roll(0, count as i64) as usize, Vec::new());
    for nth in 0..spoilt {
        let at = (first + nth * count / spoilt) % count;
        let (key, to) = match nth % 5 {
            2 => (1, i64::from(!is_market)),
            4 if !is_market => (0, cards[at][0] + 2),
            _ => (1, cards[at][1] * dice.roll(3, 4)),
        };
        spoilings.push((format!("cards.c{at}.{}", keys[key]), cards[at][key], to));
        cards[at][key] = to;
    }
    Pool { sound, spoilt: written(&cards), spoilings }
}

/// All its amounts are `grain` times as large, so that they can differ by less.
fn dungeon(is_run: bool, grain: i64, power: i64, fault: &str, dice: &mut Draws) -> String {
    let mut text = format!(
        "player = {{ hp = {}, deck = {{ jab = 5, duck = 4 }} }}\ncard_fields.basic = false
        cards.jab = {{ cost = 1, damage = {}, basic = true }}\ncards.duck = {{ cost = 1, block = {}, basic = true }}\n",
        grain * if is_run { 150 } else { 70 },
        grain * power / 2,
        grain * 3,
    );
    for nth in 0..4 {
        let bite = grain * dice.roll(7, 9) * if fault == "SPIKE" && nth == 2 { dice.roll(3, 4) } else { 1 };
        text +=
            &format!("enemies.e{nth} = {{ hp = {}, moves.bite.damage = {bite} }}\n", grain * power * dice.roll(6, 8));
    }
    let floors = "acts.cave.floors = [{ times = 5, roll = 'rooms', then.offer = { from.rewards = 2, skip = true } }]
        pools.rewards.any.cards = 'not card.basic'
        pools.rooms = { e0.fight = ['e0'], e1.fight = ['e1'], e2.fight = ['e2'], e3.fight = ['e3'] }";
    text + if is_run { floors } else { "" }
}

fn duel(count: usize, copies: usize, fault: &str, dice: &mut Draws) -> String {
    let deck = |cards: std::ops::Range<usize>| Vec::from_iter(cards.map(|nth| format!("c{nth} = {copies}"))).join(", ");
    let [first, second] = if fault == "ONE_WAY_TO_PLAY" { [0..count / 2 + 1, 1..count] } else { [0..count, 0..count] };
    let (opening, toss) = if fault == "SEAT_EDGE" { ("if(goes_first, 2, 0)", "") } else { ("1", TOSS) };
    // With equal cards and no luck in the draw, the first to move would always win.
    format!(
        "rules.energy = 3\nrules.draw = 'd3 - 1'\nrules.unplayed = 'keep'\nrules.turn_limit = 80
        rules.on.fight_start.draw = '{opening}'\n{toss}
        player.hp = {}\ndecks.d0.cards = {{ {} }}\ndecks.d1.cards = {{ {} }}",
        dice.roll(55, 75),
        deck(first),
        deck(second),
    )
}

fn market(count: usize, fault: &str, dice: &mut Draws) -> String {
    let piles = Vec::from_iter((0..count).map(|nth| format!("c{nth} = 8"))).join(", ");
    let (draw, toss) = if fault == "SEAT_EDGE" { ("if(goes_first, 5, 4)", "") } else { ("4", TOSS) };
    // With nowhere for played cards to wait, one that draws can find its twin again.
    let waits = if fault == "INFINITE" { "discard" } else { "stall" };
    format!(
        "rules.seats = 2\nrules.energy = 0\nrules.draw = '{draw}'\nrules.turn_limit = 60\nrules.score = 'copies.orchard'\n{toss}
        player.deck = {{ penny = 7, weed = 2 }}\ncard_fields.price = 0\nnumbers.coins.each_turn = 0\nzones.stall = {{}}
        zones.market = {{ shared = true, stacked = true, cards = {{ {piles}, orchard = {} }} }}\nabilities.play.to = '{waits}'
        abilities.buy = {{ from = 'market', per_turn = 1, pay.coins = 'card.price', do.move = {{ from = 'this', to = 'discard' }} }}
        phases.turn = ['refill', 'draw', {{ decide = 'play' }}, {{ decide = 'buy' }}, 'discard', {{ move = {{ from = 'stall', pick = 'all', to = 'discard' }} }}, {{ if = 'copies.orchard.market == 0', end = 'score' }}]
        cards.penny.gain.coins = 1\ncards.weed.unplayable = true\ncards.orchard = {{ price = {}, unplayable = true }}",
        2 * dice.roll(2, 3) + 1,
        dice.roll(6, 7),
    )
}
