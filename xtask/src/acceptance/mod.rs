//! Sends every fixture through the real binary and checks it at every sink.

mod case;
mod expect;
mod frame;
mod html;
mod sink;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{iter, thread};

use anyhow::{Context, Result, ensure};

use self::case::{Case, Source};
use self::sink::{Arrival, SINKS, Sink, Trial};
use crate::product::{Product, Sandbox};
use crate::report::{Tally, print_table};

/// The slow cases mostly sleep, so more can run than there are cores.
const CASES_PER_CORE: usize = 2;

pub(crate) fn run(product: &Product, filter: Option<&str>) -> Result<bool> {
    let mut cases = case::load(&crate::root().join("fixtures"))?;
    cases.retain(|case| filter.is_none_or(|filter| case.name.contains(filter)));
    ensure!(!cases.is_empty(), "no fixture matches {:?}", filter.unwrap_or_default());

    let mut tally = Tally::default();
    let heading = iter::once("fixture").chain(SINKS.iter().map(|sink| sink.name));
    let mut rows = vec![heading.map(String::from).collect()];
    for (case, results) in iter::zip(&cases, in_parallel(&cases, |case| try_case(product, case))) {
        let cells = iter::zip(SINKS, results).map(|(sink, result)| match result {
            Some(result) => tally.record(&format!("{} at {}", case.name, sink.name), result),
            None => "-".into(),
        });
        rows.push(iter::once(case.name.clone()).chain(cells).collect());
    }
    print_table(&rows);
    Ok(tally.finish())
}

/// The bytes of each case that has fixed ones.
pub(crate) fn fixed_inputs() -> Result<Vec<Vec<u8>>> {
    let bytes = |case: Case| match case.source {
        Source::Bytes(bytes) => Some(bytes),
        Source::Script(_) => None,
    };
    Ok(case::load(&crate::root().join("fixtures"))?.into_iter().filter_map(bytes).collect())
}

/// One result for each sink; none where the case cannot reach it.
fn try_case(product: &Product, case: &Case) -> Vec<Option<Result<()>>> {
    let mut first_text: Option<(&str, String)> = None;
    let mut try_sink = |sink: &Sink| {
        let arrival = deliver(product, case, sink)?;
        // Fixed bytes must read the same everywhere, even if the case spells out no text.
        if matches!(case.source, Source::Bytes(_)) {
            let (name, text) = first_text.get_or_insert((sink.name, arrival.stdout.clone()));
            expect::text_is(&arrival, text, &arrival.stdout)
                .with_context(|| format!("not the text that reached {name}"))?;
        }
        Ok(())
    };
    SINKS.iter().map(|sink| (sink.accepts)(case).then(|| try_sink(sink))).collect()
}

fn deliver(product: &Product, case: &Case, sink: &Sink) -> Result<Arrival> {
    let sandbox = Sandbox::new()?;
    let started = Instant::now();
    let arrival = (sink.deliver)(&Trial { product, sandbox: &sandbox, case })?;
    expect::check(case, &arrival)?;

    let wait = Duration::try_from_secs_f64(case.expect.wait_s.unwrap_or(0.0))?;
    thread::sleep(wait.saturating_sub(started.elapsed()));
    expect::check_files(&case.expect, &sandbox.work())?;
    Ok(arrival)
}

/// Maps `items` on several threads and keeps their order.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || {
        let claimed = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|i| Some((i, work(items.get(i)?)))).collect::<Vec<_>>()
    };
    let threads = CASES_PER_CORE * thread::available_parallelism().map_or(1, usize::from);
    let mut results: Vec<_> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a check panicked")).collect()
    });
    results.sort_by_key(|(i, _)| *i);
    results.into_iter().map(|(_, result)| result).collect()
}
