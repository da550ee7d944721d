//! Which key of a spec each column of a sheet fills.

use super::heads::{self, CARD_KEYS, TARGETS, distinct, filled, find, has_amounts, is_numeric, meaning};
use super::{Reading, Subject, key, listed, prose, quoted};
use crate::game::battle::Battle;
use crate::game::battle::spec::{FLAGS, UNPLAYABLE, WORDED, is_refused_column, sheet_keys, with_sheets, with_upgrades};
use crate::game::battle::text::{Unread, with_text, with_upgrade};
use crate::sheet::{Cell, Column, Table, fold};
use crate::source::{File, Node, Result, parse_toml};
use crate::workflow::scaffold::fill;

/// A column with more distinct words than this is rules text, and no list of effects.
const MOST_EFFECTS: usize = 30;
pub const EFFECTS: [&str; 8] = ["damage", "plain_damage", "block", "heal", "draw", "energy", "lose_hp", "then"];
/// Numbers that are seldom what a card does.
const BOOKKEEPING: &str = "price gold rarity level tier weight set version dbfid order sort art image icon row index no number num collectornumber cardnumber 价格 稀有度 等级 权重";

const TYPES: &str = "attack skill power spell 攻击 技能 能力 法术";

pub fn is_bookkeeping(head: &str) -> bool {
    heads::is_among(head, BOOKKEEPING) || heads::squeezed(head).ends_with("id")
}

/// Any number of columns may hold keywords.
fn keywords_at(column: usize) -> String {
    format!("keywords.{}", column + 1)
}

/// The keys of a `[sheets]` table, as they are worked out.
pub struct Mapping<'a> {
    pub subject: &'a Subject,
    pub table: &'a Table,
    pub reading: Reading,
    /// By column: the key that it fills, or another word for its use.
    pub uses: Vec<Option<String>>,
    pub lines: String,
    /// The names of the cards' own fields.
    pub fields: Vec<String>,
    pub does_something: bool,
    /// The column whose words are the cards' rules.
    pub text: Option<&'a Column>,
    /// Whether the user has yet to name a column of numbers.
    pub awaits_a_column: bool,
    /// Each open choice in `lines`, with an answer by which the rest of the spec can be tried.
    stand_ins: Vec<(String, String)>,
}

/// The word or sign that follows every number in a column, as in `2 mana`.
pub fn unit_of(column: &Column) -> Option<&str> {
    let numbers = column.cells.iter().filter(|cell| cell.text.starts_with(|first: char| first.is_ascii_digit()));
    let mut units = numbers.map(|cell| cell.text.trim_start_matches(|mark: char| mark.is_ascii_digit()).trim_start());
    let is_a_word =
        |unit: &&str| !unit.is_empty() && !unit.contains(|mark: char| mark.is_numeric() || mark.is_ascii_punctuation());
    units.next().filter(is_a_word).filter(|first| fold(first) != "x" && units.all(|unit| unit == *first))
}

