//! The names that a formula may use inside a game, and where.

use std::sync::Arc;

use super::dice::Dice;
use super::names::{Names, RULES_SOURCE};
use super::variable::{
    ALLIES, Binding, CardStat, Copied, ENEMIES, EventStat, FIRST_ZONE, Stat, Variable, Vocabulary, Which, Who,
};
use crate::expr::{Dims, Scope, Symbol, Type, Value};
use crate::game::Outcome;
use crate::game::battle::pieces::MAX_DICE_TERMS;
use crate::game::battle::pieces::{CHOICES, DRAW, ENERGY, GONE, HAND, RESOLVING, TALLIES};
use crate::game::battle::spec::{Audience, ZoneSpec};
use crate::source::{Node, Problem};

/// Where a formula is written, which decides the names that it has.
#[derive(Clone, Copy, PartialEq)]
pub struct Context(u16);

impl Context {
    /// Before the fight, with only `params` and `seats`.
    pub const SETUP: Context = Context(0);
    pub const FIGHT: Context = Context(1);
    pub const CARD: Context = Context(2);
    pub const X: Context = Context(4);
    pub const STACKS: Context = Context(8);
    pub const EVENT: Context = Context(16);
    /// Kept from moves and modifiers, from which `incoming` is itself computed.
    pub const INCOMING: Context = Context(32);
    pub const PLAY: Context = Context(64);
    pub const CHOICE: Context = Context(128);
    pub const END: Context = Context(256);
    pub const DICE: Context = Context(512);
    pub const RESULT: Context = Context(1024);
    /// A card's cost is being worked out, so it cannot be read.
    pub const PRICING: Context = Context(2048);
    /// The game has been given its worth.
    pub const PAYOFF: Context = Context(4096);

    pub const SEEN: Context = Context::FIGHT.and(Context::INCOMING);
    pub const POLICY: Context = Context::SEEN.and(Context::CARD).and(Context::PLAY);
    pub const FINAL: Context = Context::SEEN.and(Context::END).and(Context::PAYOFF);

    pub const fn and(self, other: Context) -> Context {
        Context(self.0 | other.0)
    }

    pub fn has(self, other: Context) -> bool {
        self.0 & other.0 == other.0
    }
}

/// A name that `let` or a keyword's `takes` has made.
#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub index: u16,
}

const fn event(stat: EventStat) -> Variable {
    Variable::Event(stat)
}

const WHOLE: [(&str, Variable, Context); 23] = [
    ("turn", Variable::Turn, Context::FIGHT),
    ("turns", Variable::Turns, Context::FIGHT),
    ("own_turns", Variable::OwnTurns, Context::FIGHT),
    ("fight", Variable::Fight, Context::FIGHT),
    ("floor", Variable::Floor, Context::FIGHT),
    ("act", Variable::Act, Context::FIGHT),
    ("price", Variable::Price, Context::CHOICE),
    ("energy", Variable::Unit(Who::Player, Stat::Number(ENERGY)), Context::FIGHT),
    ("incoming", Variable::Incoming, Context::INCOMING),
    ("played", Variable::Played, Context::FIGHT),
    ("played_this_turn", Variable::PlayedThisTurn, Context::FIGHT),
    ("dealt", Variable::Dealt, Context::FIGHT),
    ("hp_lost", Variable::HpLost, Context::FIGHT),
    ("score", Variable::Score, Context::END),
    ("place", Variable::Place, Context::END),
    ("winners", Variable::Winners, Context::END),
    ("x", Variable::Stacks, Context::X),
    ("stacks", Variable::Stacks, Context::STACKS),
    ("event.amount", event(EventStat::Amount), Context::EVENT),
    ("event.hp_lost", event(EventStat::HpLost), Context::EVENT),
    ("play.damage", Variable::PlayDamage, Context::PLAY),
    ("play.block", Variable::PlayBlock, Context::PLAY),
    ("play.cost", Variable::PlayCost, Context::PLAY),
];

