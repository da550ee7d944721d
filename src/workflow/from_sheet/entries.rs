//! A spec for a sheet of cards, creatures or enemies.

use indexmap::IndexMap;

use super::heads::{self, CARD_KEYS, POWERS, TARGETS, distinct, filled, find, has_amounts, is_numeric, meaning};
use super::{Reading, Subject, TableKind, key, listed, quoted};
use crate::game::battle::spec::{is_refused_column, sheet_keys};
use crate::sheet::{Column, Table, fold};
use crate::source::Result;

const CARDS: &str = include_str!("../../../templates/new/cards.spec.toml.in");
const CREATURES: &str = include_str!("../../../templates/new/creatures.spec.toml.in");
const ENEMIES: &str = include_str!("../../../templates/new/enemies.spec.toml.in");
const STARTING_CARDS: usize = 4;
const DUEL_CARDS: usize = 15;
/// A column with more distinct words than this is rules text, and no list of effects.
const MOST_EFFECTS: usize = 30;
const SHORTEST_PROSE: usize = 16;
const EFFECTS: [&str; 8] = ["damage", "plain_damage", "block", "heal", "draw", "energy", "lose_hp", "then"];
/// Numbers that are seldom what a card does.
const BOOKKEEPING: &str = "price gold rarity level tier weight set version dbfid order sort art image icon row index no number num collectornumber cardnumber 价格 稀有度 等级 权重";

pub(super) fn recognise(table: &Table) -> Option<(TableKind, String)> {
    let head = |words: &str| find(table, words, has_amounts).map(|index| &table.columns[index].head.text);
    let cost = head(heads::COSTS).or(head("energy 能量"));
    Some(match (cost, head(POWERS), head(heads::HEALTHS)) {
        (Some(cost), Some(power), Some(health)) => {
            (TableKind::Creatures, format!("it has the columns `{cost}`, `{power}` and `{health}`"))
        }
        (Some(cost), ..) => (TableKind::Cards, format!("it has the column of costs `{cost}`")),
        (None, _, Some(health)) => {
            (TableKind::Enemies, format!("it has `{health}` and `{}`, and no costs", head(heads::ATTACKS)?))
        }
        _ => return None,
    })
}

/// The keys of a `[sheets]` table, as they are worked out.
struct Mapping<'a> {
    subject: &'a Subject,
    table: &'a Table,
    reading: Reading,
    /// By column: the key that it fills, or another word for its use.
    uses: Vec<Option<String>>,
    lines: String,
    does_something: bool,
}

impl<'a> Mapping<'a> {
    fn assign(&mut self, index: usize, target: &str, fate: &str) {
        let column = &self.table.columns[index];
        if fold(&column.name) != target {
            self.lines += &format!("\ncolumns.{} = {}", key(target), quoted(&column.head.text));
        }
        self.reading.tell(column, fate);
        self.uses[index] = Some(target.into());
    }

