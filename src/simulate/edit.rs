//! One change to a spec or a manifest, as a knob or `--set` makes it.

use super::Family;
use crate::expr::Value;
use crate::game::battle::Section;
use crate::game::battle::spec::WORDED;
use crate::game::battle::spec::order::{effect_keys, order_as_usual, reorder};
use crate::game::battle::spec::resolve_like;
use crate::source::{Data, Error, Fraction, Node, Place, Problem, Result, Table, parse_key_path, parse_value};

/// A path that starts with one of these is in the manifest. Any other is in the spec.
pub const MANIFEST_SECTIONS: [&str; 5] = ["seeds", "policies", "encounters", "duel", "metrics"];
/// These are in the manifest too, but hold for a whole run, so only `--set` changes them.
pub const FIXED_SECTIONS: [&str; 2] = ["match", "train"];

/// Tables that an edit may bring into being. Any other missing key on the way is a misspelling.
const OPTIONAL_TABLES: [&str; 22] = [
    "rules",
    "params",
    "deck",
    "statuses",
    "apply",
    "gain",
    "count",
    "spawn",
    "create",
    "hand",
    "draw",
    "discard",
    "exhaust",
    "damage_dealt",
    "damage_taken",
    "block_gained",
    "then",
    "else",
    "set",
    "use",
    "pay",
    "zones",
];
/// Tables whose keys are names, though one may be spelt like an effect.
const NAMING_TABLES: [&str; 8] = ["apply", "gain", "set", "count", "use", "create", "deck", "statuses"];
/// Tables whose entries an edit may change but not add to.
const CLOSED_TABLES: [&str; 12] = [
    "params",
    "cards",
    "statuses",
    "enemies",
    "decks",
    "numbers",
    "zones",
    "abilities",
    "keywords",
    "policies",
    "encounters",
    "metrics",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Set,
    Add,
    Times,
}

#[derive(Clone, Debug)]
pub struct Edit {
    pub path: Vec<String>,
    pub operation: Operation,
    pub value: Node,
    /// Where the path was written.
    pub place: Place,
}

impl Edit {
    pub fn new(path: &str, place: &Place, operation: Operation, value: &Node) -> Result<Edit> {
        if operation != Operation::Set && value.number().is_none() {
            return Err(Error::at(
                &value.place,
                format!("expected a number, found {}", value.describe()),
                "only `set` takes other values",
            ));
        }
        let mut path = parse_key_path(path, place)?;
        // `cards.ID.upgraded.KEY` is a key of the card `ID+`.
        while path.len() > 3 && path[0] == "cards" && path[2] == "upgraded" {
            path.remove(2);
            path[1].push('+');
        }
        Ok(Edit { path, operation, value: value.clone(), place: place.clone() })
    }

    /// From `PATH=VALUE` on the command line.
    pub fn from_flag(flag: &str) -> Result<Edit> {
        let whole = Place::of_text("--set", flag);
        let (path, _) = flag
            .split_once('=')
            .ok_or_else(|| Error::at(&whole, "there is no `=` here", "write `--set PATH=VALUE`"))?;
        let value = parse_value(&Place::new(&whole.file, path.len() + 1..flag.len()));
        Edit::new(path, &Place::new(&whole.file, 0..path.len()), Operation::Set, &value)
    }

    /// What an encounter's `params` do to the spec.
    pub fn of_encounter(encounter: &Node) -> impl Iterator<Item = Edit> {
        encounter.get("params").into_iter().flat_map(Node::entries).map(|(name, value)| Edit {
            path: vec!["params".into(), name.into()],
            operation: Operation::Set,
            value: value.clone(),
            place: value.key_place().clone(),
        })
    }

    pub fn is_in_spec(&self) -> bool {
        !MANIFEST_SECTIONS.iter().chain(&FIXED_SECTIONS).any(|section| *section == self.path[0])
    }

    /// The card, status or enemy that it changes.
    pub fn entry(&self) -> Option<(Section, &str)> {
        Some((Section::named(&self.path[0])?, self.path.get(1)?))
    }

    /// Says whether it had to round a product down.
    pub fn apply(&self, root: &mut Node) -> Result<bool> {
        let is_worded = |key: &String| WORDED.contains(&key.as_str()) && root.at(["card_fields", key]).is_none();
        if self.is_in_spec()
            && Family::of(root) == Family::Battle
            && (self.path[0] == "phrases" || self.path.iter().skip(2).last().is_some_and(is_worded))
        {
            let hint = "change a number of its rule, such as `cards.strike.damage`, or edit the spec";
            return Err(Error::at(&self.place, "a text is read with its spec, and cannot be changed after that", hint));
        }
        self.inherit(root)?;
        // Poker's numbers are all at the top, where its schema finds a misspelling.
        let is_flat = self.path.len() == 1 && Family::of(root) == Family::Poker;
        let is_battle = self.is_in_spec() && Family::of(root) == Family::Battle;
        let mut node = root;
        for (depth, key) in self.path.iter().enumerate() {
            let (is_last, parent) =
                (depth + 1 == self.path.len(), depth.checked_sub(1).map(|above| self.path[above].as_str()));
            if node.get(key).is_none() {
                let closed = depth == 0 && key != "rules" && !is_flat
                    || depth == 1 && parent.is_some_and(|parent| CLOSED_TABLES.contains(&parent));
                let is_optional = OPTIONAL_TABLES.contains(&key.as_str()) || depth > 1 && parent == Some("zones");
                if node.table().is_none() || closed || !is_last && !is_optional {
                    return Err(self.missing(node, depth));
                }
                // A left-out `hits` or `repeat` means once.
                let start = Data::Int(matches!(key.as_str(), "hits" | "repeat").into());
                let data = if is_last { start } else { Data::Table(Table::new().into()) };
                let written = effect_keys(node);
                node.insert(key, Node { key: Some(self.place.clone()), ..Node::new(data, &self.place) });
                if is_battle && depth > 1 && !parent.is_some_and(|parent| NAMING_TABLES.contains(&parent)) {
                    order_as_usual(node, &written);
                }
                if is_last && self.operation == Operation::Set {
                    node.insert(key, Node { key: Some(self.place.clone()), ..self.value.clone() });
                    return Ok(false);
                }
            }
            node =
                node.get_mut(key).ok_or_else(|| Error::at(&self.place, "this path leads nowhere", "check its keys"))?;
        }
        self.change(node)
    }

