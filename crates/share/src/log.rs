//! Reading a log, and appending to it.

use std::collections::{HashMap, HashSet};
use std::io::{Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use ttyward_envelope::{Message, TraceEntry};

use crate::git::{MAX_OUTPUT, until_won};
use crate::{Repository, ShareError};

pub(crate) const FILE: &str = "log.jsonl";
/// The longest line. JSON may spell a byte with six.
const MAX_LINE: usize = 512 * 1024;

/// A kind of record, and where its log is.
pub(crate) trait Record: Serialize + DeserializeOwned + PartialEq {
    const NAME: &str;

    fn id(&self) -> &str;

    fn fits(&self) -> bool {
        true
    }

    fn log() -> String {
        format!("refs/ttyward/{}", Self::NAME)
    }
}

impl Record for Message {
    const NAME: &str = "msg";

    fn id(&self) -> &str {
        &self.id
    }

    fn fits(&self) -> bool {
        self.is_within_limits()
    }
}

impl Record for TraceEntry {
    const NAME: &str = "trace";

    fn id(&self) -> &str {
        &self.entry_id
    }
}

/// The sound records of a log, in its order, and a count of the rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Records<T> {
    /// The records.
    pub records: Vec<T>,
    /// The lines that were not taken.
    pub set_aside: SetAside,
}

/// How many lines of a log were not taken, by reason.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SetAside {
    /// They are no records.
    pub malformed: u64,
    /// They are over a limit.
    pub oversized: u64,
    /// They have the id of a different record that came first.
    pub conflicting: u64,
}

impl SetAside {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.malformed + self.oversized + self.conflicting
    }
}

impl std::fmt::Display for SetAside {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { malformed, oversized, conflicting } = self;
        write!(
            f,
            "set aside {malformed} malformed, {oversized} oversized and {conflicting} conflicting records"
        )
    }
}

/// Takes in lines, each id once.
pub(crate) struct Union<T> {
    pub(crate) taken: Records<T>,
    places: HashMap<String, usize>,
}

impl<T: Record> Union<T> {
    pub(crate) fn of(log: &[u8]) -> Self {
        let mut union = Self {
            taken: Records { records: Vec::new(), set_aside: SetAside::default() },
            places: HashMap::new(),
        };
        union.add(log);
        union
    }

    /// Adds the lines of `log`, and gives those that were new.
    pub(crate) fn add<'a>(&mut self, log: &'a [u8]) -> Vec<&'a [u8]> {
        let lines = log
            .split(|&byte| byte == b'\n')
            .map(|line| line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii());
        lines.filter(|line| !line.is_empty() && self.take(line)).collect()
    }

    fn take(&mut self, line: &[u8]) -> bool {
        let is_id = |id: &str| {
            (1..=64).contains(&id.len())
                && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        let Records { records, set_aside } = &mut self.taken;
        match (line.len() <= MAX_LINE)
            .then(|| serde_json::from_slice::<T>(line).ok().filter(|record| is_id(record.id())))
        {
            Some(None) => set_aside.malformed += 1,
            Some(Some(record)) if record.fits() => match self.places.get(record.id()) {
                Some(&place) => set_aside.conflicting += u64::from(records[place] != record),
                None => {
                    self.places.insert(record.id().to_owned(), records.len());
                    records.push(record);
                    return true;
                }
            },
            _ => set_aside.oversized += 1,
        }
        false
    }
}

/// Reads the content of a log as each kind of record.
pub fn read_log(log: &[u8]) -> (Records<Message>, Records<TraceEntry>) {
    (Union::of(log).taken, Union::of(log).taken)
}

pub(crate) fn to_lines<T: Record>(records: &[T]) -> Vec<u8> {
    records
        .iter()
        .filter_map(|record| serde_json::to_vec(record).ok())
        .flat_map(|line| line.into_iter().chain(*b"\n"))
        .collect()
}

impl Repository {
    /// Appends a message to the log.
    pub fn send(&self, message: &Message) -> Result<(), ShareError> {
        let (_, set_aside) = self.append::<Message>(&to_lines(std::slice::from_ref(message)))?;
        if set_aside.total() > 0 { Err(ShareError::TooLarge) } else { Ok(()) }
    }

    /// The messages that were sent here or pulled.
    pub fn messages(&self) -> Result<Records<Message>, ShareError> {
        self.records()
    }

