//! Our hooks in each client's settings file.

use ttyward_agents::{Client, HookSettings};

#[test]
fn a_hook_is_known_again_whatever_the_path_of_the_binary() {
    let original = "{\n  \"model\": \"x\"\n}\n";
    for client in [Client::Claude, Client::Codex, Client::Gemini] {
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

#[test]
fn a_file_of_our_own_comes_and_goes_and_never_replaces_anothers() {
    for client in [Client::Opencode, Client::Copilot, Client::Pi] {
        let folder = tempfile::tempdir().unwrap();
        let path = HookSettings::path(client, Some(folder.path())).unwrap();
        let mut settings = HookSettings::load(client, &path).unwrap();
        settings.install("/opt/it's \"mine\"/ttyward").unwrap();
        settings.save().unwrap();

        let mut again = HookSettings::load(client, &path).unwrap();
        again.install("/opt/it's \"mine\"/ttyward").unwrap();
        assert!(!again.is_changed() && again.events().iter().all(|(_, has_hook)| *has_hook));
        again.uninstall();
        again.save().unwrap();
        assert!(!path.exists());
        std::fs::write(&path, "{}").unwrap();
        assert!(HookSettings::load(client, &path).is_err());
    }
}

#[test]
fn comments_stay_where_the_client_allows_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("settings.json");
    let edit = |change: fn(&mut HookSettings)| {
        let mut settings = HookSettings::load(Client::Gemini, &path).unwrap();
        change(&mut settings);
        settings.save().unwrap();
        std::fs::read_to_string(&path).unwrap()
    };
    for original in
        ["{ // é, }\n}", "// a\n{\"url\": \"http://a.example\" // b\n}", "{\"hooks\": {/* c */}}"]
    {
        std::fs::write(&path, original).unwrap();
        assert!(HookSettings::load(Client::Claude, &path).is_err());
        let installed = edit(|settings| settings.install("/bin/ttyward").unwrap());
        std::fs::write(&path, installed.replacen("\"hooks\"", "/* d */ \"hooks\"", 1)).unwrap();
        let left = edit(HookSettings::uninstall);
        let comments = ["// é, }", "// a", "// b", "/* c */"].into_iter();
        assert!(comments.filter(|it| original.contains(it)).all(|it| left.contains(it)), "{left}");
        assert!(!left.contains("ttyward") && left.contains("/* d */"), "{left}");
        edit(|_| {});
    }
}