const BOOLEAN: [(&str, Variable, Context); 11] = [
    ("goes_first", Variable::GoesFirst, Context::FIGHT),
    ("is_own_turn", Variable::IsOwnTurn, Context::FIGHT),
    ("won", Variable::Ended(Outcome::Won), Context::END),
    ("lost", Variable::Ended(Outcome::Lost), Context::END),
    ("timeout", Variable::Ended(Outcome::Timeout), Context::END),
    ("tied", Variable::Ended(Outcome::Tied), Context::END),
    ("event.own", event(EventStat::Own), Context::EVENT),
    ("event.is_attack", event(EventStat::IsAttack), Context::EVENT),
    ("event.is_direct", event(EventStat::IsDirect), Context::EVENT),
    ("event.is_automatic", event(EventStat::IsAutomatic), Context::EVENT),
    ("event.is_repeated", event(EventStat::IsRepeated), Context::EVENT),
];

const UNITS: [(&str, Who); 5] = [
    ("player", Who::Player),
    ("self", Who::Me),
    ("target", Who::Target),
    ("enemy", Who::FirstEnemy),
    ("it", Who::Subject),
];

pub const UNIT_FIELDS: [&str; 8] = ["hp", "max_hp", "block", "slot", "incoming", "id", "move", "status"];

/// What a name stands for, and the dimension along which it varies.
pub type Meaning = (Binding, Option<usize>);

pub struct FightScope<'a> {
    names: &'a Names,
    context: Context,
    locals: &'a [Local],
    dimensions: Vec<&'a str>,
    pub meanings: Vec<Meaning>,
    pub dice: Vec<Dice>,
}

fn texts<'a>(labels: impl IntoIterator<Item = &'a str>) -> Arc<[Value]> {
    labels.into_iter().chain([""]).map(Value::from).collect()
}

impl<'a> FightScope<'a> {
    pub fn new(names: &'a Names, context: Context, locals: &'a [Local]) -> Self {
        let built_in = ["enemies", "allies", "hand", "draw_pile", "discard_pile", "exhaust_pile"];
        let dimensions = built_in.into_iter().chain(names.zone_ids().skip(GONE)).collect();
        FightScope { names, context, locals, dimensions, meanings: Vec::new(), dice: Vec::new() }
    }

    fn require(&self, needed: Context, name: &str) -> Result<(), Problem> {
        let hint = match needed {
            _ if self.context.has(needed) => return Ok(()),
            _ if self.context == Context::SETUP => {
                "this number is fixed before the fight, so it can read only `params`"
            }
            Context::CARD => "it belongs in cards, selectors, policies, and the triggers of events about a card",
            Context::X => "it belongs in a card's effects",
            Context::STACKS => "it belongs in a status",
            Context::EVENT => "it belongs in a trigger",
            Context::INCOMING => "moves and modifiers cannot read it, since it is computed from them",
            Context::END | Context::PAYOFF => "it belongs in a formula on the final state",
            Context::DICE => "dice belong in an action's amounts and its `if`; name the roll with `let` to use it here",
            Context::RESULT => "it belongs in an action",
            Context::CHOICE => "it belongs in a policy's `choose` rules",
            _ => "it belongs in a policy's rules",
        };
        Err(Problem::new(format!("`{name}` has no value here"), hint))
    }

    fn dimension_named(&self, name: &str) -> Option<usize> {
        self.dimensions.iter().rposition(|known| *known == name).filter(|dim| *dim != FIRST_ZONE + RESOLVING)
    }

