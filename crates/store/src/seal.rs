//! Encrypting raw bytes to a key that the store does not have.

use std::io::{self, BufRead, Read, Write};
use std::str::FromStr;

use age::armor::{ArmoredReader, ArmoredWriter, Format};

use crate::{Store, StoreError, codec};

/// An age public key, such as `age1…`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recipient(String);

/// The age secret keys in an identity file. Its `Debug` form shows none of them.
pub struct Identity(Vec<Box<dyn age::Identity + Send + Sync>>);

impl std::fmt::Debug for Identity {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Identity").finish_non_exhaustive()
    }
}

impl FromStr for Recipient {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        let recipient = Self(text.trim().to_owned());
        recipient
            .key()
            .map(|_| recipient)
            .ok_or(StoreError::BadKey("recipient, which starts with age1"))
    }
}

impl FromStr for Identity {
    type Err = StoreError;

    fn from_str(text: &str) -> Result<Self, StoreError> {
        let file =
            age::IdentityFile::from_buffer(text.trim_start_matches('\u{feff}').as_bytes()).ok();
        let keys =
            file.and_then(|file| file.into_identities().ok()).filter(|keys| !keys.is_empty());
        keys.map(Self).ok_or(StoreError::BadKey("identity, which starts with AGE-SECRET-KEY-"))
    }
}

impl Recipient {
    #[expect(deprecated, reason = "most existing age keys are classic ones")]
    fn key(&self) -> Option<Box<dyn age::Recipient>> {
        match self.0.parse::<age::x25519::Recipient>() {
            Ok(key) => Some(Box::new(key)),
            Err(_) => Some(Box::new(self.0.parse::<age::pq::Recipient>().ok()?)),
        }
    }

    pub(crate) fn encrypt<W: Write>(
        &self,
        to: W,
        size: usize,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<W> {
        let key = self.key();
        let encryptor = age::Encryptor::with_recipients(key.as_deref().into_iter())
            .map_err(io::Error::other)?;
        let encrypted =
            encryptor.wrap_output(ArmoredWriter::wrap_output(to, Format::AsciiArmor)?)?;
        codec::compress(encrypted, size, fill)?.finish()?.finish()
    }
}

impl Identity {
    /// The plain bytes. The inner error is damage.
    pub(crate) fn decrypt<R: BufRead>(
        &self,
        from: R,
    ) -> Result<io::Result<impl Read + use<R>>, StoreError> {
        let keys = self.0.iter().map(|key| key.as_ref() as &dyn age::Identity);
        match age::Decryptor::new_buffered(ArmoredReader::new(from))
            .and_then(|file| file.decrypt(keys))
        {
            Err(age::DecryptError::NoMatchingKeys) => Err(StoreError::WrongIdentity),
            opened => Ok(opened.map_err(io::Error::other).and_then(zstd::Decoder::new)),
        }
    }
}

impl Store {
    /// The key that raw bytes are encrypted to, if the store is sealed.
    pub fn recipient(&self) -> Result<Option<Recipient>, StoreError> {
        let text: Option<String> =
            self.db.query_row("SELECT recipient FROM settings", [], |row| row.get(0))?;
        text.map(|text| text.parse().map_err(|_| StoreError::damaged("the store's recipient")))
            .transpose()
    }

    /// Encrypts all later raw bytes to `recipient`, and those that are not sealed yet. It says how
    /// many of those there were. Bytes that were sealed to an earlier key stay so.
    pub fn seal(&self, recipient: &Recipient) -> Result<u64, StoreError> {
        self.db.execute("UPDATE settings SET recipient = ?", [&recipient.0])?;
        let mut sealed = 0;
        let mut first_error = None;
        for digest in self.column::<String>("SELECT digest FROM artifacts WHERE NOT sealed", [])? {
            match self.seal_artifact(&digest, recipient) {
                Ok(()) => sealed += 1,
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        self.sweep()?;
        first_error.map_or(Ok(sealed), Err)
    }

    fn seal_artifact(&self, digest: &str, recipient: &Recipient) -> Result<(), StoreError> {
        self.write(|| match self.artifact(digest)?.filter(|artifact| !artifact.sealed) {
            Some(plain) => self.install(self.stage(
                digest,
                [&self.read_artifact(&plain, None)?, &[]],
                Some(recipient),
            )?),
            None => Ok(()),
        })
    }
}
