//! Where each value of a session stood, as digests, so that no secret is kept in clear.
//!
//! It is a log of records of one size. So a result only adds to its end, and a question is one pass
//! over it.

use std::collections::HashMap;

use sha2::{Digest, Sha256};

/// A tag and then a digest, or a part of a tool's name.
const RECORD: usize = 12;
/// Past this, the older half is forgotten, but for what the user has named.
const MOST_BYTES: usize = 6 << 20;
const LONGEST_TOOL: usize = 4 * (RECORD - 1);

pub(super) type Key = [u8; RECORD - 1];

/// Where a value stood. The numbers are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Standing {
    /// In the running text of a result.
    Prose = 1,
    /// As a field of a record, as what a program's own error lacks, or first in the agent's own call.
    Plain = 2,
    /// The user named it, or said yes to it.
    Named = 3,
    /// The agent has read this page.
    Visited = 4,
    /// It came from prose, and the agent has put it in a manifest.
    Planted = 5,
}

/// The records that begin a result: the first of its tool's name, for two kinds of result, and more.
const OWN_RESULT: u8 = 16;
const OUTSIDERS_RESULT: u8 = 17;
const MORE_OF_NAME: u8 = 18;

/// What one agent session has seen.
#[derive(Clone, Default)]
pub struct Memory {
    records: Vec<u8>,
    /// How many bytes it was made from, unless some have been forgotten since.
    loaded: Option<usize>,
}

/// A result, by its number in the session and the place of its records.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Source {
    pub(super) number: usize,
    at: usize,
}

/// The standings that some values have had, each with the result that first gave it.
pub(super) struct Recalled {
    standings: HashMap<Key, Vec<(u8, Source)>>,
    pub(super) last_outsider: Option<Source>,
}

pub(super) fn key(value: &str) -> Key {
    let digest = Sha256::digest(value);
    std::array::from_fn(|index| digest[index])
}

impl Memory {
    /// The memory that these bytes were saved from.
    pub fn from_bytes(mut records: Vec<u8>) -> Self {
        let whole = records.len() - records.len() % RECORD;
        let loaded = (whole == records.len()).then_some(whole);
        records.truncate(whole);
        Self { records, loaded }
    }

    /// All of its bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.records
    }

    /// The bytes that follow those it was made from. `None` means that all must be saved anew.
    pub fn added(&self) -> Option<&[u8]> {
        Some(&self.records[self.loaded?..])
    }

    /// Also knows the values that `other` knows, though not that it has read outsiders' text.
    pub fn include(&mut self, other: &Self) {
        for record in other.records.chunks_exact(RECORD) {
            self.records.push(if record[0] == OUTSIDERS_RESULT { OWN_RESULT } else { record[0] });
            self.records.extend(&record[1..]);
        }
    }

    pub(super) fn begin_result(&mut self, tool: &str, is_outsiders: bool) {
        let mut tag = if is_outsiders { OUTSIDERS_RESULT } else { OWN_RESULT };
        let name =
            if tool.is_empty() { "tool" } else { &tool[..tool.floor_char_boundary(LONGEST_TOOL)] };
        for part in name.as_bytes().chunks(RECORD - 1) {
            self.records.push(std::mem::replace(&mut tag, MORE_OF_NAME));
            self.records.extend(part.iter().chain(&[0; RECORD]).take(RECORD - 1));
        }
    }

    /// Adds those that are not known so already.
    pub(super) fn add(&mut self, values: impl IntoIterator<Item = (Key, Standing)>) {
        let values = Vec::from_iter(values);
        let mut known = self.recall(values.iter().map(|(key, _)| *key));
        for (key, standing) in values {
            let standings = known.standings.entry(key).or_default();
            if !standings.iter().any(|(tag, _)| *tag == standing as u8) {
                standings.push((standing as u8, Source::default()));
                self.records.extend([standing as u8].iter().chain(&key));
            }
        }
        if self.records.len() > MOST_BYTES {
            self.forget_older_half(known.last_outsider.is_some());
        }
    }

    fn forget_older_half(&mut self, has_read_outsiders: bool) {
        let newer = self.records.split_off(self.records.len() - MOST_BYTES / 2);
        let older = std::mem::take(&mut self.records);
        self.begin_result("an earlier call", has_read_outsiders);
        let named = older.rchunks_exact(RECORD).filter(|record| record[0] == Standing::Named as u8);
        self.records.extend(named.take(MOST_BYTES / 4 / RECORD).flatten().chain(&newer));
        self.loaded = None;
    }

    pub(super) fn recall(&self, keys: impl IntoIterator<Item = Key>) -> Recalled {
        let standings = HashMap::from_iter(keys.into_iter().map(|key| (key, Vec::new())));
        // Most records are passed over by their first two bytes.
        let mut is_wanted = vec![false; 1 << 16];
        let slot = |key: &[u8]| usize::from(key[0]) << 8 | usize::from(key[1]);
        for key in standings.keys() {
            is_wanted[slot(key)] = true;
        }
        let (mut recalled, mut source) =
            (Recalled { standings, last_outsider: None }, Source::default());
        for (index, record) in self.records.chunks_exact(RECORD).enumerate() {
            let (tag, key) = (record[0], &record[1..]);
            if tag == OWN_RESULT || tag == OUTSIDERS_RESULT {
                source = Source { number: source.number + 1, at: index * RECORD };
                recalled.last_outsider =
                    (tag == OUTSIDERS_RESULT).then_some(source).or(recalled.last_outsider);
            } else if is_wanted[slot(key)]
                && let Some(standings) = recalled.standings.get_mut(key)
            {
                standings.push((tag, source));
            }
        }
        recalled
    }

    pub(super) fn tool_of(&self, source: Source) -> Vec<u8> {
        let records = self.records[source.at..].chunks_exact(RECORD).enumerate();
        let parts = records.take_while(|(index, record)| *index == 0 || record[0] == MORE_OF_NAME);
        parts.flat_map(|(_, record)| &record[1..]).copied().filter(|&byte| byte != 0).collect()
    }
}

impl Recalled {
    pub(super) fn stood(&self, value: &str, standing: Standing) -> Option<Source> {
        self.standings
            .get(&key(value))?
            .iter()
            .find(|(tag, _)| *tag == standing as u8)
            .map(|(_, it)| *it)
    }

    pub(super) fn is_trusted(&self, value: &str) -> bool {
        self.stood(value, Standing::Plain).or(self.stood(value, Standing::Named)).is_some()
    }
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}

#[test]
fn a_flood_is_bounded_and_leaves_what_the_user_named() {
    let mut memory = Memory::from_bytes(Vec::new());
    memory.add([(key("mine"), Standing::Named)]);
    memory.begin_result("WebFetch", true);
    memory.add(
        (0..600_000_u32)
            .map(|n| (std::array::from_fn(|at| n.to_le_bytes()[at % 4]), Standing::Prose)),
    );
    let recalled = memory.recall([key("mine")]);
    assert!(memory.bytes().len() < MOST_BYTES && memory.added().is_none());
    assert!(recalled.is_trusted("mine") && recalled.last_outsider.is_some());
}
