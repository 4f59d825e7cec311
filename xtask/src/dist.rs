//! Checks that the crates install outside the checkout, and makes the release tarball, the clients'
//! plugins, and the packages for other ecosystems.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::product::{Output, Product, Sandbox};
use crate::report::{Tally, print_table};
use crate::{packages, succeed};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn run() -> Result<bool> {
    let dist = Dist { outside: tempfile::tempdir()?, out: crate::root().join("target/dist") };
    type Step = fn(&Dist) -> Result<()>;
    let steps: [(&str, Step); 7] = [
        ("package", Dist::package),
        ("install from the packages", Dist::install_packages),
        ("install from git", Dist::install_git),
        ("the views alone", Dist::views_alone),
        ("tarball", Dist::tarball),
        ("plugins", Dist::plugins),
        ("pip install from git", |dist| packages::pip_install_from_git(&dist.out.join("build"))),
    ];
    let (mut rows, mut tally) = (vec![vec!["step".into(), "result".into()]], Tally::default());
    for (name, step) in steps {
        println!("\n== {name}");
        rows.push(vec![name.into(), tally.record(name, step(&dist))]);
    }
    for (name, check) in packages::PACKAGES {
        println!("\n== {name}");
        let result = dist.product().and_then(|product| check(&product, &dist.out));
        rows.push(vec![name.to_string(), tally.record(name, result)]);
    }
    print_table(&rows);
    Ok(tally.finish())
}

struct Dist {
    outside: tempfile::TempDir,
    out: PathBuf,
}

impl Dist {
    fn path(&self, name: &str) -> PathBuf {
        self.outside.path().join(name)
    }

    /// The release build of the committed source.
    fn product(&self) -> Result<Product> {
        Product::at(&self.path("from-git/bin/ttyward"))
    }

    /// Cargo outside the checkout. Its builds share a folder, so that outside crates compile once.
    fn cargo(&self, folder: &str) -> Command {
        let mut cargo = crate::cargo();
        cargo.current_dir(self.path(folder)).env("CARGO_TARGET_DIR", self.out.join("build"));
        cargo
    }

    /// Packages the workspace, and unpacks our crates where they stand in for a registry's.
    fn package(&self) -> Result<()> {
        // A new folder each time, or cargo would verify against the copies that it last unpacked.
        let build = self.path("packaging");
        succeed(
            crate::cargo().args(["package", "--workspace", "--locked", "--target-dir"]).arg(&build),
        )?;
        let mut patches = String::from("[patch.crates-io]\n");
        for file in fs::read_dir(build.join("package"))? {
            let file = file?;
            let name = file.file_name().to_string_lossy().into_owned();
            let package = name.strip_suffix(&format!("-{VERSION}.crate"));
            let Some(package) = package.filter(|name| name.starts_with("ttyward")) else {
                continue;
            };
            fs::create_dir(self.path(package))?;
            let mut tar = Command::new("tar");
            succeed(
                tar.arg("-xmzf")
                    .arg(file.path())
                    .arg("--strip-components=1")
                    .current_dir(self.path(package)),
            )?;
            ensure!(self.path(package).join("LICENSE-MIT").is_file(), "{package} has no licence");
            if package != "ttyward-cli" {
                patches += &format!("{package} = {{ path = {:?} }}\n", self.path(package));
            }
        }
        Ok(fs::write(self.path("patches.toml"), patches)?)
    }

    /// The package's lock file names a registry for our crates, so it cannot be `--locked`.
    fn install_packages(&self) -> Result<()> {
        let install = "install --config patches.toml --path ttyward-cli --root from-packages";
        succeed(self.cargo("").args(install.split(' ')))?;
        does_its_job(&self.path("from-packages/bin/ttyward"))
    }

    fn install_git(&self) -> Result<()> {
        let url = format!("file://{}", crate::root().display());
        let install = ["install", "--locked", "--git", &url, "--root=from-git", "ttyward-cli"];
        succeed(self.cargo("").args(install))?;
        does_its_job(&self.path("from-git/bin/ttyward"))
    }

