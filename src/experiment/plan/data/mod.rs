//! `[data.D]`: dimensions and arrays that a manifest writes out, or reads from a sheet.

mod both_sides;
mod logs;
mod matches;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::super::manifest::DataSpec;
use super::scope::Planner;
use crate::array::{Array, Dimension, MAX_CELLS, Shape};
use crate::expr::{Type, Value};
use crate::sheet::{GridHints, Label, Log, Sheet, Table, fold};
use crate::source::{Error, Errors, Node, Place, Placed, Result};

/// A label's position in a dimension. One that an existing dimension lacks has an error in its place.
type Placing = Result<Option<usize>>;

/// Columns by name, each with its type and a value for every row.
type Columns = Vec<(String, Type, Vec<Value>)>;

/// One `[data.D]` on its way into an experiment.
struct Import<'a, 'b> {
    planner: &'a mut Planner<'b>,
    name: &'a str,
    place: &'a Place,
    title: &'a Option<String>,
}

impl DataSpec {
    pub fn add_to(&self, planner: &mut Planner, name: &str, place: &Place) -> Result<()> {
        let (keys, mut import) = (&self.keys, Import { planner, name, place, title: &self.keys.name });
        let dimension = keys.dimension.clone().unwrap_or_else(|| Placed::at(name.into(), place));
        let label = |value: Value, place: &Place| Label { value, place: place.clone() };
        match (&keys.values, &keys.rows, &self.source.file) {
            (Some(values), None, None) => {
                let labels: Vec<_> = values.0.iter().map(|node| label(Value::of_node(node), &node.place)).collect();
                import.table(&dimension, &labels, Vec::new())
            }
            (None, Some(rows), None) => {
                let labels: Vec<_> = rows.iter().map(|(id, row)| label(id.as_str().into(), &row.key)).collect();
                let names: IndexSet<&String> = rows.values().flat_map(|cells| cells.keys()).collect();
                let column = |name: &String| {
                    let cells = || rows.values().map(|cells| cells.get(name).map(|cell| &cell.0));
                    let values = cells().map(|cell| cell.map(Value::of_node).into()).collect();
                    Ok((name.clone(), column_type(cells().flatten())?, values))
                };
                import.table(&dimension, &labels, Errors::all(names.into_iter().map(column))?)
            }
            (None, None, Some(_)) => self.add_sheet(&mut import, &dimension),
            _ => {
                let cause = format!("`{name}` needs exactly one of `values`, `rows` and `file`");
                Err(Error::at(place, cause, "write `values = [1, 2, 3]`"))
            }
        }
    }

    fn add_sheet(&self, import: &mut Import, dimension: &Placed<String>) -> Result<()> {
        let (keys, place) = (&self.keys, import.place);
        if let Some(by) = &keys.by {
            return import.log(
                Log::read(&self.source, place, import.name)?,
                by,
                keys.cards.as_deref().unwrap_or_default(),
            );
        }
        let Some(grid) = &keys.grid else {
            let sheet = Sheet::read(&self.source, place, import.name)?;
            let mut table = sheet.table(&self.source)?;
            let hint = "rename one; or, if the sheet is a log with repeats, add `by = []`";
            let labels = sheet.distinct_labels(table.take_ids().cells.iter(), hint)?;
            let columns = import.columns(&sheet, table)?;
            return import.table(dimension, &labels, columns);
        };
        if grid[0].value == grid[1].value || grid.iter().any(|dimension| dimension.value == import.name) {
            let cause = "a grid and its two dimensions need three different names";
            return Err(Error::at(
                &grid[1].place,
                cause,
                "write `[data.matchup]` and `grid = [\"deck\", \"opponent\"]`",
            ));
        }
        if let Some(verdict) = matches::Verdict::of(keys)? {
            let log = Log::read(&self.source, place, import.name)?;
            return import.matches(&log, grid, keys.long.as_ref().unwrap_or(grid), verdict, keys.both_sides);
        }
        let sheet = Sheet::read(&self.source, place, import.name)?;
        let table = sheet.table(&self.source);
        let has_both = table.as_ref().is_ok_and(|table| grid.iter().all(|name| table.position(name).is_some()));
        if keys.long.is_some() || has_both || !self.source.columns.is_empty() {
            return import.long_table(&sheet, table?, grid, keys.long.as_ref().unwrap_or(grid));
        }
        let dimensions = grid.each_ref().map(|name| name.as_str());
        let read = sheet.grid(GridHints { dimensions, labels: keys.labels, by_position: keys.by_position })?;
        import.note(read.notes);
        let (shape, [rows, columns]) = import.plane(grid, &read.labels)?;
        let cells = rows.iter().flat_map(|row| columns.iter().map(|column| row.zip(*column)));
        let cells: Vec<_> = cells.map(|cell| cell.map(|(row, column)| index_in(&shape, grid, [row, column]))).collect();
        let values: Vec<Value> = read.cells.into_iter().map(Value::from).collect();
        import.array(import.name, &shape, &cells, Type::of_all(&values).unwrap_or(Type::Fraction), &values)
    }
}

