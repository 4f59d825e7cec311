//! What a person can read in tmux after a stream.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::stream::{COLS, ROWS};
use crate::peer::eventually;
use crate::product::{Output, Sandbox};

/// A server of our own, on a socket in the sandbox. It ends when this is dropped.
pub(super) struct Tmux<'a>(&'a Sandbox);

impl<'a> Tmux<'a> {
    pub(super) fn start(sandbox: &'a Sandbox) -> Result<Self> {
        let tmux = Self(sandbox);
        let settings = "start-server ; set -s exit-empty off ; set -g status off";
        tmux.command(settings.split(' ')).context("cannot start tmux")?;
        Ok(tmux)
    }

    pub(super) fn readable(&self, file: &Path) -> Result<String> {
        // The title comes last, so it shows that the stream has been read. CAN ends any open sequence.
        let script = r#"stty raw -echo; cat "$0"; printf '\030\033]2;shown\007'; exec cat"#;
        let size = format!("new-session -d -s stream -x {COLS} -y {ROWS} sh -c");
        self.command(size.split(' ').chain([script, &file.to_string_lossy()]))?;
        let title = ["display-message", "-p", "-t", "stream", "#{pane_title}"];
        let is_shown = || self.command(title).is_ok_and(|title| title.trim() == "shown");
        ensure!(eventually(Duration::from_secs(20), is_shown), "tmux did not read {file:?}");
        let capture = "capture-pane -t stream -p -e -J -S - ; kill-session -t stream";
        Ok(without_hidden(&self.command(capture.split(' '))?))
    }

    fn command<'b>(&self, args: impl IntoIterator<Item = &'b str>) -> Result<String> {
        let mut tmux = self.0.command("tmux");
        tmux.env("LANG", "C.UTF-8").args(["-u", "-f", "/dev/null", "-S", "tmux.socket"]).args(args);
        let output = Output::of(&mut tmux)?;
        ensure!(output.code == 0, "tmux gave {}", output.summary());
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        _ = self.command(["kill-server"]);
    }
}

/// A capture with blanks for concealed text and line art. tmux writes its SGR in one plain form.
fn without_hidden(capture: &str) -> String {
    let (mut concealed, mut line_art) = (false, false);
    let mut colours = [String::new(), String::new()];
    let mut text = String::new();
    let mut chars = capture.chars();
    while let Some(c) = chars.next() {
        let is_hidden =
            concealed || line_art || (!colours[0].is_empty() && colours[0] == colours[1]);
        match c {
            '\x0e' | '\x0f' => line_art = c == '\x0e',
            '\x1b' => {
                let sgr: String = chars.by_ref().skip(1).take_while(|&c| c != 'm').collect();
                let mut numbers = sgr.split(';').map(|number| number.parse().unwrap_or(1));
                while let Some(number) = numbers.next() {
                    let layer = usize::from(number >= 40);
                    match number {
                        0 => {
                            concealed = false;
                            colours = Default::default();
                        }
                        8 => concealed = true,
                        30..=37 | 40..=47 => colours[layer] = format!("[{}]", number % 10),
                        39 | 49 => colours[layer].clear(),
                        38 | 48 => {
                            let len = if numbers.next() == Some(2) { 3 } else { 1 };
                            colours[layer] =
                                format!("{:?}", Vec::from_iter(numbers.by_ref().take(len)));
                        }
                        _ => {}
                    }
                }
            }
            _ => text.push(if is_hidden && c != '\n' { ' ' } else { c }),
        }
    }
    text
}

#[test]
fn concealed_text_and_equal_colours_are_blanked() {
    let capture = "a\x1b[8mb\x1b[0mc\x1b[38;5;1m\x1b[41md\x1b[49me\x0ef\x0fg";
    assert_eq!(without_hidden(capture), "a c e g");
}
