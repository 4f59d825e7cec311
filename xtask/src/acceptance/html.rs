//! Reads a run's text back from its HTML report, with a reader that shares nothing with the writer.

use anyhow::{Context, Result, ensure};

use super::sink::{Arrival, Trial, surroundings};
use crate::inert;
use crate::product::Output;
use crate::report::same_text;

/// What `report` gives back, under the run's own budget.
pub(super) fn exported_text(trial: &Trial) -> Result<Arrival> {
    let ran = trial.run(&["--json"])?;
    let record = ran.json()?;
    let budget = record["budget_bytes"].as_u64().map_or("none".into(), |bytes| bytes.to_string());
    let id = record["run_id"].as_str().context("no run id")?;
    let mut report = trial.sandbox.command(trial.product.path());
    let output = Output::of(report.args(["report", id, "--output", "-", "--budget", &budget]))?;
    ensure!(output.code == 0, "{}", output.summary());

    let page = inert::check(&output.stdout, surroundings(trial.case))?;
    let body = between(page, "<main>", "</main>").context("the page has no body")?;
    let command = between(body, "id=\"command\">", "</dd>").context("the page has no command")?;
    let visible = text_of(&body.replacen(command, "", 1))?;
    inert::check(visible.as_bytes(), surroundings(trial.case))?;
    for finding in record["findings"].as_array().context("the record has no `findings`")? {
        let rule = &finding["rule"];
        ensure!(body.contains(&format!("data-rule={rule}")), "the page does not list {rule}");
    }
    let stream = |name: &str| -> Result<String> {
        let rows = between(body, &format!("<div id=\"{name}\">"), "</div>").unwrap_or_default();
        let rows = rows.split("<samp").filter_map(|row| between(row, ">", "</samp>"));
        let text = rows.map(text_of).collect::<Result<String>>()?;
        same_text(record[name]["text"].as_str().unwrap_or_default(), &text)?;
        Ok(text)
    };
    Ok(Arrival {
        stdout: stream("stdout")?,
        stderr: stream("stderr")?,
        visible,
        exit: ran.code,
        elapsed: ran.elapsed,
        ..Arrival::default()
    })
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// Drops tags and decodes numeric references, which are the only kind that the page may hold.
fn text_of(mut html: &str) -> Result<String> {
    let mut text = String::new();
    while let Some(at) = html.find(['<', '&']) {
        text += &html[..at];
        let is_tag = html[at..].starts_with('<');
        let (inside, rest) =
            html[at + 1..].split_once(if is_tag { '>' } else { ';' }).context("unescaped text")?;
        if !is_tag {
            let code = inside.strip_prefix('#').and_then(|digits| digits.parse().ok());
            text.push(code.and_then(char::from_u32).context("a bad character reference")?);
        }
        html = rest;
    }
    Ok(text + html)
}
