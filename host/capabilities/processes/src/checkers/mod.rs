//! Running a compiler or a service's checker on a file as it would be.

mod project_code;
mod shadow;
mod table;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use holdall_base::{Code, Error, Interrupt, Result};
use holdall_tree::{Checker, Follow, Grants};

use self::shadow::Shadow;
use crate::errand::Errand;
use crate::runner::Runner;

/// No toolchain may fetch anything, or write outside the errand's own folders.
const VARIABLES: &[&str] = &[
    "LC_ALL=C.UTF-8",
    "GOPROXY=off",
    "GOTOOLCHAIN=local",
    "GOFLAGS=-buildvcs=false",
    "RUSTUP_AUTO_INSTALL=0",
    "DOTNET_CLI_TELEMETRY_OPTOUT=1",
];

pub struct Check<'a> {
    pub session: &'a str,
    /// Real and absolute.
    pub file: &'a Path,
    pub language: &'a str,
    pub content: &'a [u8],
    /// The shell is granted, so a build may run the project's own scripts too.
    pub may_run_the_project: bool,
    pub deadline: Instant,
}

pub struct Report {
    pub program: String,
    pub passed: bool,
    pub output: String,
}

/// A row of the table that fits a file.
struct Chosen {
    checker: Checker,
    program: PathBuf,
    /// The folder with the row's project file, or else the file's own.
    cwd: PathBuf,
}

impl Runner {
    pub fn check(&self, check: Check<'_>, interrupt: Interrupt<'_>) -> Result<Report> {
        let grants = self.journal.grants();
        let root = grants.root_of(check.file).unwrap_or(check.file);
        let Chosen { checker, program, cwd } = self.choose(&check, root)?;
        let folder = self.errand_folder()?;
        let shadow = Shadow::build(grants, root, check.file, check.content, folder.path())?;
        let (file, cwd) = (shadow.twin(check.file), shadow.twin(&cwd));
        let out = folder.path().join("out");
        fs::create_dir(&out).map_err(|error| Error::io("cannot make a folder", &error))?;

        let owner = format!("checkers of {}", check.session);
        let cache = self.errand_home(&owner)?.join("cache");
        let ancestors = file.ancestors().skip(1).take_while(|it| it.starts_with(&shadow.root));
        let places: [(&str, OsString); 6] = [
            ("{file}", file.clone().into()),
            ("{folder}", file.parent().unwrap_or(&cwd).into()),
            ("{root}", shadow.root.clone().into()),
            ("{ancestors}", env::join_paths(ancestors).unwrap_or_default()),
            ("{out}", out.into()),
            ("{cache}", cache.into()),
        ];
        let errand = Errand {
            owner: &owner,
            program: &program,
            arguments: checker.command[1..].iter().map(|word| fill(word, &places)).collect(),
            variables: VARIABLES,
            folder: folder.path(),
            cwd: &cwd,
            reads_roots: true,
            deadline: check.deadline,
        };
        let finished = self.run(errand, interrupt)?;
        let output = (finished.stdout + &finished.stderr)
            .replace(&*file.to_string_lossy(), &grants.shown(check.file))
            .replace(&format!("{}/", shadow.root.display()), "")
            .replace(&*folder.path().to_string_lossy(), "");
        Ok(Report { program: checker.command[0].clone(), passed: finished.succeeded, output })
    }

    /// The first row that fits the file, and whose program is installed.
    fn choose(&self, check: &Check<'_>, root: &Path) -> Result<Chosen> {
        let name = check.file.file_name().unwrap_or_default().to_string_lossy();
        let own = check.file.parent().unwrap_or(root);
        let (grants, mut absent) = (self.journal.grants(), Vec::new());
        for (index, checker) in
            self.policy.checkers.iter().cloned().chain(table::built_in()).enumerate()
        {
            let fits = checker.language.as_ref().is_none_or(|it| it == check.language)
                && checker.suffix.as_ref().is_none_or(|it| name.ends_with(it));
            let Some(program) = checker.command.first().filter(|_| fits) else { continue };
            let cwd = match &checker.project {
                None => own,
                Some(marker) => {
                    let mut folders = own.ancestors().take_while(|it| it.starts_with(root));
                    match folders.find(|folder| holds(grants, folder, marker)) {
                        Some(project) if !table::runs_while_building(check, project) => project,
                        _ => continue,
                    }
                }
            };
            let is_built_in = index >= self.policy.checkers.len();
            let found =
                self.find_program(program).map_err(|missing| format!("{program} {missing}"));
            if found.is_ok()
                && is_built_in
                && !check.may_run_the_project
                && let Some(file) = project_code::run_by(program, cwd, self.journal.grants())
            {
                let file = self.journal.grants().shown(&file);
                return Err(Code::Unsupported.because(format!(
                    "{program} would run what {file} says, and that needs --allow-shell."
                )));
            }
            match found {
                Ok(program) => return Ok(Chosen { program, cwd: cwd.into(), checker }),
                Err(cause) => absent.push(cause),
            }
        }
        absent.dedup();
        Err(Code::Unsupported.because(match absent.is_empty() {
            true => {
                "there is no checker for this kind of file. The configuration can add one.".into()
            }
            false => format!("{}.", absent.join(", and ")),
        }))
    }
}

/// Whether a folder has a file of this name, in which a leading `*` stands for any start.
fn holds(grants: &Grants, folder: &Path, marker: &str) -> bool {
    let Some(suffix) = marker.strip_prefix('*') else {
        return grants.stamp_at(&folder.join(marker)).is_some();
    };
    let folder = grants.locate(folder, Follow::Yes).ok().and_then(|it| it.as_folder());
    let entries = folder.and_then(|it| grants.entries(&it).ok()).unwrap_or_default();
    entries.iter().any(|entry| entry.name().to_string_lossy().ends_with(suffix))
}

/// What is filled in is never looked at again, so a file may be named `{out}`.
fn fill(word: &str, places: &[(&str, OsString)]) -> OsString {
    let first = places.iter().filter_map(|place| Some((word.find(place.0)?, place)));
    let Some((at, (name, value))) = first.min_by_key(|(at, _)| *at) else { return word.into() };
    let mut filled = OsString::from(&word[..at]);
    filled.extend([&**value, &fill(&word[at + name.len()..], places)]);
    filled
}
