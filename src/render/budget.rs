//! What one report, or all the messages of one threshold, may spend.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use tera::{Context, Kwargs, State, Tera, TeraResult, Value as Shown};

use super::guards::{GROWN, KEPT, LOOPED, PASSED, PRINTED, guarded};
use crate::source::{Error, Place, Problem, Result, work};

/// A step is one turn of a loop, one stretch of plain text, or a share of a long value.
const MAX_STEPS: u64 = 10_000_000;
const MAX_PRINTED_BYTES: u64 = 128 << 20;
const MAX_VALUE_BYTES: u64 = 64 << 20;
const BYTES_PER_ITEM: u64 = 4;
const BYTES_PER_STEP: u64 = 1024;

/// It stops counting once it is past the limit, since lists that share their items can be vast.
fn size(value: &Shown, total: &mut u64) {
    *total += BYTES_PER_ITEM + value.as_str().map_or(0, str::len) as u64;
    for item in value.as_array().into_iter().flatten().chain(value.as_map().into_iter().flat_map(|map| map.values())) {
        if *total > MAX_VALUE_BYTES {
            return;
        }
        size(item, total);
    }
}

fn size_of(value: &Shown) -> u64 {
    let mut total = 0;
    size(value, &mut total);
    total
}

/// What `replace` or `join` would add to a value.
fn growth(value: &Shown, arguments: &Kwargs) -> u64 {
    let text = |name: &'static str| arguments.get::<&str>(name).ok().flatten().unwrap_or_default();
    let gaps = value.as_array().map(<[Shown]>::len).or(value.as_str().map(|whole| whole.matches(text("from")).count()));
    gaps.unwrap_or(0) as u64 * text("to").len().max(text("sep").len()) as u64
}

#[derive(Default)]
struct Spending {
    steps: AtomicU64,
    printed: AtomicU64,
    /// Why it stopped, and the number of the place.
    overrun: OnceLock<(Problem, usize)>,
}

/// What passing a guard costs.
#[derive(Default)]
struct Cost {
    steps: u64,
    printed: u64,
    /// The size of the value at hand.
    bytes: u64,
}

impl Spending {
    fn add(&self, cost: Cost) -> Result<(), Problem> {
        let spent = |total: &AtomicU64, more: u64| total.fetch_add(more, Ordering::Relaxed) + more;
        let steps = spent(&self.steps, cost.steps + cost.bytes / BYTES_PER_STEP);
        let (what, hint) = if cost.bytes > MAX_VALUE_BYTES {
            (
                format!("{} MiB in one value", MAX_VALUE_BYTES >> 20),
                "print the parts one by one, and do not join them up",
            )
        } else if spent(&self.printed, cost.printed) > MAX_PRINTED_BYTES {
            (
                format!("{} MiB of text", MAX_PRINTED_BYTES >> 20),
                "print less here; a table's CSV file has all of its rows",
            )
        } else if steps > MAX_STEPS {
            (format!("{MAX_STEPS} steps"), "loop over less, or work the figure out in a metric")
        } else {
            return Ok(work::report("steps of a template", steps, MAX_STEPS)?);
        };
        Err(Problem::new(format!("this template is past the limit of {what}"), hint))
    }
}

/// Templates that stop at their budget.
pub struct Budgeted {
    plain: Tera,
    guarded: Tera,
    spending: Arc<Spending>,
    places: Vec<Place>,
}

