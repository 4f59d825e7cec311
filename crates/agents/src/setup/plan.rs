//! The edits of a setup, made in memory. Each can be repeated, and is reversed in a plan to undo.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;
use toml_edit::DocumentMut;
use ttyward::one_line;

use super::ledger::Ledger;
use super::settings::NestedSettings;
use super::{Part, Place, SetupError, names_our_script};
use crate::install::{JsonText, TextFile, text_in};
use crate::{HookSettings, SettingsError};

#[derive(Clone)]
pub(crate) struct Plan {
    pub(crate) place: Place,
    /// The path of the ttyward binary.
    pub(super) program: String,
    pub(super) is_undo: bool,
    /// A sign of an earlier setup has been seen, so what looks like our work is, even with no ledger.
    pub(super) was_set_up: bool,
    pub(super) files: Vec<TextFile>,
    pub(super) ledger: Ledger,
    pub(crate) changed: BTreeSet<Part>,
    pub(crate) gaps: Vec<&'static str>,
}

impl Plan {
    pub(crate) fn is_undo(&self) -> bool {
        self.is_undo
    }

    /// Tells the user of something that stays uncovered.
    pub(crate) fn gap(&mut self, what: &'static str) {
        self.gaps.push(what);
    }

    /// Hooks that were installed before stay when the setup is undone.
    pub(super) fn hooks(&mut self) -> Result<(), SetupError> {
        let (client, program, is_undo) = (self.place.client, self.program.clone(), self.is_undo);
        let path = self.place.folder.join(client.dialect().hook_path);
        let was_set_up = self.was_set_up;
        let recorded = self.recorded(&path, "hooks");
        let had_hooks = self.edit(Part::Hooks, &path, |file| {
            let mut settings = HookSettings::of(client, file.clone())?;
            let had_hooks = settings.events().iter().any(|(_, has_hook)| *has_hook);
            if !is_undo {
                settings.install(&program)?;
            } else if recorded.as_ref().map_or(was_set_up, Option::is_none) {
                settings.uninstall();
            }
            *file = settings.file;
            Ok(had_hooks)
        })?;
        self.record(
            &path,
            "hooks",
            recorded.unwrap_or((had_hooks && !was_set_up).then_some(true.into())),
        );
        Ok(())
    }

    /// Sets a value of a JSON file, and gives the user's own that it stands in for.
    pub(crate) fn json(
        &mut self,
        path: &Path,
        keys: &[&str],
        ours: &Value,
    ) -> Result<Option<Value>, SetupError> {
        let allows_comments = self.place.client.dialect().allows_comments;
        self.setting(path, keys, ours, |file| JsonText::of(file, allows_comments))
    }

    /// The same for a value that names one of our scripts.
    pub(crate) fn json_path(
        &mut self,
        path: &Path,
        keys: &[&str],
        script: &Path,
    ) -> Result<Option<String>, SetupError> {
        Ok(self.json(path, keys, &script.to_string_lossy().into())?.and_then(into_string))
    }

    /// The same for a string in a TOML file.
    pub(crate) fn toml(
        &mut self,
        path: &Path,
        keys: &[&str],
        ours: &str,
    ) -> Result<Option<String>, SetupError> {
        let parse = |file: &TextFile| {
            let parsed = file.text.as_deref().unwrap_or_default().parse::<DocumentMut>();
            parsed.map_err(|fault| SettingsError::Toml(one_line(fault.message())))
        };
        Ok(self.setting(path, keys, &ours.into(), parse)?.and_then(into_string))
    }

    /// Keeps `text` between two marks at the end of a file.
    pub(crate) fn block(&mut self, part: Part, path: &Path, text: &str) -> Result<(), SetupError> {
        let name = self.place.client.name();
        let is_markdown = path.extension().is_some_and(|kind| kind == "md");
        let [start, end] = ["start", "end"].map(|which| {
            let mark = format!("{which} of what `ttyward setup {name}` added");
            if is_markdown { format!("<!-- {mark} -->") } else { format!("# {mark}") }
        });
        let is_undo = self.is_undo;
        self.was_set_up |= text_in(path).contains(&start);
        self.edit(part, path, |file| {
            let mut all = file.text.clone().unwrap_or_default();
            let line_end = if all.contains("\r\n") { "\r\n" } else { "\n" };
            let block = format!("{start}\n{text}{end}\n").replace('\n', line_end);
            if let Some(from) = all.find(&start) {
                let to = from + all[from..].find(&end).ok_or(SettingsError::Shape)? + end.len();
                let to = to + if all[to..].starts_with(line_end) { line_end.len() } else { 0 };
                all.replace_range(from..to, if is_undo { "" } else { &block });
            } else if is_undo {
                return Ok(());
            } else {
                let is_unfinished = !all.is_empty() && !all.ends_with('\n');
                all.extend([if is_unfinished { line_end } else { "" }, &block]);
            }
            file.text = Some(all).filter(|all| !all.is_empty() || file.path.is_symlink());
            Ok(())
        })?;
        self.record(path, "block", None);
        Ok(())
    }

