//! Our hooks in each client's settings file.

use ttyward_agents::{Client, HookSettings};

#[test]
fn a_hook_is_known_again_whatever_the_path_of_the_binary() {
    let original = "{\n  \"model\": \"x\"\n}\n";
    for &client in Client::ALL {
        for program in ["/opt/R&D/ttyward", "/opt/it's; mine/ttyward", "/opt/bin/tw"] {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("settings.json");
            std::fs::write(&path, original).unwrap();
            let mut settings = HookSettings::load(client, &path).unwrap();
            settings.install(program).unwrap();
            settings.save().unwrap();

            let mut again = HookSettings::load(client, &path).unwrap();
            again.install(program).unwrap();
            assert!(!again.is_changed(), "{program}");
            assert!(again.events().iter().all(|(_, has_hook)| *has_hook), "{program}");
            again.uninstall();
            again.save().unwrap();
            assert_eq!(std::fs::read_to_string(&path).unwrap(), original);
        }
    }
}

#[test]
fn a_line_that_does_more_or_runs_another_program_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.json");
    for command in ["'/R&D/ttyward' hook run claude && say done", "other hook run claude"] {
        let handler = serde_json::json!({"type": "command", "command": command});
        let settings = serde_json::json!({"hooks": {"Stop": [{"hooks": [handler]}]}});
        std::fs::write(&path, settings.to_string()).unwrap();
        let mut settings = HookSettings::load(Client::Claude, &path).unwrap();
        settings.uninstall();
        assert!(!settings.is_changed(), "{command}");
    }
}