    /// The likeliest free column for a key that is not filled yet.
    fn fill(&mut self, target: &str, words: &str, test: fn(&Column) -> bool) -> Option<&'a Column> {
        let is_free =
            |column: &Column| self.table.position(&column.name).is_some_and(|index| self.uses[index].is_none());
        let own = self
            .table
            .position(target)
            .filter(|index| self.uses[*index].is_none() && test(&self.table.columns[*index]));
        let index = own.or_else(|| find(self.table, words, |column| is_free(column) && test(column)))?;
        self.assign(index, target, &format!("`{target}`"));
        Some(&self.table.columns[index])
    }

    fn add_words(&mut self, column: &str, words: Vec<(&str, String)>) {
        if !words.is_empty() && !self.subject.source.words.contains_key(column) {
            let pairs = Vec::from_iter(words.iter().map(|(own, word)| format!("{} = {word}", key(own))));
            self.lines += &format!("\nwords.{} = {{ {} }}", key(column), pairs.join(", "));
        }
    }

    fn ids(&mut self) -> Result<&'a Column> {
        let (index, sheet) = (heads::ids(self.table).unwrap_or(0), &self.subject.sheet);
        sheet.distinct_labels(self.table.columns[index].cells.iter(), "no column tells the rows apart; rename one")?;
        if index == self.table.ids() && self.table.position("id").is_none() {
            self.reading.tell(&self.table.columns[index], "the ids");
            self.uses[index] = Some("id".into());
        } else {
            self.assign(index, "id", "the ids");
        }
        Ok(&self.table.columns[index])
    }

    fn targets(&mut self, column: &Column) {
        let mut words = Vec::new();
        for own in distinct(column) {
            match meaning(own, TARGETS) {
                Some(word) if word == fold(own) => {}
                Some(word) => words.push((own, quoted(word))),
                None => words.push((
                    own,
                    self.reading.choose(format!("which target `{own}` is"), "chosen, all, self, random or allies"),
                )),
            }
        }
        self.add_words("target", words);
    }

    /// Several games store a cost of X as -1.
    fn costs(&mut self, column: &Column) {
        let mut words = Vec::new();
        for own in distinct(column).into_iter().filter(|cost| cost.starts_with('-')) {
            let word = if own == "-1" {
                quoted("X")
            } else {
                self.reading.choose(format!("what a cost of {own} is"), "a cost, or an empty text for none")
            };
            self.reading.notes.extend(
                (own == "-1").then(|| "A cost of -1 was taken for X, all the energy. `words.cost` says so.".into()),
            );
            words.push((own, word));
        }
        self.add_words("cost", words);
    }

    /// An effect's name and its amount, under heads that may be numbered.
    fn effects(&mut self) {
        let (table, mut pairs) = (self.table, Vec::new());
        let split = |column: &Column| {
            let head = heads::squeezed(&column.name);
            (head.replace(char::is_numeric, ""), head.replace(|mark: char| !mark.is_numeric(), ""))
        };
        for (index, names) in table.columns.iter().enumerate() {
            let (stem, number) = split(names);
            let is_amounts = |column: &Column| matches!(split(column), (stem, own) if own == number && heads::is_among(&stem, heads::EFFECT_AMOUNTS));
            let amounts = table.columns.iter().position(|column| is_amounts(column) && has_amounts(column));
            let is_names = heads::is_among(&stem, heads::EFFECT_NAMES)
                && !is_numeric(names)
                && distinct(names).len() <= MOST_EFFECTS;
            let Some(other) = amounts.filter(|other| is_names && self.uses[*other].is_none()) else { continue };
            let mut words = Vec::new();
            for own in distinct(names) {
                match meaning(own, CARD_KEYS).filter(|word| EFFECTS.contains(word)) {
                    Some(word) if word == fold(own) => {}
                    Some(word) => words.push((own, quoted(word))),
                    None => {
                        let options = "a key such as damage, block or apply.poison, or an empty text to leave it out";
                        words.push((own, self.reading.choose(format!("what the effect `{own}` does"), options)));
                    }
                }
            }
            self.add_words(&names.name, words);
            self.reading.tell(names, "the name of an effect");
            self.reading.tell(&table.columns[other], "that effect's amount");
            (self.uses[index], self.uses[other], self.does_something) =
                (Some(String::new()), Some(String::new()), true);
            pairs.push(listed([&names.name, &table.columns[other].name]));
        }
        if !pairs.is_empty() {
            self.lines += &format!("\neffects = [{}]", pairs.join(", "));
        }
    }

    /// Keeps the columns that are keys as they stand, and skips the rest. Numbers that may be effects are left to the user.
    fn settle_the_rest(&mut self, section: &str, asks: bool) -> Result<()> {
        let (sheet, mut ignored) = (&self.subject.sheet, Vec::new());
        let known = sheet_keys(section, &sheet.place(&self.table.columns[0].head))?;
        for column in
            self.table.columns.iter().zip(&self.uses).filter(|(_, used)| used.is_none()).map(|(column, _)| column)
        {
            let (name, head) = (fold(&column.name), &column.head.text);
            let is_taken = self.uses.contains(&Some(name.clone())) || !asks && !column.is_renamed;
            let is_key = known.contains(&name.split('.').next().unwrap_or_default())
                && !is_taken
                && (column.is_renamed
                    || name == "tags"
                    || has_amounts(column)
                    || filled(column).all(|cell| cell.flag().is_some()));
            if is_key {
                self.does_something |= name.contains('.') || EFFECTS.contains(&&*name);
                self.reading.tell(column, format!("`{name}`"));
            } else if !is_numeric(column) && !is_refused_column(section, sheet, column)? {
                let why = if filled(column).next().is_some() { "only text" } else { "empty" };
                self.reading.tell(column, format!("left out: it is {why}"));
            } else if asks
                && 2 * filled(column).filter(|cell| cell.is_amount()).count() > filled(column).count()
                && !heads::is_among(head, BOOKKEEPING)
                && !heads::squeezed(head).ends_with("id")
            {
                let options = format!(
                    "'{head}' to leave it out; or delete it here, and add a line such as columns.draw = '{head}', or columns.'apply.poison' = '{head}' for a status of [statuses]"
                );
                ignored.push(self.reading.choose(format!("what the numbers under `{head}` do"), &options));
                self.reading.tell(column, "OPEN: numbers of no known meaning");
            } else {
                ignored.push(quoted(head));
                self.reading.tell(column, "left out");
            }
        }
        if !ignored.is_empty() {
            self.lines += &format!("\nignore = [\n  {},\n]", ignored.join(",\n  "));
        }
        Ok(())
    }

    fn numbers(&self, column: Option<&Column>) -> Vec<Option<f64>> {
        let number = |row: usize| Some(self.subject.sheet.number(&column?.cells[row]).ok()??.to_f64());
        (0..self.table.columns[0].cells.len()).map(number).collect()
    }
}

