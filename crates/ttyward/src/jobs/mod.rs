//! Terminals that outlive the process that asks for them.
//!
//! Each job has a process of its own, its host, which listens on a socket in the store's folder and
//! ends with the job. So there is no service, and one job's failure touches no other.

mod folder;
mod host;
mod messages;

use std::io::{self, BufReader};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use ttyward_envelope::State;
use ttyward_store::{Project, Settings, StoreError};
use ttyward_view::{Budget, Focus, Inert, Kept, Marker, Selection, one_line};

use self::folder::Folder;
pub use self::host::HostLimits;
pub use self::messages::{Action, Answer, JobStatus, Request};
use self::messages::{Call, Ending, receive, send};
use crate::terminal::{News, news_frame};
use crate::{Look, Show, ShowError, TerminalError, Until, Waited};

/// How long a host may take beyond the time that it was asked to wait. A stop may wait for the store.
const PATIENCE: Duration = Duration::from_secs(120);
const PATIENCE_FOR_STATUS: Duration = Duration::from_secs(5);

/// The jobs of one store.
#[derive(Debug)]
pub struct Jobs {
    folder: Folder,
    store: Settings,
}

/// Why a job could not be started or reached.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// No job or run has this id.
    #[error("there is no terminal `{0}`; `ttyward terminal list` has those that are open")]
    NotFound(Inert),
    /// As many jobs are open as may be.
    #[error("{0} terminals are open, which is the most; stop one first")]
    TooMany(usize),
    /// The job's host could not do what was asked.
    #[error("{0}")]
    Refused(Inert),
    /// The program could not be started, or typed at.
    #[error(transparent)]
    Terminal(#[from] TerminalError),
    /// The store failed.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// The text of a job that has ended could not be read.
    #[error(transparent)]
    Show(#[from] ShowError),
    /// The socket or its folder could not be used, as in a sandbox.
    #[error("cannot use the terminal's socket: {0}")]
    Io(#[from] io::Error),
}

impl Jobs {
    /// The jobs whose runs go to `store`.
    pub fn of(store: &Settings) -> Result<Self, JobError> {
        Ok(Self { folder: Folder::under(store.open()?.folder())?, store: store.clone() })
    }

    /// The jobs that are open, oldest first.
    pub fn list(&self) -> Result<Vec<JobStatus>, JobError> {
        let status = |socket: UnixStream| {
            socket.set_read_timeout(Some(PATIENCE_FOR_STATUS)).ok()?;
            send(&socket, &Call::Status).ok()?;
            receive::<JobStatus>(&mut BufReader::new(socket)).ok()?
        };
        let mut jobs = Vec::from_iter(self.folder.live_sockets()?.into_iter().filter_map(status));
        jobs.sort_by_key(|job| std::cmp::Reverse(job.age_ms));
        Ok(jobs)
    }

    /// Has the job that `name` means do something. One that has ended answers from the store.
    pub fn ask(&self, name: &str, request: &Request) -> Result<Answer, JobError> {
        let stored = || self.store.open()?.resolve(name, &Project::current());
        let id = stored().map_or_else(|_| name.to_owned(), |run| run.to_string());
        let Some(socket) = self.folder.connect(&id)? else { return self.after_end(name, request) };
        let waits = if let Action::Wait { timeout, .. } = request.action {
            timeout
        } else {
            Duration::ZERO
        };
        socket.set_read_timeout(waits.checked_add(PATIENCE))?;
        let mut reader = BufReader::new(&socket);
        let answer =
            send(&socket, &Call::Request(request.clone())).and_then(|()| receive(&mut reader));
        match answer {
            Ok(Some(Ok(answer @ Answer { ended: true, .. }))) => {
                // The socket closes when the host has gone, and nothing is left of the job.
                _ = io::copy(&mut reader, &mut io::sink());
                Ok(answer)
            }
            Ok(Some(answer)) => answer.map_err(|why: String| JobError::Refused(one_line(why))),
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                Err(io::Error::other("its host does not answer").into())
            }
            // The job ended as we called.
            _ => self.after_end(name, request),
        }
    }

    fn after_end(&self, name: &str, request: &Request) -> Result<Answer, JobError> {
        let store = self.store.open()?;
        let not_found = || JobError::NotFound(one_line(name));
        let id = store.resolve(name, &Project::current()).map_err(|_| not_found())?;
        let ending = self.folder.read_ending(id.as_str());
        let budget = ending.as_ref().map_or(Budget::default(), |it| {
            it.budget_bytes.map_or(Budget::Unlimited, Budget::Bytes)
        });
        let selection = Selection::default().brief(request.brief == Some(true));
        let run = Show::default().select(selection.clone()).budget(budget).read(&store, &id)?;
        if run.state == State::Running {
            return Err(not_found());
        } else if matches!(request.action, Action::Send { .. }) {
            return Err(TerminalError::Ended.into());
        }
        let [all, _] = store.text(&id).unwrap_or_default();
        let unread = Vec::from_iter(
            ending.iter().flat_map(|it| &it.unread).map(|range| all.bytes(range.clone())),
        );
        if let Some(ending) = ending {
            self.folder.leave_ending(id.as_str(), &Ending { unread: Vec::new(), ..ending });
        }
        let mut met = None;
        if let Action::Wait { text, pattern, exit, .. } = &request.action {
            let until = Until::one_of(text.as_deref(), pattern.as_deref(), *exit)?;
            let searched = if request.only_new { &unread[..] } else { std::slice::from_ref(&all) };
            let is_in =
                |part: &Kept| until.matches(&part.excerpt(Budget::Unlimited, Focus::Ends).text);
            met = Some(text.is_none() && pattern.is_none() || searched.iter().any(is_in));
        }
        let look = Look { budget, note: met.map(Waited::note), ..Look::default() };
        let text = if request.only_new {
            news_frame(
                &News { parts: [unread, Vec::new()], cursor: None },
                &run,
                &look,
                &selection,
                None,
            )
        } else {
            let note =
                look.note.map(|note| format!("{}\n", Marker::Words(&format!("ttyward: {note}"))));
            format!("{}{}", run.frame(), note.unwrap_or_default())
        };
        Ok(Answer::of(&run, text, met))
    }
}
