//! The process table, where the system shows one. A listing is never an atomic snapshot.

use super::calls::{self, Pid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Process {
    pub(crate) pid: Pid,
    pub(crate) parent: Pid,
    pub(crate) group: Pid,
    /// It is not a zombie.
    pub(crate) alive: bool,
}

/// Every process below `root`.
pub(crate) fn descendants(root: Pid) -> Vec<Process> {
    let mut children = std::collections::HashMap::<Pid, Vec<Process>>::new();
    for_each(|process| children.entry(process.parent).or_default().push(process));
    let mut found = children.remove(&root).unwrap_or_default();
    let mut visited = 0;
    while let Some(process) = found.get(visited) {
        found.extend(children.remove(&process.pid).unwrap_or_default());
        visited += 1;
    }
    found
}

/// Whether a group has a member other than zombies, such as its unreaped leader.
pub(crate) fn group_is_alive(group: Pid) -> bool {
    if !is_visible() {
        // macOS refuses to signal a group of only zombies. Elsewhere this waits out the grace.
        return calls::kill_group(group, 0);
    }
    let mut alive = false;
    for_each(|process| alive |= process.group == group && process.alive);
    alive
}

#[cfg(target_os = "linux")]
pub(crate) use procfs::{for_each, is_visible};

#[cfg(not(target_os = "linux"))]
pub(crate) fn is_visible() -> bool {
    false
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn for_each(_visit: impl FnMut(Process)) {}

/// The reaper calls these, so they do not allocate.
#[cfg(target_os = "linux")]
mod procfs {
    use std::ffi::CStr;
    use std::mem::MaybeUninit;
    use std::os::fd::{AsFd, OwnedFd};

    use rustix::fs::{CWD, Mode, OFlags, RawDir, openat, readlinkat_raw};

    use super::{Pid, Process, calls};

    /// Whether `/proc` is mounted, and for our pid namespace: another's numbers name strangers.
    pub(crate) fn is_visible() -> bool {
        let mut name = [0; 16];
        let length = readlinkat_raw(CWD, c"/proc/self", &mut name).unwrap_or(0);
        name.get(..length).and_then(number) == Some(calls::own_pid())
    }

    pub(crate) fn for_each(mut visit: impl FnMut(Process)) {
        let Some(table) = open(CWD, c"/proc").filter(|_| is_visible()) else { return };
        let mut buffer = [MaybeUninit::uninit(); 4096];
        let mut entries = RawDir::new(&table, &mut buffer);
        while let Some(Ok(entry)) = entries.next() {
            if let Some(process) = read(&table, entry.file_name()) {
                visit(process);
            }
        }
    }

    fn read(table: &OwnedFd, name: &CStr) -> Option<Process> {
        let pid = number(name.to_bytes())?;
        let mut stat = [0; 256];
        let length = rustix::io::read(open(open(table, name)?, c"stat")?, &mut stat).ok()?;
        parse(pid, stat.get(..length)?)
    }

    fn parse(pid: Pid, stat: &[u8]) -> Option<Process> {
        // A process chooses its own name, which may hold spaces and parentheses.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let mut fields = after_name.split(|&byte| byte == b' ').skip(1);
        let alive = !matches!(fields.next()?, b"Z" | b"X");
        let (parent, group) = (number(fields.next()?)?, number(fields.next()?)?);
        Some(Process { pid, parent, group, alive })
    }

    fn open(folder: impl AsFd, name: &CStr) -> Option<OwnedFd> {
        openat(folder, name, OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty()).ok()
    }

    fn number(digits: &[u8]) -> Option<Pid> {
        str::from_utf8(digits).ok()?.parse().ok()
    }

    #[test]
    fn a_name_cannot_pose_as_the_fields() {
        let process = parse(9, b"9 (x) Z 1 1 ) S 7 8 8 0");
        assert_eq!(process, Some(Process { pid: 9, parent: 7, group: 8, alive: true }));
    }
}
