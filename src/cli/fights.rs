//! `ashlab fights`.

use std::path::Path;

use crate::array::ORIGIN;
use crate::experiment::{Experiment, Lab, Overrides};
use crate::expr::{Dims, Formula};
use crate::game::Finals;
use crate::render::for_spreadsheet;
use crate::simulate::{Probe, Survey, each_fight};
use crate::source::{Error, Place, Result};

pub fn fights(lab: &Lab, manifest: &Path, columns: &[String], overrides: &Overrides) -> Result<()> {
    let experiment = Experiment::load(lab, manifest, overrides)?;
    // A policy may play what a metric has solved.
    if experiment.grid.policies(Dims::NONE, &ORIGIN)?.metrics().next().is_some() {
        experiment.trial()?;
    }
    let probe = |text: &String| Probe {
        formula: Formula::new(text, &Place::of_text("--column", text)),
        over: Dims::NONE,
        baseline: Vec::new(),
        counts_values: false,
    };
    let (simulator, probes) = (experiment.simulator()?, columns.iter().map(probe).collect::<Vec<_>>());
    let (shape, survey) = (simulator.shape(), Survey::of(&*simulator, &experiment.grid, &probes)?);
    let mut writer = csv::Writer::from_writer(std::io::stdout().lock());
    let mut write = |cells: Vec<String>| {
        let written = writer.write_record(cells.iter().map(|cell| for_spreadsheet(cell)));
        written.map_err(|error| Error::failure(format!("cannot write the rows: {error}"), "check where they are sent"))
    };
    let figures = ["seed", "outcome"].into_iter().chain(Finals::NAMES);
    write(
        shape.axes.iter().map(|axis| axis.name()).chain(figures).map(String::from).chain(columns.to_vec()).collect(),
    )?;
    for position in shape.positions(&ORIGIN) {
        let seeds = experiment.grid.seeds(&position)?;
        each_fight(&*simulator, &position, &probes, survey.seeds.count, |fight| {
            let mut row: Vec<_> = shape.axes.iter().map(|axis| axis.labels()[position[axis.id]].to_string()).collect();
            row.extend([seeds.get(fight.offset).unwrap_or(0).to_string(), fight.outcome.name().into()]);
            row.extend(fight.finals.in_order().map(|figure| figure.to_string()));
            row.extend(
                fight
                    .values
                    .iter()
                    .map(|value| value.as_ref().map_or(String::new(), |value| value.to_f64().to_string())),
            );
            write(row)
        })?;
    }
    Ok(())
}
