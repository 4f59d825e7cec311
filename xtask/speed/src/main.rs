//! Times ttyward's stages and their peers on one file, in turn and in 64 KiB chunks.
//!
//! `xtask-speed FILE [NAME…]` prints a line for each contender, with its name and its MB/s.
//! `--detours FILE` prints how much of it leaves the fast path and why, and `--slowest SECONDS` the
//! slowest inputs that a search finds, as JSON.

mod contenders;
mod slow;

use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, Result, bail};
use ttyward_view::{Cleaner, Options, clean};

use crate::contenders::{ALL, Input};

const ROUNDS: usize = 7;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args().skip(1));
    let read = |path| fs::read(path).with_context(|| format!("cannot read {path}"));
    match &arguments[..] {
        [flag, path] if flag == "--detours" => detours(&read(path)?),
        [flag, seconds] if flag == "--slowest" => {
            let time = Duration::from_secs(seconds.parse()?);
            let found = slow::search(time, std::process::id().into()).into_iter();
            let rows = found.map(|it| (format!("{:?}", it.view), it.redacts, it.start, it.unit));
            println!("{}", serde_json::to_string(&Vec::from_iter(rows))?);
        }
        [path, names @ ..] => time(read(path)?, names),
        [] => bail!("name an input file"),
    }
    Ok(())
}

fn detours(raw: &[u8]) {
    let mut cleaner = Cleaner::new(&Options::default());
    raw.chunks(contenders::CHUNK).for_each(|chunk| _ = cleaner.feed(chunk));
    for (reason, bytes) in cleaner.detours() {
        println!("{reason} {}", 100.0 * bytes as f64 / raw.len() as f64);
    }
}

fn time(raw: Vec<u8>, names: &[String]) {
    let input = Input { text: clean(&raw, &Options::default()).0.into(), raw };
    let chosen: Vec<_> = ALL
        .iter()
        .filter(|(name, _)| names.is_empty() || names.iter().any(|wanted| wanted == name))
        .collect();
    let mut speeds = vec![Vec::new(); chosen.len()];
    // Each round times every contender, so that a change in load falls on all of them.
    for _ in 0..ROUNDS {
        for ((_, contender), speeds) in chosen.iter().zip(&mut speeds) {
            let started = Instant::now();
            let bytes = contender(&input);
            speeds.push(bytes as f64 / 1e6 / started.elapsed().as_secs_f64());
        }
    }
    for ((name, _), mut speeds) in chosen.into_iter().zip(speeds) {
        speeds.sort_by(f64::total_cmp);
        println!("{name} {:.1}", speeds[ROUNDS / 2]);
    }
}
