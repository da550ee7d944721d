//! The names that a formula may use inside a fight.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::spec::{BattleSpec, Event, PileName};
use crate::expr::{Dims, Scope, Symbol, Type, Value};
use crate::source::{Node, Problem};

/// The dimensions of a fight. The piles come first, in the order of `PILES`.
const DIMENSIONS: [&str; 5] = ["hand", "draw_pile", "discard_pile", "exhaust_pile", "enemies"];
pub const PILES: [PileName; 4] = [PileName::Hand, PileName::Draw, PileName::Discard, PileName::Exhaust];
pub const ENEMIES: usize = 4;

/// Where a formula is written, which decides the names that it has.
#[derive(Clone, Copy, PartialEq)]
pub struct Context(u16);

impl Context {
    /// Before the fight, with only `params`.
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

    pub const SEEN: Context = Context::FIGHT.and(Context::INCOMING);

    pub const fn and(self, other: Context) -> Context {
        Context(self.0 | other.0)
    }

    pub fn has(self, other: Context) -> bool {
        self.0 & other.0 == other.0
    }

    pub(super) fn of_trigger(event: Event) -> Context {
        let base = Context::SEEN.and(Context::STACKS).and(Context::EVENT);
        if matches!(event, Event::CardPlayed | Event::CardExhausted) { base.and(Context::CARD) } else { base }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Who {
    Player,
    Me,
    Target,
    FirstEnemy,
    EachEnemy,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stat {
    Hp,
    MaxHp,
    Block,
    Slot,
    Incoming,
    /// A status's stacks or a roll, by where a unit keeps it.
    Number(usize),
}

/// A whole number, or a boolean as 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gauge {
    Turn,
    Turns,
    Fight,
    GoesFirst,
    Energy,
    Incoming,
    Played,
    PlayedThisTurn,
    Dealt,
    HpLost,
    Ended(super::Outcome),
    Strength,
    Slot,
    Counter(usize),
    EventAmount,
    EventHpLost,
    EventOwn,
    PlayDamage,
    PlayBlock,
    PlayCost,
    Size(usize),
    Unit(Who, Stat),
}

impl Gauge {
    pub fn is_boolean(self) -> bool {
        matches!(self, Gauge::Ended(_) | Gauge::EventOwn | Gauge::GoesFirst)
    }
}

#[derive(Clone, Debug)]
pub enum Var {
    Constant(Value),
    /// A field of `card`, or of each card in the pile with this dimension, by kind.
    Printed {
        pile: Option<usize>,
        values: Arc<[Value]>,
        is_id: bool,
    },
    Gauge(Gauge),
    UnitId(Who),
    UnitMove(Who),
    EventStatus,
    Choice,
}

use super::Outcome::{Lost, Timeout, Won};

const GAUGES: [(&str, Gauge, Context); 22] = [
    ("turn", Gauge::Turn, Context::FIGHT),
    ("turns", Gauge::Turns, Context::FIGHT),
    ("fight", Gauge::Fight, Context::FIGHT),
    ("goes_first", Gauge::GoesFirst, Context::FIGHT),
    ("energy", Gauge::Energy, Context::FIGHT),
    ("incoming", Gauge::Incoming, Context::INCOMING),
    ("played", Gauge::Played, Context::FIGHT),
    ("played_this_turn", Gauge::PlayedThisTurn, Context::FIGHT),
    ("dealt", Gauge::Dealt, Context::FIGHT),
    ("hp_lost", Gauge::HpLost, Context::FIGHT),
    ("won", Gauge::Ended(Won), Context::END),
    ("lost", Gauge::Ended(Lost), Context::END),
    ("timeout", Gauge::Ended(Timeout), Context::END),
    ("x", Gauge::Strength, Context::X),
    ("stacks", Gauge::Strength, Context::STACKS),
    ("card.slot", Gauge::Slot, Context::CARD),
    ("event.amount", Gauge::EventAmount, Context::EVENT),
    ("event.hp_lost", Gauge::EventHpLost, Context::EVENT),
    ("event.own", Gauge::EventOwn, Context::EVENT),
    ("play.damage", Gauge::PlayDamage, Context::PLAY),
    ("play.block", Gauge::PlayBlock, Context::PLAY),
    ("play.cost", Gauge::PlayCost, Context::PLAY),
];

const UNITS: [(&str, Who); 5] = [
    ("player", Who::Player),
    ("self", Who::Me),
    ("target", Who::Target),
    ("enemy", Who::FirstEnemy),
    ("enemies", Who::EachEnemy),
];

pub const UNIT_FIELDS: [&str; 8] = ["hp", "max_hp", "block", "slot", "incoming", "id", "move", "status"];

/// The things that a battle can reach, each at its index.
pub struct Names {
    pub spec: BattleSpec,
    pub cards: IndexMap<Arc<str>, Node>,
    pub statuses: IndexSet<Arc<str>>,
    pub rolls: IndexSet<String>,
    pub counters: IndexSet<String>,
}

impl Names {
    pub fn outside_fights(spec: BattleSpec) -> Names {
        Names {
            spec,
            cards: IndexMap::new(),
            statuses: IndexSet::new(),
            rolls: IndexSet::new(),
            counters: IndexSet::new(),
        }
    }
}

pub struct FightScope<'a> {
    pub names: &'a Names,
    pub context: Context,
    pub vars: Vec<Var>,
}

impl FightScope<'_> {
    fn require(&self, needed: Context, name: &str) -> Result<(), Problem> {
        let hint = match needed {
            _ if self.context.has(needed) => return Ok(()),
            _ if self.context == Context::SETUP => {
                "this number is fixed before the fight, so it can read only `params`"
            }
            Context::CARD => "it belongs in cards, policies, and the `card_played` and `card_exhausted` triggers",
            Context::X => "it belongs in a card's effects",
            Context::STACKS | Context::EVENT => "it belongs in a status",
            Context::INCOMING => "moves and modifiers cannot read it, since it is computed from them",
            Context::END => "it belongs in a formula on the final state",
            _ => "it belongs in a policy's rules",
        };
        Err(Problem::new(format!("`{name}` has no value here"), hint))
    }