    /// A name with no fields. The designer's own come first.
    fn single(&mut self, name: &str) -> Option<Result<(Binding, Context), Problem>> {
        let names = self.names;
        let listed = |table: &[(&str, Variable, Context)], var: fn(Variable) -> Binding| {
            table.iter().find(|entry| entry.0 == name).map(|&(_, variable, needed)| (var(variable), needed))
        };
        if let Some(local) = self.locals.iter().rfind(|local| local.name == name) {
            return Some(Ok((Binding::Whole(Variable::Local(local.index)), Context::FIGHT)));
        }
        if let Some(number) = self.number(name).filter(|_| names.spec.numbers.contains_key(name)) {
            return Some(Ok((Binding::Whole(Variable::Unit(Who::Player, number)), Context::FIGHT)));
        }
        if let Some(found) = listed(&WHOLE, Binding::Whole).or(listed(&BOOLEAN, Binding::Boolean)) {
            return Some(Ok(found));
        }
        let label =
            |variable, labels, vocabulary, needed| (Binding::Lookup(variable, labels, Some(vocabulary)), needed);
        let (sources, zones) = (|| texts(names.sources.iter().map(|id| &**id)), || texts(names.zone_ids()));
        Some(Ok(match name {
            "seats" => (Binding::Constant(names.seats.into()), Context::SETUP),
            "teams" => (Binding::Constant(names.teams.into()), Context::SETUP),
            "payoff" => (Binding::Payoff, Context::PAYOFF),
            "verb" => label(Variable::Verb, texts(names.ability_ids()), Vocabulary::Listed, Context::PLAY),
            "choice" => label(Variable::Choice, texts(CHOICES), Vocabulary::Listed, Context::CHOICE),
            "asker" => label(Variable::Asker, sources(), Vocabulary::Sources, Context::CHOICE),
            "option" => {
                let options = texts(names.options.iter().map(String::as_str));
                label(Variable::Option, options, Vocabulary::Options, Context::CHOICE)
            }
            "event.status" => {
                label(event(EventStat::Number), texts(names.number_ids()), Vocabulary::Numbers, Context::EVENT)
            }
            "event.source" => label(event(EventStat::Source), sources(), Vocabulary::Sources, Context::EVENT),
            "event.from" => label(event(EventStat::From), zones(), Vocabulary::Listed, Context::EVENT),
            "event.to" => label(event(EventStat::To), zones(), Vocabulary::Listed, Context::EVENT),
            _ => return Dice::parse(name).map(|dice| self.roll(dice?)),
        }))
    }

    fn roll(&mut self, dice: Dice) -> Result<(Binding, Context), Problem> {
        if self.dice.len() == MAX_DICE_TERMS {
            let cause = format!("this formula is past the limit of {MAX_DICE_TERMS} rolls");
            return Err(Problem::new(cause, "name some of them with `let`"));
        }
        self.dice.push(dice);
        Ok((Binding::Whole(Variable::Die(self.dice.len() as u8 - 1)), Context::DICE))
    }

    fn resolve(&mut self, name: &str) -> Result<(Meaning, Option<Type>), Problem> {
        if let Some((var, needed)) = self.single(name).transpose()? {
            return self.require(needed, name).map(|()| ((var, None), None));
        }
        let (spec, (head, rest)) = (&self.names.spec, name.split_once('.').unwrap_or((name, "")));
        let (dim, who) = (self.dimension_named(head), UNITS.iter().find(|entry| entry.0 == head));
        let (var, ty) = match (head, dim, who) {
            (_, Some(_), _) if rest.is_empty() => {
                let hint = format!("count it with `size({head})`, or read a field of it inside `sum(... over {head})`");
                return Err(Problem::new(format!("`{head}` is a dimension, not a value"), hint));
            }
            (_, Some(dim), _) => self.item_field(dim, name, rest)?,
            ("params", ..) => {
                let param =
                    spec.params.raw(rest).ok_or_else(|| Problem::unknown("parameter", rest, spec.params.ids()))?;
                (Binding::Constant(Value::of_node(param)), Some(Value::type_of_node(param)))
            }
            ("copies", ..) => (self.copies(name, rest)?, None),
            ("result", ..) => {
                self.require(Context::RESULT, name)?;
                let found = TALLIES.iter().find(|entry| entry.0 == rest);
                let found = found.ok_or_else(|| Problem::unknown("result", rest, TALLIES.map(|entry| entry.0)))?;
                (Binding::Whole(Variable::Local(found.1 as u16)), None)
            }
            ("card", ..) => {
                self.require(Context::CARD, name).and_then(|()| self.card_field(Which::Bound, name, rest))?
            }
            (.., Some(&(_, who))) => {
                self.require(if who == Who::Subject { Context::EVENT } else { Context::FIGHT }, name)?;
                self.unit_field(who, name, rest)?
            }
            _ => return Err(self.unknown(name)),
        };
        Ok(((var, dim), ty))
    }

