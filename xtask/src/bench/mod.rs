//! Measures speed against peers: in one process, as whole processes, and in what a model reads.

mod causes;
mod fleet;
mod inputs;
mod logs;
mod processes;
mod slowest;
mod stages;
mod tokens;

use std::path::Path;

use anyhow::Result;

use crate::product::Product;
use crate::report::{Tally, print_table};

type Part = fn(&Product, &mut Targets) -> Result<()>;

pub(crate) fn run(product: &Product, filter: Option<&str>, data: Option<&Path>) -> Result<bool> {
    let parts: [(&str, Part); 6] = [
        ("stages", stages::run),
        ("slowest", slowest::run),
        ("start-up", processes::start_up),
        ("scaling", processes::scaling),
        ("tokens", tokens::run),
        ("fleet", |product, _| fleet::run(product)),
    ];
    let mut targets = Targets::default();
    for (name, part) in parts {
        if filter.is_none_or(|filter| name.contains(filter)) {
            println!("\n== {name}");
            part(product, &mut targets)?;
        }
    }
    if filter.is_none_or(|filter| "logs".contains(filter)) {
        println!("\n== logs");
        logs::run(product, data, &mut targets)?;
    }
    if filter.is_none_or(|filter| "causes".contains(filter)) {
        println!("\n== causes");
        match data {
            Some(data) => causes::run(product, data, &mut targets)?,
            None => println!("skipped, as --data was not given"),
        }
    }
    if targets.rows.is_empty() {
        return Ok(
            filter.is_some_and(|filter| "tokens".contains(filter) || "fleet".contains(filter))
        );
    }
    println!("\n== targets");
    targets.rows.insert(0, ["ratio", "measured", "target", ""].map(String::from).into());
    print_table(&targets.rows);
    Ok(targets.tally.finish())
}

/// Ratios, each against what it should reach.
#[derive(Default)]
struct Targets {
    rows: Vec<Vec<String>>,
    tally: Tally,
}

impl Targets {
    fn at_least(&mut self, name: &str, ratio: f64, least: f64) {
        self.add(name, ratio, format!(">= {least}"), ratio >= least);
    }

    fn at_most(&mut self, name: &str, ratio: f64, most: f64) {
        self.add(name, ratio, format!("<= {most}"), ratio <= most);
    }

    fn add(&mut self, name: &str, ratio: f64, target: String, met: bool) {
        let verdict = if met { Ok(()) } else { Err(anyhow::anyhow!("{ratio:.2} is not {target}")) };
        let result = self.tally.record(name, verdict);
        self.rows.push(vec![name.into(), format!("{ratio:.2}"), target, result]);
    }
}