fn median(numbers: &[Option<f64>]) -> Option<f64> {
    let mut numbers = Vec::from_iter(numbers.iter().flatten().copied().filter(|number| *number > 0.0));
    numbers.sort_by(f64::total_cmp);
    numbers.get(numbers.len().saturating_sub(1) / 2).copied()
}

fn deck(ids: &Column, rows: impl Iterator<Item = usize>, copies: usize) -> String {
    Vec::from_iter(rows.map(|row| format!("{} = {copies}", key(&ids.cells[row].text)))).join(", ")
}

fn cards(mut map: Mapping, ids: &Column) -> Result<Reading> {
    map.effects();
    let mut columns = IndexMap::new();
    for (target, words) in CARD_KEYS {
        let (words, test): (String, fn(&Column) -> bool) = match *target {
            "name" | "type" | "target" | "exhaust" => ((*words).into(), |_| true),
            "cost" => (format!("{words} energy 能量"), has_amounts),
            _ => (heads::as_amounts(words), has_amounts),
        };
        columns.extend(map.fill(target, &words, test).map(|column| (*target, column)));
    }
    if let Some(column) = columns.get("target") {
        map.targets(column);
    }
    if let Some(column) = columns.get("cost") {
        map.costs(column);
    }
    let copies = find(map.table, heads::COPIES, is_numeric);
    if let Some(index) = copies {
        map.lines += &format!("\ncopies = {}", quoted(&map.table.columns[index].name));
        map.reading.tell(&map.table.columns[index], "how many copies the player starts with");
        map.uses[index] = Some(String::new());
    }
    map.does_something |= columns.keys().any(|target| EFFECTS.contains(target));
    map.settle_the_rest("cards", true)?;
    let is_prose = |column: &Column| filled(column).any(|cell| cell.text.chars().count() >= SHORTEST_PROSE);
    let prose = map.table.columns.iter().zip(&map.uses).find(|(column, used)| used.is_none() && is_prose(column));
    map.reading.notes.extend(prose.map(|(column, _)| {
        format!("`{}` is not read. A rule that only its words give has to be added under [cards].", column.head.text)
    }));
    if !map.does_something && map.reading.choices.is_empty() {
        let choice = map.reading.choose(
            "what the cards do, since no column says that in numbers".into(),
            "the head of a column; or delete this line, and write each card's effects under [cards]",
        );
        map.lines += &format!("\ncolumns.damage = {choice}");
    }

    // The stand-ins are scaled to the sheet, so that the first audit has fights to judge.
    let [costs, damages] = ["cost", "damage"].map(|target| map.numbers(columns.get(target).copied()));
    let (energy, damage) = ((2.0 * median(&costs).unwrap_or(1.0)).max(3.0).round(), median(&damages).unwrap_or(6.0));
    let is_plain = |row: &usize| {
        costs[*row].is_none_or(|cost| (0.0..=energy).contains(&cost))
            && damages[*row].is_none_or(|own| own <= 2.5 * damage)
    };
    let mut rows = Vec::from_iter((0..ids.cells.len()).filter(is_plain));
    let attacks = Vec::from_iter(rows.extract_if(.., |row| damages[*row] > Some(0.0)).take(STARTING_CARDS / 2));
    let deck = deck(ids, attacks.into_iter().chain(rows).take(STARTING_CARDS), 2);
    let deck = if copies.is_some() { String::new() } else { format!("deck = {{ {deck} }}\n") };
    let [hp, foe, low, high] = [14.0, 8.0, 1.5, 2.5].map(|times| (times * damage).ceil().to_string());
    let fills = [
        ("SOURCE", &*(map.subject.keys.clone() + &map.lines)),
        ("DECK", &deck),
        ("ENERGY", &energy.to_string()),
        ("HP", &hp),
        ("FOE", &foe),
        ("LOW", &low),
        ("HIGH", &high),
    ];
    Ok(map.reading.with_file("game.spec.toml", CARDS, &fills))
}

