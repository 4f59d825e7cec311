//! Builds the npm package and this platform's package, installs them outside the checkout, and lints
//! and tests the TypeScript.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use crate::product::{Output, Product, Sandbox};
use crate::succeed;

const PACKAGE: &str = "crates/cli/packages/npm";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];
/// Each has a package with the binary. These are Node's names for them.
const PLATFORMS: [&str; 4] = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];
/// All that is on the PATH of the home in which the packages are installed and tested.
const PROGRAMS: &str = "node npm bash sh cat echo mkfifo printf seq sleep tail test touch tr true";

const FIRST_RUN: &str = r#"
import { run } from "ttyward";
const result = await run(["/bin/sh", "-c", "printf '\\033[32mok\\033[8mMARKER\\033[0m'; exit 3"]);
console.log(`${result.status.exit_code} ${result.stdout.text}`);
"#;

pub(crate) fn check(product: &Product, out: &Path) -> Result<()> {
    let stage = Stage::new()?;
    stage.compile()?;
    let binary = stage.pack_binary(product, out)?;
    // Installed from a file, a module that named unpublished packages would break `npm ci`, and
    // would have npm fetch whatever a stranger had published under those names.
    let module = stage.pack_module(&[], out)?;
    let for_registry = stage.pack_module(&PLATFORMS, &out.join("registry"))?;

    let (home, started) = (Home::new()?, Instant::now());
    home.npm("install", &[&module, &binary])?;
    home.first_use()?;
    let seconds = started.elapsed().as_secs_f64();
    println!("npm: {seconds:.1}s from an empty home to a first `run` and `setup --dry-run`");

    home.npm("ci", &[])?;

    stage.run("biome", "check --error-on-warnings")?;
    let home = Home::new()?;
    home.npm("install", &[&for_registry, &binary])?;
    home.test(&stage)
}

/// A copy of the package under `target/`, with its pinned tools, so that the checkout stays clean.
struct Stage {
    dir: PathBuf,
}

