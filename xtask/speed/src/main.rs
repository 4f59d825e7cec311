//! Times ttyward's stages and their peers on one file, in turn and in 64 KiB chunks.
//!
//! `xtask-speed FILE [NAME…]` prints a line for each contender, with its name and its MB/s.

mod contenders;

use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result};
use ttyward_view::{Options, clean};

use crate::contenders::{ALL, Input};

const ROUNDS: usize = 7;

fn main() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let path = arguments.next().context("name an input file")?;
    let names: Vec<_> = arguments.collect();
    let raw = fs::read(&path).with_context(|| format!("cannot read {path}"))?;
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
    Ok(())
}