fn creatures(mut map: Mapping, ids: &Column) -> Result<Reading> {
    map.fill("name", heads::NAMES, |_| true);
    let [cost, _, health] = [
        ("cost", &*format!("{} energy 能量", heads::COSTS)),
        ("power", POWERS),
        ("health", &*format!("{} def defense defence 防御", heads::HEALTHS)),
    ]
    .map(|(target, words)| map.fill(target, words, has_amounts));
    if let Some(column) = cost {
        map.costs(column);
    }
    map.does_something = true;
    map.settle_the_rest("cards", false)?;
    map.reading.notes.push("Only cost, attack and health are read. Until the spec says what else a card does, it is judged by those alone.".into());
    let (costs, healths) = (map.numbers(cost), map.numbers(health));
    let mut rows = Vec::from_iter((0..ids.cells.len()).filter(|row| healths[*row] > Some(0.0)));
    let idle = ids.cells.len() - rows.len();
    map.reading.notes.extend((idle > 0).then(|| format!("{idle} cards have no health, and so do nothing yet.")));
    map.reading.notes.push("`--as costs` instead prices attack and health from your own costs, with no play.".into());
    rows.sort_by(|one, other| costs[*one].unwrap_or(0.0).total_cmp(&costs[*other].unwrap_or(0.0)));
    let size = rows.len().min(DUEL_CARDS);
    let deck = deck(ids, (0..size).map(|nth| rows[nth * rows.len() / size]), (2 * DUEL_CARDS).div_ceil(size.max(1)));
    Ok(map.reading.with_file(
        "game.spec.toml",
        CREATURES,
        &[("SOURCE", &(map.subject.keys.clone() + &map.lines)), ("DECK", &deck)],
    ))
}

fn enemies(mut map: Mapping) -> Result<Reading> {
    map.fill("name", heads::NAMES, |_| true);
    let hp = map.fill("hp", heads::HEALTHS, has_amounts);
    let attack = map.fill("moves.attack.damage", heads::ATTACKS, has_amounts);
    map.fill("moves.attack.block", CARD_KEYS[3].1, has_amounts);
    map.settle_the_rest("enemies", true)?;
    let [hp, attack] = [hp, attack].map(|column| median(&map.numbers(column)).unwrap_or(10.0));
    let [own, strike, smash, guard] =
        [10.0 * attack, hp / 8.0, hp / 3.5, attack / 2.0].map(|number| number.ceil().to_string());
    let fills = [
        ("SOURCE", &*(map.subject.keys.clone() + &map.lines)),
        ("HP", &own),
        ("STRIKE", &strike),
        ("SMASH", &smash),
        ("GUARD", &guard),
    ];
    Ok(map.reading.with_file("game.spec.toml", ENEMIES, &fills))
}

pub(super) fn spec(subject: &Subject, kind: TableKind) -> Result<Reading> {
    let table = &subject.table()?;
    let reading = Reading::new(match kind {
        TableKind::Cards => "a table of cards",
        TableKind::Creatures => "a table of creatures",
        _ => "a table of enemies",
    });
    let mut map = Mapping {
        subject,
        table,
        reading,
        uses: vec![None; table.columns.len()],
        lines: String::new(),
        does_something: false,
    };
    let ids = map.ids()?;
    let mut reading = match kind {
        TableKind::Cards => cards(map, ids),
        TableKind::Creatures => creatures(map, ids),
        _ => enemies(map),
    }?;
    reading.notes.push(
        "The rules, the player and the opponents are stand-ins. Make them your game's before you trust a verdict."
            .into(),
    );
    Ok(reading)
}
