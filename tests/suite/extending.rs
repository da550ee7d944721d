//! A metric and a renderer from outside the crate.

use ashlab::{
    DimensionName, Error, FigureData, FigurePlan, Format, Formula, Lab, Metric, MetricPlan, Problem, Renderer, Slice,
    Value,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::project::{ASH, ASH_SEEDS, Project, numbers};

/// The middle value.
#[derive(Deserialize, JsonSchema)]
struct Median {
    of: Formula,
    over: DimensionName,
}

impl Metric for Median {
    const KIND: &'static str = "median";

    fn plan(&self, plan: &mut MetricPlan) -> Result<(), Error> {
        let ty = plan.numbers(&self.of, &[&self.over])?;
        plan.output("", ty, &[])
    }

    fn compute(&self, slice: &Slice) -> Result<Vec<Vec<Value>>, Problem> {
        let mut values = slice.input(0).to_vec();
        values.sort();
        Ok(vec![vec![values[values.len() / 2].clone()]])
    }
}

/// A line of stars for each label.
#[derive(Deserialize, JsonSchema)]
struct Stars {
    of: Formula,
}

impl Renderer for Stars {
    const KIND: &'static str = "stars";

    fn plan(&self, plan: &mut FigurePlan) -> Result<(), Error> {
        plan.input(&self.of)
    }

    fn formats(&self) -> Vec<Format> {
        vec![Format::Markdown]
    }

    fn render(&self, data: &FigureData, _: Format) -> Result<Vec<u8>, Problem> {
        let array = data.array(&self.of)?;
        let lines = array.dimensions()[0].labels().iter().zip(array.values());
        Ok(lines
            .map(|(label, count)| format!("{label} {}\n", "★".repeat(count.to_i64().unwrap_or(0) as usize)))
            .collect::<String>()
            .into())
    }
}

#[test]
fn another_crate_adds_a_metric_and_a_renderer() {
    let project = Project::from("book");
    let manifest = format!(
        "format = 2\n{ASH}{ASH_SEEDS}metrics.typical = {{ kind = 'median', of = 'wins', over = 'encounter' }}
        figures.stars = {{ kind = 'stars', of = 'typical // 8' }}"
    );
    project.write("m.toml", manifest);
    let lab = Lab::new().with_metric::<Median>().with_renderer::<Stars>();
    let results = lab.run(project.path("m.toml"), project.path("out")).unwrap();
    assert_eq!(numbers(&results, "typical"), [11.0, 16.0, 0.0, 0.0, 9.0, 9.0]);
    assert!(project.read("out/m/report.md").contains("greedy ★\ntank ★★\n"));

    assert!(Lab::new().run(project.path("m.toml"), project.path("out")).unwrap_err().is_bad_input());
    project.edit("m.toml", "over =", "ovr =");
    assert!(
        lab.run(project.path("m.toml"), project.path("out")).unwrap_err().to_string().contains("did you mean `over`?")
    );
}