impl Stage {
    fn new() -> Result<Self> {
        let stage = Self { dir: crate::root().join("target/npm") };
        for stale in ["src", "test", "dist", "compiled-tests"].map(|name| stage.dir.join(name)) {
            if stale.exists() {
                fs::remove_dir_all(stale)?;
            }
        }
        fs::create_dir_all(&stage.dir)?;
        copy_contents(&crate::root().join(PACKAGE), &stage.dir)?;

        let lock = fs::read_to_string(stage.dir.join("package-lock.json"))?;
        ensure!(!lock.contains(r#""resolved""#), "package-lock.json names a registry");
        let stamp = stage.dir.join("node_modules/installed");
        if fs::read_to_string(&stamp).ok().as_ref() != Some(&lock) {
            println!("installing tsc, the linter and the agent frameworks");
            stage.run("npm", "ci --ignore-scripts --no-audit --no-fund --loglevel=error")?;
            fs::write(stamp, lock)?;
        }
        Ok(stage)
    }

    /// Keeps our environment, which tells npm where its registry is.
    fn command(&self, program: &str) -> Result<Command> {
        let mut folders = vec![self.dir.join("node_modules/.bin")];
        folders.extend(recent_node().and_then(|node| node.parent().map(Path::to_owned)));
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let mut command = Command::new(program);
        command.env("PATH", env::join_paths(folders)?).current_dir(&self.dir);
        Ok(command)
    }

    fn run(&self, program: &str, arguments: &str) -> Result<()> {
        succeed(self.command(program)?.args(arguments.split(' ')))
    }

    /// The types of the records are made from the schemas each time, so they cannot fall behind.
    fn compile(&self) -> Result<()> {
        for name in ["run", "text"] {
            let mut generate = self.command("json2ts")?;
            generate.arg(crate::root().join(format!("docs/{name}.schema.json")));
            succeed(
                generate.arg(format!("src/generated/{name}.ts")).arg("--no-additionalProperties"),
            )?;
        }
        self.run("tsc", "--project .")?;
        self.run("tsc", "--project test")
    }

    fn manifest(&self) -> Result<Value> {
        let manifest: Value = serde_json::from_slice(&fs::read(self.dir.join("package.json"))?)?;
        ensure!(
            manifest["version"] == VERSION,
            "package.json is not at Cargo's version, {VERSION}"
        );
        Ok(manifest)
    }

    /// The platform packages are named only here, as `npm ci` could not find unpublished ones.
    fn pack_module(&self, platforms: &[&str], out: &Path) -> Result<PathBuf> {
        let mut manifest = self.manifest()?;
        manifest.as_object_mut().context("package.json is no object")?.remove("devDependencies");
        for platform in platforms {
            manifest["optionalDependencies"][format!("ttyward-{platform}")] = VERSION.into();
        }
        let folder = tempfile::tempdir()?;
        copy_contents(&self.dir.join("dist"), &folder.path().join("dist"))?;
        fs::copy(crate::root().join("docs/node.md"), folder.path().join("README.md"))?;
        self.pack(folder.path(), &manifest, out)
    }

    fn pack_binary(&self, product: &Product, out: &Path) -> Result<PathBuf> {
        let (os, cpu) = this_platform()?;
        let mut manifest = json!({
            "name": format!("ttyward-{os}-{cpu}"),
            "version": VERSION,
            "description": format!("The ttyward binary for {os} on {cpu}"),
            "license": self.manifest()?["license"],
            "os": [os],
            "cpu": [cpu],
            // Yarn would otherwise keep the binary in an archive, where it cannot be run.
            "preferUnplugged": true,
        });
        if os == "linux" {
            manifest["libc"] = json!(["glibc"]);
        }
        let folder = tempfile::tempdir()?;
        fs::create_dir(folder.path().join("bin"))?;
        fs::copy(product.path(), folder.path().join("bin/ttyward"))?;
        self.pack(folder.path(), &manifest, out)
    }

    fn pack(&self, folder: &Path, manifest: &Value, out: &Path) -> Result<PathBuf> {
        fs::write(folder.join("package.json"), format!("{manifest:#}\n"))?;
        for licence in LICENCES {
            fs::copy(crate::root().join(licence), folder.join(licence))?;
        }
        fs::create_dir_all(out)?;
        let mut npm = self.command("npm")?;
        npm.args(["pack", "--loglevel=error", "--pack-destination"]).arg(out);
        succeed(npm.current_dir(folder))?;
        let name = manifest["name"].as_str().context("the package has no name")?;
        Ok(out.join(format!("{name}-{VERSION}.tgz")))
    }
}

/// An empty home and project. Its PATH has Node and the tests' few programs, and so no Rust.
struct Home {
    sandbox: Sandbox,
    programs: PathBuf,
}

impl Home {
    fn new() -> Result<Self> {
        let sandbox = Sandbox::new()?;
        let programs = sandbox.work().join("programs");
        fs::create_dir(&programs)?;
        for name in PROGRAMS.split(' ') {
            symlink(on_path(name)?, programs.join(name))?;
        }
        fs::write(sandbox.work().join("package.json"), r#"{"type": "module"}"#)?;
        Ok(Self { sandbox, programs })
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = self.sandbox.command(program.as_ref());
        command.env("PATH", &self.programs);
        command
    }

    fn npm(&self, verb: &str, tarballs: &[&Path]) -> Result<()> {
        let no_network = ["--offline", "--no-audit", "--no-fund", "--no-update-notifier"];
        succeed(self.command("npm").arg(verb).args(no_network).args(tarballs))
    }

    fn first_use(&self) -> Result<()> {
        let run = Output::of(self.command("node").args(["--input-type=module", "-e", FIRST_RUN]))?;
        let printed = String::from_utf8_lossy(&run.stdout);
        ensure!(
            printed == "3 ok⟦hidden: 6 chars⟧\n",
            "the first run printed {printed:?} ({})",
            run.summary()
        );
        let launcher = self.sandbox.work().join("node_modules/.bin/ttyward");
        let setup = Output::of(self.command(launcher).args(["setup", "claude", "--dry-run"]))?;
        ensure!(setup.code == 0 && !setup.stdout.is_empty(), "setup gave {}", setup.summary());
        Ok(())
    }

    /// The frameworks come last, which shows that the rest needs none of them.
    fn test(&self, stage: &Stage) -> Result<()> {
        let work = self.sandbox.work();
        copy_contents(&stage.dir.join("compiled-tests"), &work)?;
        self.run_tests(Path::new("node"), &["library", "frame", "launcher"])?;
        for name in ["@openai", "ai"] {
            let folder = Path::new("node_modules").join(name);
            symlink(stage.dir.join(&folder), work.join(&folder))?;
        }
        self.run_tests(&recent_node().unwrap_or("node".into()), &["ai", "openai-agents"])
    }

    fn run_tests(&self, node: &Path, names: &[&str]) -> Result<()> {
        let mut command = self.command(node);
        command.args(["--test", "--test-reporter=spec", "--test-timeout=300000"]);
        succeed(command.args(names.iter().map(|name| format!("{name}.test.js"))))
    }
}

/// The frameworks support only a newer Node than the package does. `.ci/run` installs one.
fn recent_node() -> Option<PathBuf> {
    Some(PathBuf::from(env::var_os("CLIENT_TOOLS")?).join("node")).filter(|node| node.is_file())
}

fn on_path(name: &str) -> Result<PathBuf> {
    env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
        .with_context(|| format!("{name} is not on PATH"))
}

fn this_platform() -> Result<(&'static str, &'static str)> {
    let os = if cfg!(target_os = "macos") { "darwin" } else { env::consts::OS };
    match env::consts::ARCH {
        "x86_64" => Ok((os, "x64")),
        "aarch64" => Ok((os, "arm64")),
        other => bail!("there is no npm package for {other}"),
    }
}

fn copy_contents(from: &Path, to: &Path) -> Result<()> {
    succeed(Command::new("cp").arg("-R").arg(from.join(".")).arg(to))
}
