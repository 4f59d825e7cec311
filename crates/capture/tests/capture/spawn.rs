//! Finding the program, its environment, and failures to start.

use ttyward_capture::Stdin;
use ttyward_envelope::SpawnFailure::{NotExecutable, NotFound, Setup};

use crate::*;

/// A child writes the files: had we opened them, another test's fork could hold them busy.
fn programs() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"mkdir bin; echo 'echo "bare $1"' >bin/bare; echo '#! /no/such -x' >orphan
        printf '#!/bin/sh\r\n' >dos; printf '\0\1\2' >junk; chmod +x * bin/*; touch plain bare"#;
    assert!(run(sh(script).cwd(folder.path())).status.success());
    folder
}

#[test]
fn each_failure_names_its_cause() {
    let folder = programs();
    let here = |program: &str| Command::new(program).cwd(folder.path());
    let cases = [
        (here("no-such\nprogram"), NotFound, "no-such program: command not found"),
        (here(""), NotFound, "command not found"),
        (here("./missing"), NotFound, "command not found"),
        (here("sh").env("PATH", "/no/such"), NotFound, "command not found"),
        (here("./plain"), NotExecutable, "not executable"),
        (here("plain").env("PATH", "."), NotExecutable, "not executable"),
        (here("./bin"), NotExecutable, "is a folder"),
        (here("./orphan"), NotExecutable, "the interpreter /no/such in its #! line"),
        (here("./dos"), NotExecutable, "CR LF"),
        (here("./junk"), NotExecutable, "cannot be executed"),
        (sh("").cwd("/no/such"), Setup, "/no/such as the working folder"),
        (sh("").cwd(folder.path().join("plain")), Setup, "working folder"),
        (sh("").stdin(Stdin::File("/no/such".into())), Setup, "/no/such as stdin"),
        (sh("").stdin(Stdin::File("/".into())), Setup, "as stdin"),
        (sh("\0"), Setup, "NUL"),
        (sh("").env("A=B", ""), Setup, "environment variable"),
    ];
    for (command, kind, words) in cases {
        for guard in [false, true] {
            let error = command.clone().guard(guard).spawn().unwrap_err();
            assert!(error.to_string().contains(words), "{error}");
            assert_eq!(error.kind(), kind, "{error}");
        }
    }
}

#[test]
fn the_program_is_found_as_a_shell_in_the_childs_folder_would() {
    let folder = programs();
    for command in [Command::new("bin/bare"), Command::new("bare").env("PATH", ".:bin")] {
        let command = command.args(["script"]).cwd(folder.path());
        assert_eq!(command.resolve(), Some(folder.path().join("bin/bare")));
        assert_eq!(text(&run(command).stdout), "bare script\n");
    }
    assert_eq!(Command::new("bin/bare").resolve(), None);
}

#[test]
fn the_environment_is_not_interactive_unless_kept_or_overridden() {
    let show =
        sh("echo $TTYWARD_CHILD/$PAGER/$PYTHONUNBUFFERED/$GIT_TERMINAL_PROMPT/$NO_COLOR/$CI");
    let ours = |name| std::env::var(name).unwrap_or_default();
    let shown = |command| text(&run(command).stdout);
    assert_eq!(shown(show.clone()), format!("1/cat/1/0/1/{}\n", ours("CI")));
    assert!(shown(show.clone().env("PAGER", "a").env("PAGER", "b")).starts_with("1/b/1/"));
    let kept =
        ["PAGER", "PYTHONUNBUFFERED", "GIT_TERMINAL_PROMPT", "NO_COLOR", "CI"].map(ours).join("/");
    assert_eq!(shown(show.keep_env(true)), format!("1/{kept}\n"));
}

#[test]
fn the_child_has_no_terminal_and_default_signals() {
    for command in both("(: >/dev/tty) && exit; kill -s PIPE $$") {
        assert_eq!(run(command).status.signal, Some(libc::SIGPIPE));
    }
}

#[test]
fn concurrent_instant_exits_are_all_seen() {
    std::thread::scope(|scope| {
        for code in 0..4 {
            scope.spawn(move || {
                for command in (0..25).flat_map(|_| both(&format!("exit {code}"))) {
                    assert_eq!(run(command).status.exit_code, Some(code));
                }
            });
        }
    });
}
