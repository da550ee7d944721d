//! The arrays that come from the spec and from the simulation. Each is made when a formula first names it.

use super::Planner;
use super::simulated::{SIMULATED, Simulated};
use crate::array::{Array, MAX_CELLS, ORIGIN, Position, Shape};
use crate::expr::{Dims, Formula, Scope, Type, Value};
use crate::game::battle::Printed;
use crate::metric::{Namespace, Style};
use crate::simulate::Family;
use crate::source::{Node, Problem, Result};

fn printed(spec: &Node) -> Result<Printed> {
    spec.get("cards")
        .filter(|_| Family::of(spec) == Family::External)
        .map_or_else(|| Printed::new(spec), Printed::of_plain_table)
}

pub fn no_lineup() -> Problem {
    Problem::new("a simulation needs `policies`", "add a `[policies.ID]` table, or name a `*.policies.toml` file")
}

impl Planner<'_> {
    pub(super) fn built_in_symbol(&mut self, name: &str) -> Result<usize, Problem> {
        if let Some(symbol) = self.names.built_ins.get(name) {
            return Ok(*symbol);
        }
        let (is_base, plain) = name.strip_prefix("base.").map_or((false, name), |plain| (true, plain));
        let symbol = match (Simulated::named(name), plain.split_once('.'), &self.grid.spec) {
            (Some(what), ..) => self.simulated(name, what)?,
            (_, None, _) if self.built_in_axes.contains_key(name) => {
                self.dimension(name).map(|dim| self.names.labels[dim])?
            }
            (_, Some(("params", param)), Some(spec)) => self.parameter(name, spec, param, is_base)?,
            (_, Some(("card", field)), Some(spec)) if self.built_in_axes.contains_key("card") => {
                self.card_field(name, spec, field, is_base)?
            }
            (_, Some(("params" | "card", _)), None) if !self.claimed.contains_key("card") => {
                return Err(Problem::new(
                    format!("`{name}` comes from the spec, and the manifest names none"),
                    "add `spec = \"game.spec.toml\"`",
                ));
            }
            _ => {
                let own = self
                    .names
                    .own
                    .keys()
                    .chain(self.statuses.keys())
                    .chain(self.built_in_axes.keys())
                    .filter(|own| *own != name)
                    .cloned();
                let params = self
                    .grid
                    .spec
                    .iter()
                    .flat_map(|spec| spec.get("params"))
                    .flat_map(Node::keys)
                    .map(|id| format!("params.{id}"));
                let fields = ["cost", "damage", "block"].map(|field| format!("card.{field}"));
                return Err(Problem::unknown(
                    "name",
                    name,
                    own.chain(SIMULATED.map(|entry| entry.0.into())).chain(params).chain(fields),
                ));
            }
        };
        self.names.built_ins.insert(name.into(), symbol);
        Ok(symbol)
    }

    /// The shape of a built-in array, whose dimensions are now in use.
    fn built_in_shape(&mut self, dims: Dims) -> Result<Shape, Problem> {
        self.use_built_in(dims).map_err(Problem::standing_for)?;
        self.shape(dims).within(MAX_CELLS).map(|()| self.shape(dims))
    }

    fn built_in_dim(&self, name: &str) -> Dims {
        self.built_in_axes.get(name).map(|(dim, _)| *dim).into_iter().collect()
    }

    fn simulated(&mut self, name: &str, what: Simulated) -> Result<usize, Problem> {
        self.wants_auto |= self.lineup.is_none();
        let lineup = self.lineup.as_ref().ok_or_else(no_lineup)?.axes().dims();
        let counted = what.counted_by().iter().map(|dimension| self.built_in_dim(dimension)).collect::<Dims>();
        if counted.iter().count() < what.counted_by().len()
            || matches!(what, Simulated::Run(_))
                && self.grid.spec.as_ref().is_none_or(|spec| spec.get("acts").is_none())
            || !counted.is_empty() && self.grid.family() != Some(Family::Battle)
        {
            return Err(Problem::new(
                format!("there is nothing for `{name}` to count"),
                if matches!(what, Simulated::Run(_)) {
                    "it needs a spec with `acts`"
                } else {
                    "it needs a spec with cards, and policies"
                },
            ));
        }
        let dims = (0..self.grid.knobs.len()).collect::<Dims>() | lineup | counted;
        // Counts by card or source are kept sparse, so only their cells have to fit.
        self.use_built_in(dims).map_err(Problem::standing_for)?;
        self.built_in_shape(if matches!(what, Simulated::Counted(..)) { dims - counted } else { dims })?;
        let symbol = self.names.declare(Type::Integer, dims, Style { title: name.into(), ..Style::default() });
        self.names.simulated.push((symbol, what));
        self.names.about[symbol].is_sampled = true;
        Ok(symbol)
    }

    fn parameter_dims(&self, param: &str) -> Dims {
        self.grid.dims_touching(&["params", param]) | self.grid.dims_touching(&["encounters", "*", "params", param])
    }

    fn spec_at(&self, dims: Dims, position: &Position) -> Result<Node> {
        let encounter = (dims & self.built_in_dim("encounter"))
            .first()
            .map(|dim| self.names.store.space.axes[dim].labels()[position[dim]].to_string());
        Ok(self.grid.spec(dims, position, encounter.as_deref())?.0)
    }

    fn parameter(&mut self, name: &str, spec: &Node, param: &str, is_base: bool) -> Result<usize, Problem> {
        let known = || spec.get("params").into_iter().flat_map(Node::keys);
        let written = spec.at(["params", param]).ok_or_else(|| Problem::unknown("parameter", param, known()))?;
        let shape = self.built_in_shape(if is_base {
            Dims::NONE
        } else {
            self.parameter_dims(param) | self.built_in_dim("encounter")
        })?;
        let cell = |position| {
            Ok(self.spec_at(shape.dims(), &position)?.at(["params", param]).map_or(Value::Missing, Value::of_node))
        };
        let values = shape.positions(&ORIGIN).map(cell).collect::<Result<Vec<_>>>().map_err(Problem::standing_for)?;
        let ty = Type::of_all(&values).and_then(|ty| ty.join(Value::type_of_node(written))).unwrap_or(Type::Text);
        Ok(self.names.define(name, Array::new(shape, ty, values)))
    }

    fn card_field(&mut self, name: &str, spec: &Node, field: &str, is_base: bool) -> Result<usize, Problem> {
        let (field_name, card) = (field, self.built_in_dim("card"));
        let field = printed(spec).map_err(Problem::standing_for)?.field(field)?;
        let mut dims = Dims::NONE;
        if !is_base {
            dims = self.grid.dims_touching(
                &["cards", "*"].into_iter().chain(field.path.iter().map(String::as_str)).collect::<Vec<_>>(),
            );
            // A field that is a formula also follows the parameters and the card's own numbers that it reads.
            let written =
                spec.get("cards").into_iter().flat_map(Node::entries).filter_map(|(_, card)| card.at(&field.path));
            for read in written.filter(|_| field.ty.is_number()).flat_map(|formula| Formula(formula.clone()).names()) {
                if let Some(own) = read.strip_prefix("n.") {
                    dims = dims | self.grid.dims_touching(&["cards", "*", "n", own]);
                }
                let param = read.strip_prefix("params.").unwrap_or_default();
                let mut encounters = self.grid.manifest.get("encounters").into_iter().flat_map(Node::entries);
                let by_encounter = encounters.any(|(_, encounter)| encounter.at(["params", param]).is_some())
                    || !self.grid.dims_touching(&["encounters", "*", "params", param]).is_empty();
                dims = dims
                    | self.parameter_dims(param)
                    | if by_encounter { self.built_in_dim("encounter") } else { Dims::NONE };
            }
        }
        let shape = self.built_in_shape(dims | card)?;
        let (points, cards) = (shape.without(card), shape.only(card));
        let at_point = |position| {
            let printed = printed(&self.spec_at(dims, &position)?)?;
            cards.axes[0]
                .labels()
                .iter()
                .map(|id| printed.value(&field, &id.to_string(), &spec.place))
                .collect::<Result<Vec<_>>>()
        };
        let values = points
            .positions(&ORIGIN)
            .map(at_point)
            .collect::<Result<Vec<_>>>()
            .map_err(Problem::standing_for)?
            .concat();
        let ty = Type::of_all(&values).and_then(|ty| ty.join(field.ty)).unwrap_or(field.ty);
        let symbol = self.names.define(name, Array::new(shape, ty, values));
        self.names.about[symbol].labels_of = card.first().filter(|_| field_name == "id");
        Ok(symbol)
    }
}
