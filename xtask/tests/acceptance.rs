//! Every case in `fixtures/cases/`, at every sink.

use std::process::Command;

#[test]
fn each_case_holds_at_each_sink() {
    let mut command = Command::new("env");
    if cfg!(target_os = "linux") {
        // A background job ignores INT, and nohup HUP, which the cases that send them would inherit.
        command.arg("--default-signal=HUP,INT,QUIT");
    }
    let output = command.args([env!("CARGO_BIN_EXE_xtask"), "acceptance"]).output().unwrap();
    let table = String::from_utf8_lossy(&output.stdout);
    let failures = Vec::from_iter(table.lines().filter(|line| line.starts_with("FAIL")));
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{}\n{log}", failures.join("\n"));
}