    /// Writes a file among our scripts.
    pub(super) fn script(&mut self, name: &str, text: &str) -> Result<(), SetupError> {
        let text = (!self.is_undo).then(|| text.to_owned());
        self.edit(Part::Wrapper, &self.place.scripts.join(name), |file| {
            file.is_script = true;
            file.text = text;
            Ok(())
        })
    }

    /// Writes or removes a note beside them.
    pub(super) fn note(
        &mut self,
        part: Part,
        name: &str,
        text: Option<&str>,
    ) -> Result<(), SetupError> {
        let text = text.filter(|_| !self.is_undo).map(str::to_owned);
        self.edit(part, &self.place.scripts.join(name), |file| {
            file.is_note = true;
            file.text = text;
            Ok(())
        })
    }

    /// What a setting stands for: itself, or the user's own value if it names one of our scripts.
    pub(crate) fn users_own(&self, value: &str) -> Option<String> {
        if names_our_script(value) {
            self.ledger.behind.get(value).cloned()
        } else {
            Some(value.to_owned())
        }
    }

    /// The user's own value of a variable that we will set. It is remembered, since inside a client
    /// that is set up the environment has ours.
    pub(crate) fn inherited(&mut self, name: &str) -> Result<Option<String>, SetupError> {
        let own =
            std::env::var(name).ok().filter(|value| !value.is_empty() && !names_our_script(value));
        let value = own.or_else(|| self.place.note(name));
        self.note(Part::Wrapper, name, value.as_deref())?;
        Ok(value)
    }

    /// There is nothing to undo in a file that never names us, whether it can be parsed or not.
    fn edit<T: Default>(
        &mut self,
        part: Part,
        path: &Path,
        change: impl FnOnce(&mut TextFile) -> Result<T, SettingsError>,
    ) -> Result<T, SetupError> {
        match self.try_edit(part, path, change) {
            Err(_)
                if self.is_undo
                    && !self.ledger.has_edits(path)
                    && !text_in(path).contains("ttyward") =>
            {
                Ok(T::default())
            }
            outcome => outcome.map_err(|error| SetupError::in_file(path, error)),
        }
    }

    fn try_edit<T>(
        &mut self,
        part: Part,
        path: &Path,
        change: impl FnOnce(&mut TextFile) -> Result<T, SettingsError>,
    ) -> Result<T, SettingsError> {
        let index =
            self.files.iter().position(|file| file.path == path).unwrap_or(self.files.len());
        if index == self.files.len() {
            self.files.push(TextFile::load(path)?);
        }
        let file = &mut self.files[index];
        let before = file.text.clone();
        let outcome = change(file)?;
        if file.text != before {
            self.changed.insert(part);
        }
        Ok(outcome)
    }

    fn setting<S: NestedSettings>(
        &mut self,
        path: &Path,
        keys: &[&str],
        ours: &Value,
        parse: impl Fn(&TextFile) -> Result<S, SettingsError>,
    ) -> Result<Option<Value>, SetupError> {
        let name = keys.join(".");
        let present = self.edit(Part::Wrapper, path, |file| Ok(parse(file)?.get(keys)))?;
        let replaced = match (present.as_ref().and_then(Value::as_str), self.recorded(path, &name))
        {
            (Some(script), _) if names_our_script(script) => {
                self.was_set_up = true;
                self.users_own(script).map(Value::from)
            }
            (_, Some(recorded)) if present.as_ref() == Some(ours) => recorded,
            _ if present.as_ref() == Some(ours) && self.was_set_up => None,
            _ => present.clone(),
        };
        let wanted = if self.is_undo { replaced.as_ref() } else { Some(ours) };
        if wanted != present.as_ref() {
            let put =
                |file: &mut _| parse(file)?.put(keys, wanted, file).ok_or(SettingsError::Shape);
            self.edit(Part::Wrapper, path, put)?;
        }
        if let Some(script) = ours.as_str().filter(|ours| names_our_script(ours)) {
            match replaced.as_ref().and_then(Value::as_str).filter(|_| !self.is_undo) {
                Some(own) => self.ledger.behind.insert(script.to_owned(), own.to_owned()),
                None => self.ledger.behind.remove(script),
            };
        }
        self.record(path, &name, replaced.clone());
        Ok(replaced)
    }

    /// What an earlier setup's edit replaced, if there was such an edit.
    fn recorded(&self, path: &Path, edit: &str) -> Option<Option<Value>> {
        self.ledger.files.get(path)?.replaced.get(&self.key(edit)).cloned()
    }

    fn record(&mut self, path: &Path, edit: &str, replaced: Option<Value>) {
        let key = self.key(edit);
        let edited = self.ledger.files.entry(path.to_owned()).or_default();
        if self.is_undo {
            edited.replaced.remove(&key);
        } else {
            edited.replaced.insert(key, replaced);
        }
    }

    fn key(&self, edit: &str) -> String {
        format!("{} {edit}", self.place.client.name())
    }
}

fn into_string(value: Value) -> Option<String> {
    serde_json::from_value(value).ok()
}