    /// The zone as it is written, unless a policy would be reading cards that it does not know.
    fn readable_zone(&self, zone: usize, name: &str) -> Result<Option<&ZoneSpec>, Problem> {
        let written = self.names.zone_ids().nth(zone).and_then(|id| self.names.spec.zones.get(id));
        let is_unseen = written.is_some_and(|written| {
            written.shared && written.seen_by.map_or(zone == DRAW || zone == HAND, |seen| seen != Audience::All)
        });
        if is_unseen && self.context.has(Context::PLAY) {
            let hint = "a policy can read only the `size` of a shared zone that it does not see";
            return Err(Problem::new(format!("`{name}` is hidden"), hint));
        }
        Ok(written.map(|written| &written.value))
    }

    /// `path` is a card's id or `tag.NAME`, and perhaps a zone's id after it.
    fn copies(&self, name: &str, path: &str) -> Result<Binding, Problem> {
        self.require(Context::FIGHT, name)?;
        let cards = &self.names.spec.cards;
        let tagged = path.strip_prefix("tag.").filter(|_| cards.raw("tag").is_none() && cards.raw(path).is_none());
        let (id, zone) = match tagged.unwrap_or(path).rsplit_once('.').filter(|_| cards.raw(path).is_none()) {
            Some((id, zone)) => (id, Some(self.names.zone(zone)?)),
            None => (tagged.unwrap_or(path), None),
        };
        let copied = match tagged {
            Some(_) => Some(Copied::Tag(self.names.tag(id)?)),
            None => {
                cards.raw(id).ok_or_else(|| Problem::unknown("card", id, cards.ids()))?;
                self.names.cards.get_index_of(id).map(|kind| Copied::Kind(kind as u16))
            }
        };
        zone.map(|zone| self.readable_zone(zone, name)).transpose()?;
        let variable = |copied| Binding::Whole(Variable::Copies(copied, zone.map(|zone| zone as u8)));
        Ok(copied.map_or(Binding::Constant(0_i64.into()), variable))
    }

    fn item_field(&self, dim: usize, name: &str, field: &str) -> Result<(Binding, Option<Type>), Problem> {
        self.require(Context::FIGHT, name)?;
        let Some(zone) = dim.checked_sub(FIRST_ZONE) else { return self.unit_field(Who::Item, name, field) };
        let written = self.readable_zone(zone, name)?;
        match written.is_some_and(|written| written.hp.is_some()) {
            true => self.unit_field(Who::Item, name, field),
            false => self.card_field(Which::Item, name, field),
        }
    }

    fn card_field(&self, which: Which, name: &str, field: &str) -> Result<(Binding, Option<Type>), Problem> {
        let (names, stat) = (self.names, |stat| Variable::Card(which, stat));
        if let Some(counter) = field.strip_prefix("count.").filter(|_| names.spec.card_fields.raw(field).is_none()) {
            let elsewhere = || {
                let entries = [&names.spec.cards.0, &names.spec.statuses.0, &names.spec.enemies.0];
                entries.into_iter().flatten().any(|section| has_entry(section, "count", counter))
            };
            return match names.counters.get_index_of(counter) {
                Some(index) => Ok((Binding::Whole(stat(CardStat::Number(index))), None)),
                None if elsewhere() => Ok((Binding::Constant(0_i64.into()), None)),
                None => Err(Problem::unknown("counter", counter, &names.counters)),
            };
        }
        let var = match field {
            "slot" if which == Which::Bound => Binding::Whole(stat(CardStat::Slot)),
            // A modifier reads what is printed, or it would depend on itself.
            _ if let Some(index) = names.modified_fields.get_index_of(field)
                && !self.context.has(Context::STACKS.and(Context::PRICING)) =>
            {
                Binding::Whole(stat(CardStat::Modified(index)))
            }
            _ if names.spec.card_fields.raw(field).is_some() => return self.printed_field(which, field),
            "owned" => Binding::Whole(stat(CardStat::Owned)),
            "left" => Binding::Whole(stat(CardStat::Left)),
            "upgradable" => Binding::Boolean(stat(CardStat::Upgradable)),
            "cost_now" if self.context.has(Context::PRICING) => {
                return Err(Problem::new(format!("`{name}` is worked out from this formula"), "read `card.cost`"));
            }
            "cost_now" => self.require(Context::INCOMING, name).map(|()| Binding::Whole(stat(CardStat::CostNow)))?,
            _ => return self.printed_field(which, field),
        };
        Ok((var, None))
    }

