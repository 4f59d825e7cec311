//! Passes what is typed on our terminal to a child's, which then does all echoing and editing.

use std::fs::File;
use std::io::{self, Write};

use rustix::event::{PollFd, PollFlags};
use rustix::termios::{OptionalActions, Termios, tcgetattr, tcsetattr};

pub(super) struct Keyboard {
    stdin: io::Stdin,
    /// The modes that our terminal had, and gets back.
    usual: Termios,
    /// What the child's terminal has had no room for.
    waiting: Vec<u8>,
}

impl Keyboard {
    /// Takes over our stdin, if it is a terminal and we are in its foreground.
    pub(super) fn take() -> Option<Self> {
        let stdin = io::stdin();
        if rustix::termios::tcgetpgrp(&stdin).is_ok_and(|it| it != rustix::process::getpgrp()) {
            return None;
        }
        let usual = tcgetattr(&stdin).ok()?;
        let mut raw = usual.clone();
        raw.make_raw();
        raw.output_modes = usual.output_modes;
        tcsetattr(&stdin, OptionalActions::Now, &raw).ok()?;
        Some(Self { stdin, usual, waiting: Vec::new() })
    }

    pub(super) fn usual_modes(&self) -> Termios {
        self.usual.clone()
    }

    /// What must be ready for [`pass_on`](Self::pass_on) to get further.
    pub(super) fn awaited<'a>(&'a self, terminal: &'a File) -> PollFd<'a> {
        if self.waiting.is_empty() {
            PollFd::new(&self.stdin, PollFlags::IN)
        } else {
            PollFd::new(terminal, PollFlags::OUT)
        }
    }

    /// It is false once either terminal is gone.
    pub(super) fn pass_on(&mut self, mut terminal: &File) -> bool {
        if self.waiting.is_empty() {
            let mut typed = [0; 1024];
            let Ok(length @ 1..) = rustix::io::read(&self.stdin, &mut typed) else { return false };
            self.waiting.extend(&typed[..length]);
        }
        match terminal.write(&self.waiting) {
            Ok(length) => _ = self.waiting.drain(..length),
            Err(error) => return error.kind() == io::ErrorKind::WouldBlock,
        }
        true
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        _ = tcsetattr(&self.stdin, OptionalActions::Now, &self.usual);
    }
}