    fn missing(&self, node: &Node, depth: usize) -> Error {
        let (above, key) = (self.path[..depth].join("."), &self.path[depth]);
        let problem = match &node.data {
            Data::Table(_) if depth == 0 => Problem::unknown("key", key, node.keys().chain(MANIFEST_SECTIONS)),
            Data::Table(_) => {
                Problem::new(format!("`{above}` has no `{key}`"), crate::source::suggest(key, node.keys()))
            }
            Data::List(list) => Problem::new(
                format!("`{above}` is a list, and has no `{key}`"),
                format!("its {} items count from 0", list.len()),
            ),
            _ => Problem::new(
                format!("`{above}` is {}, and has no `{key}`", node.describe()),
                format!("end the path at `{above}`"),
            ),
        };
        problem.at(&self.place)
    }

    /// Copies in what the entry has only through `like`, so that the edit changes this entry alone.
    fn inherit(&self, root: &mut Node) -> Result<()> {
        let (Some((section, id)), Some(key)) = (self.entry(), self.path.get(2)) else { return Ok(()) };
        let Some(table) = root.get_mut(section.key()).filter(|table| table.at([id, "like"]).is_some()) else {
            return Ok(());
        };
        let resolved = resolve_like(table, section.noun(), id, &self.place)?;
        let (Some(entry), Some(inherited)) = (table.get_mut(id), resolved.get(key)) else { return Ok(()) };
        entry.insert(key, inherited.clone());
        if section == Section::Cards {
            // Were it written last, it would run last.
            let own = Vec::from_iter(effect_keys(&resolved).into_iter().filter(|key| entry.get(key).is_some()));
            reorder(entry, &own);
        }
        Ok(())
    }

    fn change(&self, target: &mut Node) -> Result<bool> {
        if self.operation == Operation::Set {
            target.data = self.replacement(target)?;
            target.place = self.value.place.clone();
            return Ok(false);
        }
        let by = self.value.number().unwrap_or_default();
        let last = |back: usize| self.path.iter().nth_back(back).map_or("", String::as_str);
        let fractional = matches!(last(0), "times" | "chance")
            || last(1) == "odds"
            || !self.is_in_spec() && self.path[0] == "metrics";
        let mut rounded = false;
        target.data = match (&target.data, self.operation) {
            (Data::Table(table), _)
                if table.contains_key("from") && table.contains_key("to") || table.contains_key("formula") =>
            {
                for key in ["from", "to", "formula"] {
                    rounded |= target.get_mut(key).map_or(Ok(false), |end| self.change(end))?;
                }
                return Ok(rounded);
            }
            // An X cost has no number to shift.
            (Data::Text(cost), _) if last(0) == "cost" && cost.trim().eq_ignore_ascii_case("x") => return Ok(false),
            (Data::Text(formula), Operation::Add) => Data::Text(format!("({formula}) + ({})", by.to_plain()).into()),
            (Data::Text(formula), _) if fractional => Data::Text(format!("({formula}) * ({})", by.to_plain()).into()),
            (Data::Text(formula), _) => Data::Text(format!("floor(({formula}) * ({}))", by.to_plain()).into()),
            (Data::Decimal(number), Operation::Add) => Data::Decimal(number + &by),
            (Data::Decimal(number), _) => Data::Decimal(number * &by),
            (&Data::Int(whole), operation) => {
                let exact = if operation == Operation::Add {
                    &Fraction::from(whole) + &by
                } else {
                    &Fraction::from(whole) * &by
                };
                rounded = operation == Operation::Times && !fractional && exact != exact.floor();
                Node::new_number(if rounded { exact.floor() } else { exact }, &self.place).data
            }
            _ => {
                let cause = format!("`{}` is {}, which cannot be shifted", self.path.join("."), target.describe());
                return Err(Error::at(&self.place, cause, "`add` and `times` change a number, a formula or a roll"));
            }
        };
        target.place = self.value.place.clone();
        Ok(rounded)
    }

    /// The value to set, in the target's type.
    fn replacement(&self, target: &Node) -> Result<Data> {
        let is_param = self.path.iter().nth_back(1).is_some_and(|parent| parent == "params");
        let is_word = is_param || self.path.last().is_some_and(|key| key == "name" || key == "type");
        match (&target.data, &self.value.data) {
            (Data::Text(_), Data::Int(_) | Data::Decimal(_) | Data::Bool(_)) if is_word => {
                Ok(Data::Text(Value::of_node(&self.value).to_string().into()))
            }
            (Data::Decimal(_), &Data::Int(whole)) => Ok(Data::Decimal(whole.into())),
            (Data::Int(_), Data::Decimal(number)) => Ok(Node::new_number(number.clone(), &self.place).data),
            (old, new) if is_param && std::mem::discriminant(old) != std::mem::discriminant(new) => {
                let cause = format!(
                    "`{}` is {}, but this is {}",
                    self.path.join("."),
                    target.describe(),
                    self.value.describe()
                );
                Err(Error::at(&self.value.place, cause, "a parameter keeps the type that the spec gives it"))
            }
            (_, new) => Ok(new.clone()),
        }
    }
}
