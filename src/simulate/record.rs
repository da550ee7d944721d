//! A finished game as an outcome and some named numbers, for the families that have no formulas of their own.

use super::{Probe, Replay, Shard};
use crate::expr::{Checked, Dims, Env, Scope, Symbol, Type, Value, evaluate};
use crate::game::battle::Entry;
use crate::game::{Finals, Outcome};
use crate::source::{Errors, Problem, Result};

/// By `Outcome`.
pub const OUTCOMES: [&str; 3] = ["won", "lost", "timeout"];

#[derive(PartialEq)]
pub struct Record {
    pub outcome: Outcome,
    pub numbers: Vec<Value>,
}

/// The names of a record's numbers, and the probes' formulas over them.
pub struct Recorder {
    names: Vec<(String, Type)>,
    pub probes: Vec<Checked>,
}

impl Recorder {
    pub fn new(names: Vec<(String, Type)>, probes: &[Probe]) -> Result<Recorder> {
        let mut recorder = Recorder { names, probes: Vec::new() };
        let hint = "a per-fight value is a number, or a condition that counts as 0 or 1";
        let check = |probe: &Probe| probe.formula.check(&mut recorder)?.expect("a number", |ty| ty != Type::Text, hint);
        recorder.probes = Errors::all(probes.iter().map(check))?;
        Ok(recorder)
    }

    /// The numbers that have their names make the arrays `total.turns` and so on.
    fn finals(&self, record: &Record) -> Finals {
        let [turns, played, dealt, hp] = Finals::NAMES.map(|wanted| {
            let number = self.names.iter().position(|(name, _)| name == wanted).map(|index| &record.numbers[index]);
            number.and_then(|number| number.to_fraction()?.round().to_i64()).unwrap_or(0)
        });
        Finals { turns, played, dealt, hp }
    }

    pub fn add(&self, mut record: &Record, cell: usize, offset: u64, shard: &mut Shard) -> Result<()> {
        shard.record(cell, offset, record.outcome, self.finals(record));
        for (probe, samples) in self.probes.iter().zip(&mut shard.samples) {
            samples[cell] = match evaluate(&probe.root, &mut record).map_err(|fault| probe.formula.error(fault))? {
                Value::Boolean(flag) => Some(i64::from(flag).into()),
                number => number.to_fraction(),
            };
        }
        Ok(())
    }

    pub fn replay(&self, record: &Record, entries: Vec<Entry>) -> Replay {
        let numbers =
            self.names.iter().zip(&record.numbers).filter(|((_, ty), value)| ty.is_number() && !value.is_missing());
        let numbers = numbers.map(|((name, _), value)| format!(", {name} {value}"));
        Replay {
            outcome: record.outcome,
            finals: self.finals(record),
            entries,
            ending: [record.outcome.name(), record.outcome.chinese_name()]
                .map(|name| name.to_owned() + &numbers.clone().collect::<String>()),
        }
    }
}

fn no_dimension() -> Problem {
    Problem::new("a game's numbers have no dimensions", "use `over` in the metric instead")
}

impl Scope for Recorder {
    fn name(&mut self, name: &str) -> Result<Symbol, Problem> {
        let known = || {
            OUTCOMES
                .map(|name| (name, Type::Boolean))
                .into_iter()
                .chain(self.names.iter().map(|(name, ty)| (name.as_str(), *ty)))
        };
        let found = known().enumerate().find(|(_, (known, _))| *known == name);
        let (id, (_, ty)) = found.ok_or_else(|| Problem::unknown("name", name, known().map(|(name, _)| name)))?;
        Ok(Symbol { id, ty, dims: Dims::NONE })
    }

    fn dimension(&mut self, _: &str) -> Result<usize, Problem> {
        Err(no_dimension())
    }

    fn dimension_name(&self, _: usize) -> &str {
        ""
    }

    fn labels(&mut self, _: usize) -> Result<Symbol, Problem> {
        Err(no_dimension())
    }

    fn check_label(&self, _: usize, _: &Value) -> Result<(), Problem> {
        Ok(())
    }
}

impl Env for &Record {
    fn get(&mut self, symbol: usize) -> Result<Value, Problem> {
        let number = symbol.checked_sub(OUTCOMES.len());
        Ok(number.map_or((self.outcome as usize == symbol).into(), |index| self.numbers[index].clone()))
    }

    fn len(&self, _: usize) -> usize {
        0
    }

    fn position(&mut self, _: usize) -> &mut usize {
        unreachable!("the scope gives out no dimension")
    }

    fn label(&self, _: usize, _: usize) -> Value {
        Value::Missing
    }

    fn find(&self, _: usize, _: &Value) -> Result<Option<usize>, Problem> {
        Err(no_dimension())
    }
}