/// The index of a cell, given its positions on the dimensions as `grid` lists them.
fn index_in(shape: &Shape, grid: &[Placed<String>; 2], [row, column]: [usize; 2]) -> usize {
    let (outer, inner) = if shape.axes[0].name() == grid[0].value { (row, column) } else { (column, row) };
    outer * shape.axes[1].len() + inner
}

/// Where each of some labels is on a dimension, unless `--only` left it out.
type Positions = Vec<Option<usize>>;

impl Import<'_, '_> {
    fn note(&mut self, notes: Vec<String>) {
        self.planner.notes.extend(notes.into_iter().map(|note| format!("{}: {note}", self.name)));
    }

    /// The dimension of this name, which is made of these labels if it is new.
    fn axis(
        &mut self,
        name: &Placed<String>,
        labels: &[Label],
        shown: &[Value],
    ) -> Result<(Arc<Dimension>, Positions)> {
        let (axis, positions) = self.axis_with_strays(name, labels, shown)?;
        Ok((axis, Errors::all(positions)?))
    }

    fn axis_with_strays(
        &mut self,
        name: &Placed<String>,
        labels: &[Label],
        shown: &[Value],
    ) -> Result<(Arc<Dimension>, Vec<Placing>)> {
        let axis = match self.planner.existing_axis(name) {
            Some(axis) => axis,
            None => {
                let shown = |row: usize| shown.get(row).filter(|shown| !shown.is_missing()).map(Value::to_string);
                let named = labels.iter().enumerate().map(|(row, label)| (label.value.clone(), shown(row)));
                let mut dimension = Dimension::new(name, named).map_err(|problem| problem.at(&name.place))?;
                if name.value == self.name {
                    dimension.title = self.title.clone().unwrap_or(dimension.title);
                } else {
                    self.planner.claim(name, &name.place)?;
                }
                self.planner.data_axes.push(name.value.clone());
                self.planner.overrides.narrow(&mut dimension)?;
                self.planner.push_own_axis(dimension, &name.place)?
            }
        };
        let mut by_folded_name = None;
        let position = |label: &Label| {
            axis.find(&label.value).or_else(|problem| {
                let names: &HashMap<_, _> = by_folded_name
                    .get_or_insert_with(|| axis.every_name().map(|(name, position)| (fold(&name), position)).collect());
                names.get(&fold(&label.value.to_string())).copied().ok_or_else(|| problem.at(&label.place))
            })
        };
        let positions = labels.iter().map(position).collect();
        Ok((axis, positions))
    }

    fn plane(&mut self, names: &[Placed<String>; 2], labels: &[Vec<Label>; 2]) -> Result<(Shape, [Positions; 2])> {
        let ((down, rows), (across, columns)) =
            (self.axis(&names[0], &labels[0], &[])?, self.axis(&names[1], &labels[1], &[])?);
        let shape = Shape::union([&Shape { axes: vec![down, across] }]);
        shape.within(MAX_CELLS).map_err(|problem| problem.at(self.place))?;
        Ok((shape, [rows, columns]))
    }

    /// `cells` says where in the shape each value goes.
    fn array(&mut self, name: &str, shape: &Shape, cells: &[Option<usize>], ty: Type, values: &[Value]) -> Result<()> {
        let mut all = vec![Value::Missing; shape.cells()];
        cells.iter().zip(values).for_each(|(cell, value)| _ = cell.inspect(|&cell| all[cell] = value.clone()));
        let title = self.title.as_deref().filter(|_| name == self.name).unwrap_or(name);
        let symbol = self.planner.names.define(title, Array::new(shape.clone(), ty, all));
        self.planner.name_array(name, symbol, self.place)
    }

