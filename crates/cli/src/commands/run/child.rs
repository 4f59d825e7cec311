//! The flags that say how the child is started.

use std::path::PathBuf;

use ttyward::envelope::Mode;
use ttyward::{Query, Run, Stdin};

use crate::args::jobs::assignment;
use crate::args::units;
use crate::output::Output;

#[derive(clap::Args)]
#[command(next_help_heading = "The child")]
pub(super) struct ChildArgs {
    /// Give stdout and stderr one pipe, for their exact order
    #[arg(long)]
    merge: bool,
    /// Give the child a terminal of --size
    #[arg(long)]
    pub(super) pty: bool,
    /// The terminal's queries to answer [default: cursor_position,device_attributes,status]
    #[arg(long, value_name = "LIST", value_parser = replies)]
    replies: Option<Replies>,
    /// Give the child this file as input, or ours for `-` [default: no input]
    #[arg(long, value_name = "FILE")]
    stdin: Option<PathBuf>,
    /// Run in this folder
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Set a variable for the child
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    pub(super) env: Vec<(String, String)>,
    /// Leave pagers, editors, prompts and colour as they are set
    #[arg(long)]
    keep_env: bool,
}

#[derive(Clone)]
struct Replies(Vec<Query>);

fn replies(list: &str) -> Result<Replies, &'static str> {
    let query = |name: &str| {
        let name = name.trim().to_ascii_lowercase().replace('-', "_");
        [Query::USUAL.as_slice(), &[Query::Size]]
            .concat()
            .into_iter()
            .find(|query| query.name() == name)
    };
    let queries =
        if units::is_off(list) { Some(Vec::new()) } else { list.split(',').map(query).collect() };
    queries.map(Replies).ok_or("expected `none`, or some of cursor_position, device_attributes, status and size, with commas between")
}

impl ChildArgs {
    pub(super) fn apply(self, run: Run, output: Output) -> Run {
        let stdin = match self.stdin {
            Some(path) if path.as_os_str() == "-" => Stdin::Forward,
            Some(path) => Stdin::File(path),
            None => {
                if ttyward::stdin_has_data() {
                    output.notice(
                        "standard input is not passed to the command; add `--stdin -` to pass it",
                    );
                }
                Stdin::Null
            }
        };
        let mut run = run.stdin(stdin).keep_env(self.keep_env);
        for (name, value) in self.env {
            run = run.env(name, value);
        }
        if let Some(folder) = self.cwd {
            run = run.cwd(folder);
        }
        if let Some(Replies(queries)) = &self.replies {
            run = run.replies(queries);
        }
        run.mode(match (self.pty, self.merge) {
            (true, _) => Mode::Pty,
            (_, true) => Mode::Merged,
            _ => Mode::Pipes,
        })
    }
}
