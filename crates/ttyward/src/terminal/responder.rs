//! Answers a child's queries, at a bounded rate, and keeps count.

use std::time::{Duration, Instant};

use ttyward_capture::Input;
use ttyward_core::PipelineConfig;
use ttyward_envelope::Replies;
use ttyward_screen::Screen;
use ttyward_view::View;

const MAX_PER_SECOND: u32 = 100;

pub(crate) struct Responder {
    input: Input,
    /// For a view that has no screen to ask.
    own_screen: Option<Screen>,
    window: (Instant, u32),
}

impl Responder {
    pub(crate) fn new(input: Input, config: &PipelineConfig) -> Self {
        let needs_screen = config.options.view != View::Screen && !config.replies.is_empty();
        let own_screen = needs_screen
            .then(|| Screen::new(&config.options.clone().visible(true)).answering(&config.replies));
        Self { input, own_screen, window: (Instant::now(), 0) }
    }

    /// Answers the queries in `bytes`, which the view's `screen`, if it has one, has just read.
    pub(crate) fn answer(&mut self, bytes: &[u8], screen: Option<&mut Screen>, log: &mut Replies) {
        if let Some(own) = &mut self.own_screen {
            own.feed(bytes);
        }
        let Some((replies, dropped)) =
            screen.or(self.own_screen.as_mut()).map(Screen::take_replies)
        else {
            return;
        };
        log.dropped += dropped;
        for reply in replies {
            if self.window.0.elapsed() >= Duration::from_secs(1) {
                self.window = (Instant::now(), 0);
            }
            if self.window.1 < MAX_PER_SECOND && self.input.send(&reply.bytes).is_ok() {
                self.window.1 += 1;
                *log.sent.entry(reply.query.name().to_owned()).or_default() += 1;
            } else {
                log.dropped += 1;
            }
        }
    }
}