    /// A head such as `Cost` can be read as `D.Cost` and as `D.cost`.
    fn columns(&mut self, sheet: &Sheet, table: Table) -> Result<Columns> {
        self.note(table.notes);
        let columns = Errors::all(table.columns.iter().map(|column| {
            sheet.refuse_mixed_results(column)?;
            let values = sheet.values(column)?;
            let names = IndexSet::from([fold(&column.name), column.name.clone()]).into_iter();
            Ok(names.map(move |name| (name, Type::of_all(&values).unwrap_or(Type::Text), values.clone())))
        }))?;
        Ok(columns.into_iter().flatten().collect())
    }

    fn table(&mut self, dimension: &Placed<String>, labels: &[Label], columns: Columns) -> Result<()> {
        let shown = columns.iter().find(|(name, ..)| name == "name").map_or(&[][..], |(.., values)| values);
        let (axis, cells) = self.axis(dimension, labels, shown)?;
        let shape = Shape { axes: vec![axis] };
        for (column, ty, values) in &columns {
            let name = format!("{}.{column}", self.name);
            self.array(&name, &shape, &cells, *ty, values)?;
            let array = self.planner.names.store.arrays.last().filter(|_| ty.is_number());
            let mut gaps = array.into_iter().flat_map(|array| array.values().iter().zip(shape.axes[0].labels()));
            if let Some((_, first)) = gaps.find(|(value, _)| value.is_missing()) {
                let others = gaps.filter(|(value, _)| value.is_missing()).count();
                let others = if others == 0 { String::new() } else { format!(", and {others} more") };
                self.planner.notes.push(format!("`{name}` is missing for `{first}`{others}."));
            }
        }
        Ok(())
    }

    fn long_table(
        &mut self,
        sheet: &Sheet,
        mut table: Table,
        grid: &[Placed<String>; 2],
        heads: &[Placed<String>; 2],
    ) -> Result<()> {
        let (first, second) = Errors::both(table.take(&heads[0]), table.take(&heads[1]))?;
        let sides = Errors::all([&first, &second].map(|column| sheet.labels(column.cells.iter())))?;
        let key = |label: &Label| fold(&label.value.to_string());
        let distinct = |labels: &mut dyn Iterator<Item = &Label>| {
            let mut seen = IndexMap::new();
            labels.for_each(|label| _ = seen.entry(key(label)).or_insert_with(|| label.clone()));
            seen
        };
        let mut known = [0, 1].map(|side| distinct(&mut sides[side].iter()));
        // A name on both sides makes it a matchup table, where every deck is on both.
        if known[0].keys().any(|name| known[1].contains_key(name)) {
            known[0] = distinct(&mut sides[0].iter().chain(&sides[1]));
            known[1] = known[0].clone();
        }
        let (shape, positions) =
            self.plane(grid, &known.each_ref().map(|labels| labels.values().cloned().collect()))?;
        let mut seen = HashMap::new();
        let cells = Errors::all(first.cells.iter().enumerate().map(|(row, cell)| {
            let pair = [0, 1].map(|side| known[side].get_index_of(&key(&sides[side][row])).unwrap_or(0));
            if let Some(earlier) = seen.insert(pair, cell) {
                let cause = format!("duplicate pair `{}` and `{}`", cell.text, second.cells[row].text);
                return Err(sheet
                    .error(cell, cause, "add the two rows up; or, if each row is a match, name its `winner` column")
                    .also(&sheet.place(earlier), "it is also here"));
            }
            Ok(positions[0][pair[0]]
                .zip(positions[1][pair[1]])
                .map(|(row, column)| index_in(&shape, grid, [row, column])))
        }))?;
        let has_one_value = table.columns.len() == 1;
        let columns = self.columns(sheet, table)?;
        let named = columns.iter().map(|column| (format!("{}.{}", self.name, column.0), column));
        let named: Vec<_> =
            named.chain(columns.first().filter(|_| has_one_value).map(|only| (self.name.into(), only))).collect();
        named.into_iter().try_for_each(|(name, (_, ty, values))| self.array(&name, &shape, &cells, *ty, values))
    }
}

fn column_type<'a>(mut cells: impl Iterator<Item = &'a Node>) -> Result<Type> {
    let Some(first) = cells.next() else { return Ok(Type::Integer) };
    cells.try_fold(Value::type_of_node(first), |ty, cell| {
        ty.join(Value::type_of_node(cell)).ok_or_else(|| {
            let cause = format!("this is {}, in a column that holds {ty}", cell.describe());
            Error::at(&cell.place, cause, "a column has one type").also(&first.place, "the column starts here")
        })
    })
}
