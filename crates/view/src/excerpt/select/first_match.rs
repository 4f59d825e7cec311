//! Finds the first of a list of patterns that matches anywhere in a line.
//!
//! A `RegexSet` would find them all. This drops the later patterns as soon as one has matched, builds
//! no other engine, and lets all threads share the states that it has made.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input};
use regex_syntax::hir::{Hir, Look};

/// The bytes for the states. With fewer, varied logs keep pushing them out.
const STATES: usize = 8 << 20;

pub(super) struct FirstMatch {
    automaton: DFA,
    states: Cache,
}

impl FirstMatch {
    pub(super) fn new<'a>(patterns: impl Iterator<Item = &'a str>) -> Self {
        let syntax = syntax::Config::new().unicode(false).utf8(false);
        let parse =
            |pattern: &str| syntax::parse_with(pattern, &syntax).expect("a fixed pattern is valid");
        // All are made to start at the line's start, where the earlier pattern is preferred.
        let patterns = Vec::from_iter(patterns.map(parse).map(|pattern| {
            match pattern.properties().look_set_prefix().contains(Look::Start) {
                true => pattern,
                false => Hir::concat(vec![parse("(?s:.)*?"), pattern]),
            }
        }));
        let plain = thompson::Config::new().utf8(false).which_captures(WhichCaptures::None);
        let steps = thompson::Compiler::new().configure(plain).build_many_from_hir(&patterns);
        let automaton = DFA::builder()
            .configure(DFA::config().cache_capacity(STATES))
            .build_from_nfa(steps.expect("the fixed patterns are small"))
            .expect("the states have room");
        Self { states: automaton.create_cache(), automaton }
    }

    pub(super) fn find(&mut self, line: &[u8]) -> Option<usize> {
        let line = Input::new(line).anchored(Anchored::Yes);
        let found = self.automaton.try_search_fwd(&mut self.states, &line);
        Some(found.expect("it is set never to give up")?.pattern().as_usize())
    }
}
