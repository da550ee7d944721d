//! The figures of a manifest that has none: a table for each set of dimensions, and a chart where one reads well.

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::plan::Names;
use crate::array::Shape;
use crate::expr::Dims;
use crate::render::Lang;
use crate::source::{Node, Place};

const MAX_CHARTS: usize = 6;
const MAX_SPREAD: usize = 16;
const MAX_PANELS: usize = 8;
/// Seven solvers' milestones.
const MAX_CONVERGENCE: usize = 200;
const MAX_LINES: usize = 7;
const MAX_BARS: usize = 60;
const MAX_POINTS: usize = 2000;

fn chart(shape: &Shape) -> Option<&'static str> {
    let is_sweep =
        shape.axes.first().is_some_and(|axis| axis.ty.is_number() && axis.len() > 2) && shape.cells() <= MAX_POINTS;
    match &shape.axes[..] {
        [_, _, series] if is_sweep && series.len() <= MAX_LINES && shape.axes[1].len() <= MAX_PANELS => Some("line"),
        [_] if is_sweep => Some("line"),
        [_, series] if is_sweep && series.len() <= MAX_LINES => Some("line"),
        [rows] if (2..=MAX_BARS).contains(&rows.len()) => Some("bar"),
        [rows, columns] if rows.len() <= MAX_BARS && columns.len() <= 2 * MAX_SPREAD => Some("heatmap"),
        // The first dimension makes panels, which the report's picker chooses among.
        [panels, rows, columns]
            if panels.len() <= MAX_PANELS && rows.len() <= MAX_SPREAD && columns.len() <= MAX_SPREAD =>
        {
            Some("heatmap")
        }
        _ => None,
    }
}

pub fn default_figures(names: &Names, data_axes: &[String], lang: Lang, place: &Place) -> Vec<(String, Node)> {
    let shown = names.shown_metrics().filter(|(name, _)| !name.contains('`'));
    let mut groups: IndexMap<Dims, Vec<(&str, usize)>> = IndexMap::new();
    shown.for_each(|(name, symbol)| groups.entry(names.about[*symbol].symbol.dims).or_default().push((name, *symbol)));
    // The table with most in it, that still fits a screen, is the one that `run` prints.
    let worth = |dims: &Dims, members: usize| (names.store.space.only(*dims).cells() <= 200, !dims.is_empty(), members);
    let main = groups
        .iter()
        .enumerate()
        .rev()
        .max_by_key(|(_, (dims, members))| worth(dims, members.len()))
        .map(|(index, _)| index);
    main.inspect(|&main| groups.move_index(main, 0));

    let (mut figures, mut charts): (IndexMap<String, Json>, _) = (IndexMap::new(), 0);
    let mut add = |stem: &str, figure: Json| {
        let stem: String =
            stem.chars().take(50).map(|mark| if mark.is_alphanumeric() || mark == '-' { mark } else { '_' }).collect();
        let ids = (1..).map(|copy| if copy == 1 { stem.clone() } else { format!("{stem}-{copy}") });
        let id = ids.into_iter().find(|id| !figures.keys().any(|taken| taken.to_lowercase() == id.to_lowercase()));
        figures.extend(id.map(|id| (id, figure)));
    };
    for (dims, members) in groups {
        let shape = names.store.space.only(dims);
        let formulas: Vec<String> = members.iter().map(|(name, _)| format!("`{name}`")).collect();
        let titles: Vec<&str> = shape.axes.iter().map(|axis| axis.title.as_str()).collect();
        let mut table = json!({ "kind": "table", "of": formulas, "title": lang.phrase("by", &[&titles.join(" × ")]) });
        match (&shape.axes[..], &members[..]) {
            ([], _) => table["title"] = lang.word("summary").into(),
            // A card with no numbers is still a row of its sheet.
            ([only], _) if data_axes.iter().any(|name| name == only.name()) => table["drop_empty"] = false.into(),
            ([_, .., last], [(_, symbol)]) if last.len() <= MAX_SPREAD => {
                (table["columns"], table["title"]) =
                    (last.name().into(), names.about[*symbol].style.title.as_str().into());
            }
            _ => {}
        }
        add(&if dims.is_empty() { "summary".into() } else { format!("by-{}", shape.names().join("-")) }, table);
        let first_number =
            members.iter().zip(&formulas).find(|((_, symbol), _)| names.about[*symbol].symbol.ty.is_number());
        if let (Some(((name, _), formula)), Some("iteration"), true) =
            (first_number, shape.names().last().copied(), shape.cells() <= MAX_CONVERGENCE)
        {
            add(
                &format!("chart-{name}"),
                json!({ "kind": "line", "of": formula, "title": name, "x": "iteration", "x_log": true, "y_log": true }),
            );
        } else if let (Some(((name, symbol), formula)), Some(kind), true) =
            (first_number, chart(&shape), charts < MAX_CHARTS)
        {
            add(
                &format!("chart-{name}"),
                json!({ "kind": kind, "of": formula, "title": names.about[*symbol].style.title }),
            );
            charts += 1;
        }
    }
    figures.into_iter().map(|(id, figure)| (id, Node::from_json(&figure, place))).collect()
}