    fn printed_field(&self, which: Which, name: &str) -> Result<(Binding, Option<Type>), Problem> {
        let field = self.names.field(name)?;
        let blank = Node::new_table(Default::default(), &self.names.spec.player.key);
        let cards = self.names.cards.iter().map(|(id, card)| (&**id, card)).chain([("", &blank)]);
        let printed = cards.map(|(id, card)| self.names.printed(&field, id, card));
        let values = printed.map(|value| if value.is_missing() { 0_i64.into() } else { value }).collect();
        let vocabulary = (name == "id").then_some(Vocabulary::Cards);
        Ok((Binding::Lookup(Variable::Card(which, CardStat::Kind), values, vocabulary), Some(field.ty)))
    }

    fn number(&self, id: &str) -> Option<Stat> {
        let (index, bonus) = (self.names.resource(id)?, self.names.boosted.get_index_of(id));
        Some(
            bonus.map_or(Stat::Number(index), |at| Stat::Boosted(index as u16, (self.names.first_bonus() + at) as u16)),
        )
    }

    fn unit_field(&self, who: Who, name: &str, field: &str) -> Result<(Binding, Option<Type>), Problem> {
        let (names, spec) = (self.names, &self.names.spec);
        let all_rolls = || spec.enemies.iter().flat_map(|(_, enemy)| enemy.get("rolls")).flat_map(Node::keys);
        let whole = |stat| Binding::Whole(Variable::Unit(who, stat));
        // What this game cannot reach is never there, so it reads as 0.
        let kept_at =
            |index: Option<usize>| index.map_or(Binding::Constant(0_i64.into()), |at| whole(Stat::Number(at)));
        let var = match (field, field.strip_prefix("status."), self.number(field)) {
            ("hp", ..) => whole(Stat::Hp),
            ("max_hp", ..) => whole(Stat::MaxHp),
            ("block", ..) => whole(Stat::Block),
            ("slot", ..) => whole(Stat::Slot),
            ("incoming", ..) => self.require(Context::INCOMING, name).map(|()| whole(Stat::Incoming))?,
            ("id", ..) => {
                let ids = names.units.iter().map(|(id, _)| id).chain(names.cards.keys());
                Binding::Lookup(Variable::Unit(who, Stat::Kind), texts(ids.map(|id| &**id)), Some(Vocabulary::Units))
            }
            ("move", ..) => {
                let ids = names.units.iter().flat_map(|(_, moves)| moves);
                Binding::Lookup(Variable::Unit(who, Stat::Move), texts(ids.map(|id| &**id)), Some(Vocabulary::Moves))
            }
            (_, Some(status), _) if spec.statuses.raw(status).is_some() => kept_at(names.status(status)),
            (_, Some(status), _) => return Err(Problem::unknown("status", status, spec.statuses.ids())),
            _ if all_rolls().any(|roll| roll == field) => {
                kept_at(names.rolls.get_index_of(field).map(|at| names.first_roll() + at))
            }
            (.., Some(number)) => whole(number),
            ("is_attacking", ..) => Binding::Boolean(Variable::Unit(who, Stat::IsAttacking)),
            ("is_ally", ..) => Binding::Boolean(Variable::Unit(who, Stat::IsAlly)),
            ("is_card", ..) => Binding::Boolean(Variable::Unit(who, Stat::IsCard)),
            _ => {
                let known = UNIT_FIELDS.into_iter().chain(all_rolls()).chain(names.resource_ids());
                let can_be_card = spec.zones.values().any(|zone| zone.hp.is_some());
                let of_card = can_be_card.then(|| self.card_field(Which::Of(who), name, field).ok()).flatten();
                return of_card.ok_or_else(|| Problem::unknown("field", field, known));
            }
        };
        Ok((var, None))
    }

    fn unknown(&self, name: &str) -> Problem {
        let usable = WHOLE.iter().chain(&BOOLEAN).filter(|entry| self.context.has(entry.2)).map(|entry| entry.0);
        let own = self.locals.iter().map(|local| local.name.as_str()).chain(self.names.resource_ids().skip(1));
        let field = name.split_once('.').map_or("hp", |(_, field)| field);
        let dotted = ["player", "self", "target", "enemy", "card", "params"].map(|head| format!("{head}.{field}"));
        let params = self.names.spec.params.ids().map(|id| format!("params.{id}"));
        Problem::unknown("name", name, own.chain(usable).map(String::from).chain(dotted).chain(params))
    }