    fn views_alone(&self) -> Result<()> {
        fs::create_dir_all(self.path("user/src"))?;
        let manifest = "[package]\nname = 'user'\nedition = '2024'\n[dependencies]\nttyward-view";
        fs::write(self.path("user/Cargo.toml"), format!("{manifest} = '{VERSION}'\n"))?;
        let main = r#"fn main() {
            assert_eq!(ttyward_view::clean(b"\x1b[31mred", &Default::default()).0, "red");
        }"#;
        fs::write(self.path("user/src/main.rs"), main)?;
        succeed(self.cargo("user").args(["run", "--quiet", "--config", "../patches.toml"]))?;
        let lock = fs::read_to_string(self.path("user/Cargo.lock"))?;
        ensure!(!lock.contains("tokio") && !lock.contains("sqlite"), "it needs tokio or SQLite");
        Ok(())
    }

    fn plugins(&self) -> Result<()> {
        let out = self.out.join("plugins");
        crate::plugins::build(&self.product()?, &out)?;
        println!("wrote {}", out.display());
        Ok(())
    }

    fn tarball(&self) -> Result<()> {
        let (arch, os) = (std::env::consts::ARCH, std::env::consts::OS);
        let name = format!("ttyward-{VERSION}-{arch}-{os}");
        let (binary, sandbox) = (self.path("from-git/bin/ttyward"), Sandbox::new()?);
        let place = |file: &str| -> Result<PathBuf> {
            let path = self.path(&name).join(file);
            fs::create_dir_all(path.parent().context("no folder")?)?;
            Ok(path)
        };
        let printed = |args: &[&str]| -> Result<Vec<u8>> {
            let output = Output::of(sandbox.command(&binary).args(args))?;
            ensure!(
                output.code == 0 && !output.stdout.is_empty(),
                "{args:?}: {}",
                output.summary()
            );
            Ok(output.stdout)
        };
        fs::copy(&binary, place("bin/ttyward")?)?;
        for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
            fs::copy(crate::root().join(file), place(&format!("share/doc/ttyward/{file}"))?)?;
        }
        fs::write(place("share/man/man1/ttyward.1")?, printed(&["man"])?)?;
        let help = String::from_utf8(printed(&["-h"])?)?;
        let commands = commands(&help);
        ensure!(commands.contains(&"run"), "the commands were not found in the help");
        for command in commands {
            let page = place(&format!("share/man/man1/ttyward-{command}.1"))?;
            fs::write(page, printed(&["man", command])?)?;
        }
        for (shell, file) in [
            ("bash", "share/bash-completion/completions/ttyward"),
            ("fish", "share/fish/vendor_completions.d/ttyward.fish"),
            ("zsh", "share/zsh/site-functions/_ttyward"),
        ] {
            fs::write(place(file)?, printed(&["completions", shell])?)?;
        }
        let tarball = self.out.join(format!("{name}.tar.gz"));
        succeed(
            Command::new("tar").arg("-czf").arg(&tarball).arg(&name).current_dir(self.path("")),
        )?;
        succeed(sandbox.command("tar").arg("-xzf").arg(&tarball))?;
        println!("wrote {}", tarball.display());
        does_its_job(&sandbox.work().join(name).join("bin/ttyward"))
    }
}

/// The commands that the short help lists, under each heading that ends in "commands".
fn commands(help: &str) -> Vec<&str> {
    help.split("\n\n")
        .filter_map(|section| section.split_once('\n'))
        .filter(|(heading, _)| heading.to_lowercase().ends_with("commands:"))
        .flat_map(|(_, list)| list.lines())
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect()
}

fn does_its_job(binary: &Path) -> Result<()> {
    let (product, sandbox) = (Product::at(binary)?, Sandbox::new()?);
    let script = r"printf '\033[32mok\033[8mMARKER\033[0m\n'; exit 3";
    let ttyward = |args: &[&str]| Output::of(sandbox.command(product.path()).args(args));
    let run = ttyward(&["run", "--", "sh", "-c", script])?;
    ensure!(run.code == 3, "{}", run.summary());
    let stored = ttyward(&["show", "last", "--json"])?.json()?;
    ensure!(stored["stdout"]["text"] == "ok⟦hidden: 6 chars⟧\n", "it stored {stored}");
    Ok(())
}

#[test]
fn commands_are_found_under_every_heading() {
    let help = "Usage: ttyward\n\nOutput commands:\n  run   Run it,\n        at length\n  show  Show\n\n\
                Help commands:\n  man   Print\n  help  Help\n\nOptions:\n  -h  Help\n";
    assert_eq!(commands(help), ["run", "show", "man"]);
}
