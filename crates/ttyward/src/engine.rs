//! One front for the text views and the screen view.

#[cfg(feature = "screen")]
use ttyward_screen::Screen;
use ttyward_view::{Cleaner, Options, Output, Report};

use crate::pipeline::Stages;

pub(crate) enum Engine {
    Text(Box<Cleaner>),
    #[cfg(feature = "screen")]
    Screen(Box<Screen>),
}

macro_rules! either {
    ($engine:expr, $view:ident => $call:expr) => {
        match $engine {
            Engine::Text($view) => $call,
            #[cfg(feature = "screen")]
            Engine::Screen($view) => $call,
        }
    };
}

impl Engine {
    #[cfg_attr(not(feature = "screen"), expect(unused_variables))]
    pub(crate) fn new(options: &Options, stages: &Stages) -> Self {
        #[cfg(feature = "screen")]
        if options.view == ttyward_view::View::Screen {
            return Self::Screen(Box::new(Screen::new(options).answering(&stages.replies)));
        }
        Self::Text(Box::new(Cleaner::new(options)))
    }

    pub(crate) fn feed(&mut self, bytes: &[u8]) -> &Output {
        either!(self, view => view.feed(bytes))
    }

    pub(crate) fn settled(&self) -> u64 {
        either!(self, view => view.settled())
    }

    /// The first raw byte that later text may come from.
    pub(crate) fn earliest_source(&self) -> u64 {
        match self {
            Self::Text(cleaner) => cleaner.earliest_source(),
            #[cfg(feature = "screen")]
            Self::Screen(screen) => screen.settled(),
        }
    }

    pub(crate) fn resume_point(&self) -> (u64, bool) {
        either!(self, view => view.resume_point())
    }

    pub(crate) fn finish(self) -> (Output, Report) {
        either!(self, view => view.finish())
    }

    #[cfg(feature = "screen")]
    pub(crate) fn screen(&mut self) -> Option<&mut Screen> {
        match self {
            Self::Screen(screen) => Some(screen),
            Self::Text(_) => None,
        }
    }
}