    fn resolve(&self, name: &str) -> Result<(Var, Type, Dims), Problem> {
        let (spec, (head, rest)) = (&self.names.spec, name.split_once('.').unwrap_or((name, "")));
        let single = |needed, var, ty| self.require(needed, name).map(|()| (var, ty, Dims::NONE));
        if let Some(&(_, gauge, needed)) = GAUGES.iter().find(|entry| entry.0 == name) {
            let ty = if gauge.is_boolean() { Type::Boolean } else { Type::Integer };
            return single(needed, Var::Gauge(gauge), ty);
        }
        let pile = DIMENSIONS[..ENEMIES].iter().position(|pile| *pile == head);
        let unit = UNITS.iter().find(|entry| entry.0 == head);
        match (head, rest) {
            ("choice", "") => single(Context::CHOICE, Var::Choice, Type::Text),
            ("event", "status") => single(Context::EVENT, Var::EventStatus, Type::Text),
            (_, "") if pile.is_some() || head == "enemies" => {
                let hint = format!("count it with `size({head})`, or read a field of it inside `sum(... over {head})`");
                Err(Problem::new(format!("`{head}` is a dimension, not a value"), hint))
            }
            ("params", _) => {
                let param =
                    spec.params.raw(rest).ok_or_else(|| Problem::unknown("parameter", rest, spec.params.ids()))?;
                single(Context::SETUP, Var::Constant(Value::of_node(param)), Value::type_of_node(param))
            }
            ("card", _) if rest.starts_with("count.") => {
                let counter = &rest["count.".len()..];
                let elsewhere = || spec.cards.iter().any(|(_, card)| mentions_counter(card, counter));
                let var = match self.names.counters.get_index_of(counter) {
                    Some(index) => Var::Gauge(Gauge::Counter(index)),
                    None if elsewhere() => Var::Constant(0_i64.into()),
                    None => return Err(Problem::unknown("counter", counter, &self.names.counters)),
                };
                single(Context::CARD, var, Type::Integer)
            }
            _ if head == "card" || pile.is_some() => {
                self.require(if pile.is_some() { Context::FIGHT } else { Context::CARD }, name)?;
                let field = self.names.field(rest)?;
                let printed = self.names.cards.iter().map(|(id, card)| self.names.printed(&field, id, card));
                let values = printed.map(|value| if value.is_missing() { 0_i64.into() } else { value }).collect();
                Ok((Var::Printed { pile, values, is_id: rest == "id" }, field.ty, pile.into_iter().collect()))
            }
            _ => {
                let &(_, who) = unit.ok_or_else(|| self.unknown(name))?;
                self.require(if rest == "incoming" { Context::INCOMING } else { Context::FIGHT }, name)?;
                let var = self.unit_field(who, rest)?;
                let ty = if matches!(var, Var::UnitId(_) | Var::UnitMove(_)) { Type::Text } else { Type::Integer };
                Ok((var, ty, if who == Who::EachEnemy { Dims::one(ENEMIES) } else { Dims::NONE }))
            }
        }
    }

