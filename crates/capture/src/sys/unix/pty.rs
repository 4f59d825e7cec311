//! Makes a pseudo-terminal.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{Mode, OFlags, open};
use rustix::pty::{grantpt, ptsname, unlockpt};
use rustix::termios::{
    InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Winsize, tcgetattr, tcsetattr,
    tcsetwinsize,
};

/// More than a pty holds of unread output. Asked, Linux counts only the first 4 KiB.
pub(crate) const CAPACITY: u64 = 128 << 10;

/// Both ends of a terminal.
pub(crate) struct Pty {
    /// Our end, which never blocks.
    pub(crate) master: OwnedFd,
    /// The child's end.
    pub(crate) slave: OwnedFd,
}

impl Pty {
    pub(crate) fn open((cols, rows): (u16, u16)) -> io::Result<Self> {
        // A host that leads a session must not gain a controlling terminal.
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let master = open(c"/dev/ptmx", flags | OFlags::NONBLOCK, Mode::empty())?;
        grantpt(&master)?;
        unlockpt(&master)?;
        let slave = open(ptsname(&master, Vec::new())?, flags, Mode::empty())?;

        let mut modes = tcgetattr(&slave)?;
        // Without it, the erase key removes one byte of a character.
        modes.input_modes |= InputModes::IUTF8;
        tcsetattr(&slave, OptionalActions::Now, &modes)?;
        resize(&slave, cols, rows)?;
        Ok(Self { master, slave })
    }
}

pub(crate) fn resize(pty: impl AsFd, cols: u16, rows: u16) -> io::Result<()> {
    Ok(tcsetwinsize(pty, Winsize { ws_col: cols, ws_row: rows, ws_xpixel: 0, ws_ypixel: 0 })?)
}

/// The keys that end the input, given the last byte that was typed.
pub(crate) fn end_of_input(master: impl AsFd, last: Option<u8>) -> io::Result<Vec<u8>> {
    let modes = tcgetattr(master)?;
    let eof = modes.special_codes[SpecialCodeIndex::VEOF];
    // Within a line, the first only hands that line over.
    let within_line = modes.local_modes.contains(LocalModes::ICANON)
        && last.is_some_and(|last| ![b'\n', b'\r', eof].contains(&last));
    Ok(vec![eof; 1 + usize::from(within_line)])
}