    fn symbol(&mut self, (var, dim): Meaning, ty: Option<Type>) -> Symbol {
        let ty = ty.unwrap_or(match var {
            Binding::Constant(_) | Binding::Whole(_) => Type::Integer,
            Binding::Boolean(_) => Type::Boolean,
            Binding::Lookup(..) => Type::Text,
            Binding::Payoff => Type::Fraction,
        });
        self.meanings.push((var, dim));
        Symbol { id: self.meanings.len() - 1, ty, dims: dim.into_iter().collect::<Dims>() }
    }
}

/// Whether a table of this key, anywhere under a node, has this entry.
fn has_entry(node: &Node, key: &str, entry: &str) -> bool {
    let mut inner = node.entries().map(|(_, inner)| inner).chain(node.list().into_iter().flatten());
    node.at([key, entry]).is_some() || inner.any(|inner| has_entry(inner, key, entry))
}

impl Scope for FightScope<'_> {
    fn name(&mut self, name: &str) -> Result<Symbol, Problem> {
        self.resolve(name).map(|(meaning, ty)| self.symbol(meaning, ty))
    }

    fn dimension(&mut self, name: &str) -> Result<usize, Problem> {
        let known = || self.dimensions.iter().filter(|known| self.dimension_named(known).is_some());
        let dim = self.dimension_named(name).ok_or_else(|| Problem::unknown("dimension", name, known()))?;
        self.require(Context::FIGHT, name).map(|()| dim)
    }

    fn dimension_name(&self, dim: usize) -> &str {
        self.dimensions[dim]
    }

    fn labels(&mut self, dim: usize) -> Result<Symbol, Problem> {
        if dim != ENEMIES && dim != ALLIES {
            let cause = "the cards of a pile have no labels, so its order stays hidden";
            return Err(Problem::new(cause, "use `sum`, `count` or `max`"));
        }
        Ok(self.symbol((Binding::Whole(Variable::Unit(Who::Item, Stat::Slot)), Some(dim)), None))
    }

    fn check_label(&self, symbol: usize, label: &Value) -> Result<(), Problem> {
        let (spec, Some(label)) = (&self.names.spec, label.text()) else { return Ok(()) };
        let (Binding::Lookup(_, listed, Some(vocabulary)), _) = &self.meanings[symbol] else { return Ok(()) };
        let units = || spec.enemies.ids().chain(spec.decks.ids()).chain(["player"]);
        let (what, known): (_, Vec<&str>) = match vocabulary {
            Vocabulary::Cards if spec.cards.raw(label).is_some() => return Ok(()),
            Vocabulary::Options if spec.cards.iter().any(|(_, card)| has_entry(card, "choose", label)) => return Ok(()),
            Vocabulary::Options if spec.pools.values().any(|pool| pool.contains_key(label)) => return Ok(()),
            Vocabulary::Cards => ("card", spec.cards.ids().collect()),
            Vocabulary::Units if spec.zones.is_empty() => ("enemy", units().collect()),
            Vocabulary::Units => ("unit", units().chain(spec.cards.ids()).collect()),
            Vocabulary::Moves => {
                ("move", spec.enemies.iter().flat_map(|(_, enemy)| enemy.get("moves")).flat_map(Node::keys).collect())
            }
            Vocabulary::Numbers => ("status", spec.statuses.ids().chain(self.names.resource_ids()).collect()),
            Vocabulary::Sources => {
                let entries = spec.cards.ids().chain(spec.statuses.ids()).chain(spec.enemies.ids());
                let entries = entries.chain(spec.pools.values().flat_map(|pool| pool.keys()).map(String::as_str));
                ("source", entries.chain(self.names.ability_ids()).chain([RULES_SOURCE]).collect())
            }
            Vocabulary::Options | Vocabulary::Listed => {
                ("value", listed.iter().filter_map(Value::text).filter(|text| !text.is_empty()).collect())
            }
        };
        if known.contains(&label) { Ok(()) } else { Err(Problem::unknown(what, label, known)) }
    }
}