impl Budgeted {
    /// `own` are the user's among the templates of `plain`: each one's name and text. `locate` finds a place in one.
    pub fn new<'a>(
        plain: Tera,
        own: impl IntoIterator<Item = (&'a str, &'a str)>,
        locate: impl Fn(&str, usize) -> Place,
    ) -> TeraResult<Budgeted> {
        type Pricing = fn(&Shown, &Kwargs) -> Cost;
        let pricings: [(&str, Pricing); 5] = [
            (LOOPED, |items, _| Cost { steps: items.len().unwrap_or(0) as u64, ..Cost::default() }),
            (KEPT, |value, _| Cost { bytes: size_of(value), ..Cost::default() }),
            (PRINTED, |value, _| Cost { printed: size_of(value), bytes: size_of(value), steps: 0 }),
            (PASSED, |length, _| Cost { steps: 1, printed: length.as_u64().unwrap_or(0), bytes: 0 }),
            (GROWN, |value, arguments| Cost { bytes: size_of(value) + growth(value, arguments), ..Cost::default() }),
        ];
        let (mut tera, spending, mut places) = (plain.clone(), Arc::<Spending>::default(), Vec::new());
        for (name, price) in pricings {
            let spending = spending.clone();
            tera.register_filter(name, move |value: &Shown, arguments: Kwargs, _: &State| -> TeraResult<Shown> {
                if let Err(problem) = spending.add(price(value, &arguments)) {
                    _ = spending.overrun.set((problem, arguments.must_get("at")?));
                    return Err(tera::Error::message("over budget"));
                }
                Ok(if name == PASSED { "".into() } else { value.clone() })
            });
        }
        let guard = |(name, text): (&'a str, &str)| {
            let mut number = |at: usize| {
                places.push(locate(name, at));
                places.len() - 1
            };
            (name, guarded(text, &mut number))
        };
        tera.add_raw_templates(own.into_iter().map(guard).collect::<Vec<_>>())?;
        Ok(Budgeted { plain, guarded: tera, spending, places })
    }

    /// `explain` places any other error in the text as it was written.
    pub fn render(&self, name: &str, context: &Context, explain: impl Fn(&tera::Error) -> Error) -> Result<String> {
        let rendered = self.spending.overrun.get().is_none().then(|| self.guarded.render(name, context));
        match (rendered, self.spending.overrun.get()) {
            (_, Some((problem, at))) => Err(problem.clone().maybe_at(self.places.get(*at))),
            (Some(Ok(text)), _) => Ok(text),
            // Without its guards it fails at the same point, and so within the budget.
            _ => self.plain.render(name, context).map_err(|error| explain(&error)),
        }
    }
}

#[cfg(test)]
#[test]
fn guards_change_no_text() {
    for text in [
        "a {{ 1 + 2 }} b {{- 'x' ~ \"}} %}\" -}}  c {#- {{ note #}  {% set m = {'k': {'j': 1} } %}{{ m['k'].j }}",
        "{% for k, v in {'a': [1, 2]} -%}\n {{k}}{% for x in v | reverse %} {{ loop.index }}:{{x}} {%- endfor %} \n{%- endfor %}",
        "{% for x in [] %}a{% else %} b {% endfor %}{% for x in [1] if false else [2, 3] %}{% if x == 3 %}{% break %}{% endif %}{{ x }}{% endfor %}",
        "{{ [x * 2 for x in range(end=5) if x is odd] | join(sep='|') | replace(from='|', to='\\'<') }}{{ ['<'] | join() | safe }}",
        "{% raw %} {{ for }} {% if {%- endraw %} é {% set s | upper %} x {{ '<' }} {% endset %}{{ s }}{% set u = nothing | default(value=1) %}{{ u }}",
        "{% component tag(n) %} <{{ n }}> {% endcomponent %}{{ <tag n={1} /> }}{% set t = <tag n={2} /> %}{{ t }}",
        "{% extends 'parent' %}\n{# why #}\n{% block b %} {{ super() }} more {% include 'part' %}{% endblock %}\n",
    ] {
        let mut tera = Tera::new();
        tera.autoescape_on([""]);
        tera.add_raw_templates([("parent", "({% block b %}base{% endblock %})"), ("part", "p"), ("t", text)]).unwrap();
        let both = Budgeted::new(tera, [("t", text)], |_, _| Place::of_text("t", text)).unwrap();
        let [plain, guarded] = [&both.plain, &both.guarded].map(|tera| tera.render("t", &Context::new()).unwrap());
        assert!(plain == guarded && !both.places.is_empty(), "{text}\n{plain}\n{guarded}");
    }
}
