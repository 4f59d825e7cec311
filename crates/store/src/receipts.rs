//! Remembers texts that ttyward lately gave out, so that a hook can tell them from imitations.
//!
//! The file is a table of digests, in which a digest's first bytes choose its slot. So it never
//! grows, and needs no lock. A receipt that was overwritten only makes its text look foreign.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use crate::settings::private_file;
use crate::{Settings, codec};

const FILE: &str = "receipts";
/// The hex digits of a digest that choose among 4,096 slots, and those that a slot holds.
const SLOT_DIGITS: usize = 3;
const SLOT_SIZE: usize = 32;

impl Settings {
    /// Notes that ttyward wrote `text`, blanks at its ends aside. It says whether that could be
    /// written.
    pub fn vouch_for(&self, text: &str) -> bool {
        let (offset, receipt) = slot(text);
        let file = self.receipts().and_then(|path| private_file().create(true).open(path).ok());
        file.is_some_and(|file| file.write_all_at(receipt.as_bytes(), offset).is_ok())
    }

    /// Whether `text` is one that ttyward lately wrote.
    pub fn vouches_for(&self, text: &str) -> bool {
        let (offset, receipt) = slot(text);
        let mut found = [0; SLOT_SIZE];
        let file = self.receipts().and_then(|path| File::open(path).ok());
        file.is_some_and(|file| file.read_exact_at(&mut found, offset).is_ok())
            && found == receipt.as_bytes()
    }

    fn receipts(&self) -> Option<PathBuf> {
        Some(self.lasting_folder()?.join(FILE))
    }
}

fn slot(text: &str) -> (u64, String) {
    let digest = codec::sha256([text.trim().as_bytes(), &[]]);
    let index = u64::from_str_radix(&digest[..SLOT_DIGITS], 16).unwrap_or_default();
    (index * SLOT_SIZE as u64, digest[SLOT_DIGITS..][..SLOT_SIZE].to_owned())
}