    fn unit_field(&self, who: Who, field: &str) -> Result<Var, Problem> {
        let Names { spec, statuses, rolls, .. } = self.names;
        let all_rolls = || spec.enemies.iter().flat_map(|(_, enemy)| enemy.get("rolls")).flat_map(Node::keys);
        // What this battle cannot reach is never there, so it reads as 0.
        let kept_at = |index: Option<usize>| {
            index.map_or(Var::Constant(0_i64.into()), |at| Var::Gauge(Gauge::Unit(who, Stat::Number(at))))
        };
        let stat = match (field, field.strip_prefix("status.")) {
            ("hp", _) => Stat::Hp,
            ("max_hp", _) => Stat::MaxHp,
            ("block", _) => Stat::Block,
            ("slot", _) => Stat::Slot,
            ("incoming", _) => Stat::Incoming,
            ("id", _) => return Ok(Var::UnitId(who)),
            ("move", _) => return Ok(Var::UnitMove(who)),
            (_, Some(status)) if spec.statuses.raw(status).is_some() => {
                return Ok(kept_at(statuses.get_index_of(status)));
            }
            (_, Some(status)) => return Err(Problem::unknown("status", status, spec.statuses.ids())),
            _ if all_rolls().any(|roll| roll == field) => {
                return Ok(kept_at(rolls.get_index_of(field).map(|at| statuses.len() + at)));
            }
            _ => return Err(Problem::unknown("field", field, UNIT_FIELDS.into_iter().chain(all_rolls()))),
        };
        Ok(Var::Gauge(Gauge::Unit(who, stat)))
    }

    fn unknown(&self, name: &str) -> Problem {
        let usable = GAUGES.iter().filter(|entry| self.context.has(entry.2)).map(|entry| entry.0.to_owned());
        let field = name.split_once('.').map_or("hp", |(_, field)| field);
        let dotted = ["player", "self", "target", "enemy", "card", "params"].map(|head| format!("{head}.{field}"));
        Problem::unknown(
            "name",
            name,
            usable.chain(dotted).chain(self.names.spec.params.ids().map(|id| format!("params.{id}"))),
        )
    }

    fn symbol(&mut self, (var, ty, dims): (Var, Type, Dims)) -> Symbol {
        self.vars.push(var);
        Symbol { id: self.vars.len() - 1, ty, dims }
    }
}

fn mentions_counter(action: &Node, counter: &str) -> bool {
    let mut following =
        action.get("then").into_iter().flat_map(|then| then.list().unwrap_or(std::slice::from_ref(then)));
    action.at(["count", counter]).is_some() || following.any(|next| mentions_counter(next, counter))
}

impl Scope for FightScope<'_> {
    fn name(&mut self, name: &str) -> Result<Symbol, Problem> {
        self.resolve(name).map(|found| self.symbol(found))
    }

    fn dimension(&mut self, name: &str) -> Result<usize, Problem> {
        let dim = DIMENSIONS
            .iter()
            .position(|known| *known == name)
            .ok_or_else(|| Problem::unknown("dimension", name, DIMENSIONS))?;
        self.require(Context::FIGHT, name).map(|()| dim)
    }

    fn dimension_name(&self, dim: usize) -> &str {
        DIMENSIONS[dim]
    }

    fn labels(&mut self, dim: usize) -> Result<Symbol, Problem> {
        if dim != ENEMIES {
            return Err(Problem::new(
                "the cards of a pile have no labels, so its order stays hidden",
                "use `sum`, `count` or `max`",
            ));
        }
        Ok(self.symbol((Var::Gauge(Gauge::Unit(Who::EachEnemy, Stat::Slot)), Type::Integer, Dims::one(ENEMIES))))
    }

    fn check_label(&self, symbol: usize, label: &Value) -> Result<(), Problem> {
        let (spec, Some(label)) = (&self.names.spec, label.text()) else { return Ok(()) };
        let (what, known): (_, Vec<&str>) = match self.vars[symbol] {
            Var::Printed { is_id: true, .. } if spec.cards.raw(label).is_none() => ("card", spec.cards.ids().collect()),
            Var::UnitId(_) => ("enemy", spec.enemies.ids().chain(spec.decks.ids()).chain(["player"]).collect()),
            Var::UnitMove(_) => {
                ("move", spec.enemies.iter().flat_map(|(_, enemy)| enemy.get("moves")).flat_map(Node::keys).collect())
            }
            Var::EventStatus => ("status", spec.statuses.ids().collect()),
            Var::Choice => ("choice", vec!["discard", "exhaust", "retrieve"]),
            _ => return Ok(()),
        };
        if known.contains(&label) { Ok(()) } else { Err(Problem::unknown(what, label, known)) }
    }
}
