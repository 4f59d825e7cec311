//! Checks the MCP server and proxy with the official clients, and the examples in the docs.

mod client;
mod everything;
mod examples;
mod hostile;
mod real_servers;
mod serve;
pub(crate) mod tools;

use anyhow::{Result, ensure};

use self::client::{CLIENTS, Setup};
use self::tools::Tools;
use crate::product::Product;
use crate::report::Tally;

/// Takes the name and the outcome of each check.
type Record<'a> = &'a mut dyn FnMut(&str, Result<()>);
/// Fails as a whole only if its checks cannot start.
type Suite = fn(&Setup, Record) -> Result<()>;

const SUITES: [(&str, Suite); 4] = [
    ("serve", serve::check),
    ("everything", everything::check),
    ("real", real_servers::check),
    ("hostile", hostile::check),
];

pub(crate) fn run(product: &Product, filter: Option<&str>) -> Result<bool> {
    let tools = Tools::install()?;
    let mut tally = Tally::default();
    let mut group = |group: &str, checks: &dyn Fn(Record) -> Result<()>| {
        if filter.is_some_and(|filter| !group.contains(filter)) {
            return;
        }
        let mut record = |name: &str, result| {
            let name = format!("{group}/{name}");
            println!("{:4}  {name}", tally.record(&name, result));
        };
        if let Err(error) = checks(&mut record) {
            record("start", Err(error));
        }
    };

    group("lint", &|record| {
        tools.lint(record);
        Ok(())
    });
    group("examples", &|record| examples::check(product, &tools, record));
    for (name, suite) in SUITES {
        for client in &CLIENTS {
            let setup = Setup { product, tools: &tools, client };
            group(&format!("{name}/{}", client.name), &|record| suite(&setup, record));
        }
    }
    Ok(tally.finish())
}

fn has(text: &str, wanted: &str) -> Result<()> {
    ensure!(text.contains(wanted), "{wanted:?} is missing from {text:?}");
    Ok(())
}

fn lacks(text: &str, unwanted: &str) -> Result<()> {
    ensure!(!text.contains(unwanted), "{unwanted:?} is in {text:?}");
    Ok(())
}