    /// The trace entries that were pulled.
    pub fn pulled_entries(&self) -> Result<Records<TraceEntry>, ShareError> {
        self.records()
    }

    /// Gives `deliver` the first `limit` of `messages` that `reader` has not had in this work tree.
    /// Only if it succeeds do they count as had.
    pub fn deliver_new<T, E: From<ShareError>>(
        &self,
        mut messages: Vec<Message>,
        reader: &str,
        limit: usize,
        deliver: impl FnOnce(&[Message]) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut text = String::new();
        let mut open = || {
            std::fs::create_dir_all(self.private_folder())?;
            let mut file = std::fs::File::options()
                .read(true)
                .append(true)
                .create(true)
                .open(self.private_folder().join("delivered"))?;
            file.lock()?;
            file.read_to_string(&mut text).map(|_| file)
        };
        let mut file = open().map_err(ShareError::Io)?;
        let delivered: HashSet<&str> = text.lines().collect();
        let note = |message: &Message| format!("{} {}", message.id, reader.escape_default());
        messages.retain(|message| !delivered.contains(note(message).as_str()));
        messages.truncate(limit);
        let value = deliver(&messages)?;
        file.write_all(
            messages.iter().map(|message| note(message) + "\n").collect::<String>().as_bytes(),
        )
        .map_err(ShareError::Io)?;
        Ok(value)
    }

    fn records<T: Record>(&self) -> Result<Records<T>, ShareError> {
        Ok(Union::of(&self.content(self.tip(&T::log())?.as_deref())?).taken)
    }

    pub(crate) fn content(&self, tip: Option<&str>) -> Result<Vec<u8>, ShareError> {
        tip.map_or(Ok(Vec::new()), |tip| {
            self.git("cat-file", &["blob", &format!("{tip}:{FILE}")], b"")
        })
    }

    /// Adds the sound, new records among `lines` to our log, and says how many there were.
    pub(crate) fn append<T: Record>(&self, lines: &[u8]) -> Result<(u64, SetAside), ShareError> {
        let mut failures = 0;
        until_won(|| {
            let tip = self.tip(&T::log())?;
            let content = self.content(tip.as_deref())?;
            let mut union = Union::<T>::of(&content);
            union.taken.set_aside = SetAside::default();
            let new = union.add(lines);
            let result = Some((new.len() as u64, union.taken.set_aside));
            if new.is_empty() {
                return Ok(result);
            }
            let commit = self.commit(tip.as_deref(), content, &new)?;
            let updated = self.git(
                "update-ref",
                &[&T::log(), &commit, tip.as_deref().unwrap_or_default()],
                b"",
            );
            won(updated, self.tip(&T::log())? != tip, &mut failures)
                .map(|won| result.filter(|_| won))
        })
    }

    /// A commit on `parent` whose log is `content` and then `lines`.
    pub(crate) fn commit(
        &self,
        parent: Option<&str>,
        mut content: Vec<u8>,
        lines: &[&[u8]],
    ) -> Result<String, ShareError> {
        if !content.is_empty() && !content.ends_with(b"\n") {
            content.push(b'\n');
        }
        for line in lines {
            content.extend(line.iter().chain(b"\n"));
        }
        if content.len() as u64 > MAX_OUTPUT {
            return Err(ShareError::LogFull);
        }
        let blob = self.line("hash-object", &["-w", "--stdin"], &content)?;
        let tree = self.line("mktree", &[], format!("100644 blob {blob}\t{FILE}\n").as_bytes())?;
        let mut args = vec!["--no-gpg-sign", "-m", "Append to the log", &tree];
        args.extend(parent.into_iter().flat_map(|parent| ["-p", parent]));
        self.line("commit-tree", &args, b"")
    }
}

/// Whether an update landed. A failure is a lost race if the ref has `moved`, and may be one while
/// another writer holds its lock. After a few of those it is an error.
pub(crate) fn won(
    update: Result<Vec<u8>, ShareError>,
    moved: bool,
    failures: &mut u32,
) -> Result<bool, ShareError> {
    match update {
        Ok(_) => Ok(true),
        Err(error) => {
            *failures = if moved { 0 } else { *failures + 1 };
            if *failures > 3 { Err(error) } else { Ok(false) }
        }
    }
}