impl<'a> Mapping<'a> {
    pub fn new(subject: &'a Subject, table: &'a Table, reading: Reading) -> Mapping<'a> {
        let (uses, (lines, fields)) = (vec![None; table.columns.len()], Default::default());
        Mapping {
            subject,
            table,
            reading,
            uses,
            lines,
            fields,
            does_something: false,
            text: None,
            awaits_a_column: false,
            stand_ins: Vec::new(),
        }
    }

    fn choose(&mut self, question: String, options: &str, stand_in: &str) -> String {
        let choice = self.reading.choose(question, options);
        self.stand_ins.push((choice.clone(), quoted(stand_in)));
        choice
    }

    /// The rest of the spec is tried with the likeliest one, or with none.
    fn ask_for_a_column(&mut self, target: &str, question: &str, options: &str, likeliest: Option<&Column>) {
        let line = |head: String| format!("\ncolumns.{target} = {head}");
        let open = line(self.reading.choose(question.into(), options));
        self.lines += &open;
        self.awaits_a_column = true;
        self.stand_ins.push((open, likeliest.map(|column| line(quoted(&column.head.text))).unwrap_or_default()));
    }

    pub fn ask_what_cards_do(&mut self) {
        let options = "the head of a column; or delete this line, and write each card's effects under [cards]";
        self.ask_for_a_column("damage", "what the cards do, since no column says that", options, None);
    }

    /// A game's own word for its energy may head the costs.
    pub fn ask_what_cards_cost(&mut self) {
        if !self.ask_for_numbers("cost", "which column has the costs", "delete this line, if every card is free") {
            self.reading.notes.push("No column has costs, so every card is free.".into());
        }
    }

    /// Says whether there is any column to choose from.
    pub fn ask_for_numbers(&mut self, target: &str, question: &str, otherwise: &str) -> bool {
        let free = self.free_columns().into_iter().map(|(_, column)| column);
        let numbers = Vec::from_iter(free.filter(|it| is_numeric(it) && !is_bookkeeping(&it.head.text)));
        let heads = Vec::from_iter(numbers.iter().map(|column| &*column.head.text)).join(" or ");
        let is_small = |cell: &Cell| match target {
            "cost" => cell.text.parse::<u8>().is_ok() || fold(&cell.text) == "x",
            _ => cell.text.parse::<i16>().is_ok(),
        };
        let is_tried = |column: &Column| self.stand_ins.iter().any(|(_, it)| it.ends_with(&quoted(&column.head.text)));
        let likeliest = numbers.iter().find(|column| filled(column).all(is_small) && !is_tried(column));
        if !numbers.is_empty() {
            self.ask_for_a_column(target, question, &format!("{heads}; or {otherwise}"), likeliest.copied());
        }
        !numbers.is_empty()
    }

    pub fn column_for(&self, target: &str) -> Option<&'a Column> {
        self.uses.iter().position(|it| it.as_deref() == Some(target)).map(|at| &self.table.columns[at])
    }

    /// By its head or, where a text may speak of them, by the usual types in it.
    pub fn types(&mut self) {
        let has_types = |column: &Column| distinct(column).iter().filter(|it| heads::is_among(it, TYPES)).count() > 1;
        if self.fill("type", heads::TYPE_HEADS, |_| true).is_none() && self.text.is_some() {
            let found = self.free_columns().into_iter().find(|(_, column)| has_types(column));
            found.into_iter().for_each(|(index, _)| self.assign(index, "type", "`type`"));
        }
    }

    fn spec_text(&self, template: &str, fills: &[(&str, &str)], source: &str) -> String {
        let fields = String::from_iter(self.fields.iter().map(|name| format!("\ncard_fields.{} = \"\"", key(name))));
        fill(template, &[fills, &[("SOURCE", source), ("FIELDS", &fields)]].concat())
    }

    /// The spec as it would be read, with its open choices answered.
    pub fn tried(&self, template: &str, fills: &[(&str, &str)]) -> Result<(Node, Unread)> {
        let lines =
            self.stand_ins.iter().fold(self.lines.clone(), |lines, (choice, answer)| lines.replace(choice, answer));
        let source = self.subject.address.keys(&quoted(&self.subject.address.path.to_string_lossy())) + &lines;
        let text = self.spec_text(template, fills, &source);
        with_text(with_sheets(parse_toml(&File::new("game.spec.toml", text))?)?.0)
    }

    /// With the spec, which has a line to fill in for each thing that keeps a card from being read.
    pub fn finish(mut self, template: &str, fills: &[(&str, &str)]) -> Result<Reading> {
        let (spec, unread) = self.tried(template, fills)?;
        Battle::compile_whole(&with_upgrades(spec)?)?;
        let source = self.subject.keys.clone() + &self.lines;
        let text = self.spec_text(template, fills, &source) + &unread.stubs();
        self.reading.files.push(("game.spec.toml".into(), text));
        self.reading.unread = unread;
        Ok(self.reading)
    }

    pub fn free_columns(&self) -> Vec<(usize, &'a Column)> {
        self.table.columns.iter().enumerate().filter(|(index, _)| self.uses[*index].is_none()).collect()
    }

    /// Takes a column of rules for the cards' text. Numbers then only fill its gaps, and check it.
    pub fn rules_text(&mut self) {
        let Some(index) = prose::rules(self.table).filter(|index| self.uses[*index].is_none()) else { return };
        self.assign(index, "text", "`text`, each card's rule");
        (self.text, self.does_something) = (Some(&self.table.columns[index]), true);
    }

    /// Gives each card the numbers that its text may need, as its `n`.
    pub fn own_numbers(&mut self) {
        let Some(text) = self.text else { return };
        let is_numbers = |column: &Column| {
            filled(column).next().is_some() && filled(column).all(|cell| cell.is_number() || cell.numbers().is_some())
        };
        let columns = Vec::from_iter(self.free_columns().into_iter().filter(|(_, column)| is_numbers(column)));
        for (index, name) in prose::numbers(text, &columns) {
            self.assign(index, &format!("n.{name}"), &format!("`n.{name}`, a number for the text"));
        }
    }

    /// A list that a card's rule may hang on is read as its keywords, so that a card with one that is unknown is left out.
    pub fn keywords(&mut self) {
        let is_listed = |(_, column): &(usize, &Column)| {
            prose::is_list_of_rules(column, self.text.is_some())
                || self.text.is_some_and(|text| prose::continues(column, text))
        };
        for (index, _) in Vec::from_iter(self.free_columns().into_iter().filter(is_listed)) {
            self.assign(index, &keywords_at(index), "`keywords`, each a sentence of the card's rule");
        }
    }

    pub fn assign(&mut self, index: usize, target: &str, fate: &str) {
        let column = &self.table.columns[index];
        if fold(&column.name) != target {
            self.lines += &format!("\ncolumns.{} = {}", key(target), quoted(&column.head.text));
        }
        self.reading.tell(column, fate);
        self.uses[index] = Some(target.into());
    }

    /// The likeliest free column for a key that is not filled yet.
    pub fn fill(&mut self, target: &str, words: &str, test: fn(&Column) -> bool) -> Option<&'a Column> {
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

    pub fn add_words(&mut self, column: &str, words: Vec<(&str, String)>) {
        if !words.is_empty() && !self.subject.source.words.contains_key(column) {
            let pairs = Vec::from_iter(words.iter().map(|(own, word)| format!("{} = {word}", key(own))));
            self.lines += &format!("\nwords.{} = {{ {} }}", key(column), pairs.join(", "));
        }
    }

    pub fn ids(&mut self) -> Result<&'a Column> {
        let (names, sheet) = (find(self.table, heads::NAMES, |_| true), &self.subject.sheet);
        let index =
            heads::ids(self.table).filter(|index| Some(*index) != prose::rules(self.table)).or(names).unwrap_or(0);
        let (unnamed, named): (Vec<_>, Vec<_>) =
            self.table.columns[index].cells.iter().partition(|cell| cell.is_blank());
        sheet.distinct_labels(named.into_iter(), "no column tells the rows apart; rename one")?;
        if let Some(first) = unnamed.first() {
            let question =
                format!("what becomes of the rows with no name: {} from {} on", unnamed.len(), first.address());
            let choice = self.choose(question, "number, to call each by its row; or skip", "number");
            self.lines += &format!("\nunnamed = {choice}");
        }
        if index == self.table.ids() && self.table.position("id").is_none() {
            self.reading.tell(&self.table.columns[index], "the ids");
            self.uses[index] = Some("id".into());
        } else {
            self.assign(index, "id", "the ids");
        }
        Ok(&self.table.columns[index])
    }

    /// `harmful` names the rows that deal damage.
    pub fn targets(&mut self, column: &Column, harmful: &[(usize, &str)]) {
        let mut words = Vec::new();
        for own in distinct(column) {
            let cards = harmful.iter().filter(|(row, _)| fold(&column.cells[*row].text) == fold(own));
            let cards = Vec::from_iter(cards.map(|(_, id)| *id).take(3)).join(", ");
            match meaning(own, TARGETS) {
                // Many games write `self` for a card that is not aimed.
                Some("self") if !cards.is_empty() => {
                    let question = format!("whom the damage of a card whose target is `{own}` goes to ({cards})");
                    words.push((own, self.choose(question, "all, for every enemy; or self, for the player", "all")));
                }
                Some(word) if word == fold(own) => {}
                Some(word) => words.push((own, quoted(word))),
                None if self.text.is_some() => {}
                None => words.push((
                    own,
                    self.choose(format!("which target `{own}` is"), "chosen, all, self, random or allies", "all"),
                )),
            }
        }
        self.add_words("target", words);
    }

    /// Several games store a cost of X as -1.
    pub fn costs(&mut self, column: &Column) {
        let mut words = Vec::new();
        let is_known = |cost: &str| {
            ["x", UNPLAYABLE].contains(&&*fold(cost)) || self.text.is_some() && with_upgrade(cost).is_some()
        };
        let unit = unit_of(column);
        let amount =
            |cost: &str| cost.strip_prefix('$').or_else(|| cost.strip_suffix(unit?))?.trim().parse::<u32>().ok();
        let is_odd = |cost: &&str| {
            cost.starts_with('-')
                || amount(cost).is_some()
                || !is_known(cost)
                    && (self.text.is_some() && fold(cost).parse::<f64>().is_err() || !cost.contains(char::is_numeric))
        };
        for own in Vec::from_iter(distinct(column).into_iter().filter(is_odd)) {
            let word = match own {
                "-1" => quoted("X"),
                _ if let Some(amount) = amount(own) => quoted(&amount.to_string()),
                _ if heads::is_among(own, "no false 不可打出 无法打出") => quoted(UNPLAYABLE),
                _ => self.choose(
                    format!("what a cost of {own} is"),
                    "a cost, unplayable, or an empty text for none",
                    UNPLAYABLE,
                ),
            };
            self.reading.notes.extend(
                (own == "-1").then(|| "A cost of -1 was taken for X, all the energy. `words.cost` says so.".into()),
            );
            words.push((own, word));
        }
        self.add_words("cost", words);
    }

    /// A creature's stat may be printed as a sign, such as `*`, for one that its text works out.
    pub fn stats(&mut self, stat: &str, column: Option<&Column>) {
        let signs = column.into_iter().flat_map(distinct).filter(|own| !own.contains(char::is_numeric));
        let words =
            signs.map(|own| (own, self.choose(format!("what a {stat} of {own} is"), "a number", "1"))).collect();
        self.add_words(stat, words);
    }

    /// An effect's name and its amount, under heads that may be numbered.
    pub fn effects(&mut self) {
        let (table, mut pairs) = (self.table, Vec::new());
        for (index, names) in table.columns.iter().enumerate() {
            let (stem, number) = heads::stem_and_number(names);
            let is_amounts = |column: &Column| matches!(heads::stem_and_number(column), (stem, own) if own == number && heads::is_among(&stem, heads::EFFECT_AMOUNTS));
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
                        words.push((own, self.choose(format!("what the effect `{own}` does"), options, "")));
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
    pub fn settle_the_rest(&mut self, section: &str, asks: bool) -> Result<()> {
        if section == "cards" {
            self.keep_as_fields(asks)?;
        }
        let (sheet, mut ignored) = (&self.subject.sheet, Vec::new());
        let known = sheet_keys(section, &sheet.place(&self.table.columns[0].head))?;
        for (index, column) in self.free_columns() {
            let (name, head) = (fold(&column.name), &column.head.text);
            // Any other key would make a card's text its label.
            let suits_a_text = name == "tags" || FLAGS.contains(&&*name);
            let is_beside_text = self.text.is_some() && !suits_a_text || WORDED.contains(&&*name);
            let is_taken = self.uses.contains(&Some(name.clone())) || (!asks || is_beside_text) && !column.is_renamed;
            let is_key = known.contains(&name.split('.').next().unwrap_or_default())
                && !is_taken
                && (column.is_renamed
                    || name == "tags"
                    || has_amounts(column)
                    || filled(column).all(|cell| cell.flag().is_some()));
            if is_key {
                self.does_something |= name.contains('.') || EFFECTS.contains(&&*name);
                self.reading.tell(column, format!("`{name}`"));
            } else if self.text.is_some_and(|text| prose::may_say_more(column, text)) {
                let options = format!(
                    "'{head}' to leave it out; or delete it here, and add the line columns.'{}' = '{head}' to read it after the text",
                    keywords_at(index)
                );
                ignored.push(self.choose(format!("whether `{head}` is part of a card's rule"), &options, head));
                self.reading.tell(column, "OPEN: it reads like more rules");
            } else if !is_numeric(column) && !is_refused_column(section, sheet, column, &self.fields)? {
                let why = if filled(column).next().is_some() { "only text" } else { "empty" };
                self.reading.tell(column, format!("left out: it is {why}"));
            } else if asks
                && self.text.is_none()
                && 2 * filled(column).filter(|cell| cell.is_amount()).count() > filled(column).count()
                && !is_bookkeeping(head)
            {
                let options = format!(
                    "'{head}' to leave it out; or delete it here, and add a line such as columns.draw = '{head}', or columns.'apply.poison' = '{head}' for a status of [statuses]"
                );
                ignored.push(self.choose(format!("what the numbers under `{head}` do"), &options, head));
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

    pub fn numbers(&self, column: Option<&Column>) -> Vec<Option<f64>> {
        let number = |row: usize| Some(self.subject.sheet.number(&column?.cells[row]).ok()??.to_f64());
        (0..self.table.columns[0].cells.len()).map(number).collect()
    }
}
