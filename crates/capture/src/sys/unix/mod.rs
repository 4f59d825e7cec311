//! Processes, pipes, ptys and signals on Unix.

mod calls;
mod child;
mod environment;
mod forward;
mod input;
mod keyboard;
mod launch;
mod pipes;
mod program;
mod pty;
mod reaper;
mod stdin;
mod tap;
mod tree;

pub use self::calls::withhold_descriptors;
pub(crate) use self::calls::{
    Exit, keep_statuses, name_of as signal_name, survive_file_size_limit,
};
pub(crate) use self::child::Child;
pub use self::forward::HeldSignals;
pub(crate) use self::forward::{Subscription, subscribe};
pub(crate) use self::input::Terminal;
pub use self::input::{Input, InputError};
pub(crate) use self::launch::{Launched, launch, launch_server};
pub(crate) use self::pipes::Pipes;
pub(crate) use self::program::find as find_program;
pub(crate) use self::stdin::Feeder;
pub use self::stdin::stdin_has_data;
pub use self::tap::{Tap, TapOutcome, Tapped};
