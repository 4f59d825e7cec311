//! One front for the text views and the screen view.

use std::sync::Arc;

#[cfg(feature = "screen")]
use ttyward_screen::Screen;
use ttyward_view::{Cleaner, Options, Output, Report};

use super::PipelineConfig;

pub(super) enum AnyView {
    Text(Box<Cleaner>),
    #[cfg(feature = "screen")]
    Screen(Box<Screen>),
}

macro_rules! either {
    ($any:expr, $view:ident => $call:expr) => {
        match $any {
            AnyView::Text($view) => $call,
            #[cfg(feature = "screen")]
            AnyView::Screen($view) => $call,
        }
    };
}

impl AnyView {
    #[cfg_attr(not(feature = "screen"), expect(unused_variables))]
    pub(super) fn new(options: &Options, config: &PipelineConfig) -> Self {
        #[cfg(feature = "screen")]
        if options.view == ttyward_view::View::Screen {
            return Self::Screen(Box::new(Screen::new(options).answering(&config.replies)));
        }
        Self::Text(Box::new(Cleaner::new(options)))
    }

    /// Reads some or all of `bytes`, and leaves the rest there.
    pub(super) fn step(&mut self, bytes: &mut &[u8]) -> Arc<Output> {
        match self {
            Self::Text(cleaner) => cleaner.step(bytes),
            #[cfg(feature = "screen")]
            Self::Screen(screen) => screen.feed(std::mem::take(bytes)).clone().into(),
        }
    }

    pub(super) fn settled(&self) -> u64 {
        either!(self, view => view.settled())
    }

    /// The first raw byte that later text may come from.
    pub(super) fn earliest_source(&self) -> u64 {
        match self {
            Self::Text(cleaner) => cleaner.earliest_source(),
            #[cfg(feature = "screen")]
            Self::Screen(screen) => screen.settled(),
        }
    }

    pub(super) fn resume_point(&self) -> (u64, bool) {
        either!(self, view => view.resume_point())
    }

    /// A screen has its snapshot for this.
    pub(super) fn pending(&self) -> Output {
        match self {
            Self::Text(cleaner) => cleaner.pending(),
            #[cfg(feature = "screen")]
            Self::Screen(screen) => screen.pending(),
        }
    }

    pub(super) fn finish(self) -> (Output, Report) {
        either!(self, view => view.finish())
    }

    #[cfg(feature = "screen")]
    pub(super) fn screen(&mut self) -> Option<&mut Screen> {
        match self {
            Self::Screen(screen) => Some(screen),
            Self::Text(_) => None,
        }
    }
}
