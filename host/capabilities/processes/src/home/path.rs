//! Showing the programs that the user's `PATH` leads to, and as little else as they need.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use holdall_tree::{children, without_dots};

use crate::programs::runs;
use crate::view::{Rule, View};

/// A folder of such a name holds only programs, and the folder around it is what they were installed into.
const PROGRAM_FOLDERS: &[&str] = &["bin", "sbin", "shims", "condabin", ".bin"];
/// What programs need of that.
const PARTS: &[&str] =
    &["bin", "lib", "lib32", "lib64", "libexec", "include", "share", "pyvenv.cfg"];
/// With one of these, all of it is an installation: of conda, Go, a JDK, Maven, Flutter, the Google Cloud SDK.
const SIGNS: &[&str] = &[
    "conda-meta",
    "pkg/tool",
    "lib/modules",
    "bin/m2.conf",
    "packages/flutter",
    "platform/gsutil",
];
/// Each costs a mount.
const MAX_SINGLE_PROGRAMS: usize = 200;
const MAX_LINKS: usize = 16;

/// A program that the user's shell would run, and that a command cannot.
pub(crate) struct Unoffered {
    pub(crate) name: OsString,
    pub(crate) path: PathBuf,
    /// What would have to be granted.
    pub(crate) needs: PathBuf,
}

/// `granted` tells what a tool could have written. No link there opens anything.
pub(crate) fn offer_path(
    folders: &[PathBuf],
    real_home: &Path,
    view: &mut View,
    granted: &View,
) -> Vec<Unoffered> {
    let (system, mut offered) = (View::system(), HashSet::new());
    let (mut unoffered, mut names, mut singles) = (Vec::new(), HashSet::new(), 0);
    for (index, folder) in folders.iter().enumerate().filter(|(_, it)| it.is_absolute()) {
        // The system's own programs lead nowhere else.
        if system.shows(folder) && !folder.starts_with("/usr/local") && !folder.starts_with("/opt")
        {
            continue;
        }
        let is_trusted = !granted.lets_change(folder);
        let has_scripts =
            !folder.ends_with("shims") && !folder.parent().is_some_and(is_installation);
        for program in children(folder).filter(|it| runs(it)) {
            let name = program.file_name().unwrap_or_default().to_owned();
            let steps = way_to(&program, has_scripts);
            for step in steps
                .iter()
                .take_while(|it| is_trusted && (**it == program || !granted.lets_change(it)))
            {
                let is_single = !is_for_programs(step.parent().unwrap_or(step));
                if is_single && (view.shows(step) || singles == MAX_SINGLE_PROGRAMS) {
                    continue;
                }
                singles += usize::from(is_single);
                if is_single || offered.insert(step.with_file_name("")) {
                    let parts = installation(step, real_home).into_iter();
                    parts
                        .filter(|it| !granted.lets_change(it))
                        .for_each(|it| view.grant(&it, Rule::Read));
                }
            }
            let is_shadowed = || folders[..index].iter().any(|it| runs(&it.join(&name)));
            // A link that is not shown leads nowhere, and the shell would go on to the next folder.
            if let Some(needs) = program.canonicalize().ok().filter(|it| !view.shows(it))
                && !is_shadowed()
                && names.insert(name.clone())
            {
                let needs = needs
                    .parent()
                    .filter(|it| is_for_programs(it))
                    .and_then(Path::parent)
                    .unwrap_or(&needs)
                    .into();
                unoffered.push(Unoffered { name, path: program, needs });
            }
        }
    }
    unoffered
}

/// What a program needs of the folder that it was installed into. The rest of a home, or of a project, is no part of that.
pub(crate) fn installation(program: &Path, real_home: &Path) -> Vec<PathBuf> {
    let folder = program.parent().unwrap_or(program);
    let (own, prefix) = match is_for_programs(folder) {
        true => (folder, folder.parent().unwrap_or(folder)),
        false => (program, folder),
    };
    let is_visible =
        |path: &PathBuf| !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".");
    let parts: Vec<_> = if real_home.starts_with(prefix) {
        Vec::new()
    } else if is_installation(prefix) {
        children(prefix).filter(is_visible).collect()
    } else {
        // `~/.local/share` has the data of every application.
        let is_wanted = |part: &&&str| **part != "share" || !prefix.ends_with(".local");
        PARTS.iter().filter(is_wanted).map(|part| prefix.join(part)).collect()
    };
    let holds_the_home =
        |path: &PathBuf| path.canonicalize().is_ok_and(|it| real_home.starts_with(it));
    parts.into_iter().chain([own.into()]).filter(|it| !holds_the_home(it)).collect()
}

fn is_for_programs(folder: &Path) -> bool {
    PROGRAM_FOLDERS.iter().any(|name| folder.ends_with(name))
}

fn is_installation(prefix: &Path) -> bool {
    SIGNS.iter().any(|sign| prefix.join(sign).exists())
}

/// A program, each link that it goes through, and then the same for its interpreter.
fn way_to(program: &Path, may_be_a_script: bool) -> Vec<PathBuf> {
    let mut steps = vec![program.to_owned()];
    while let Some(last) = steps.last().filter(|_| steps.len() < MAX_LINKS) {
        let in_folder =
            |target| Some(without_dots(&last.parent()?.canonicalize().ok()?.join(target)));
        let next = fs::read_link(last)
            .ok()
            .and_then(in_folder)
            .or_else(|| may_be_a_script.then(|| interpreter(last))?);
        let Some(next) = next.filter(|it| runs(it)) else { break };
        steps.push(next);
    }
    steps
}

fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = [0; 256];
    let length = File::open(script).ok()?.read(&mut start).ok()?;
    let line = String::from_utf8_lossy(start[..length].strip_prefix(b"#!")?);
    line.split_whitespace().next().map(PathBuf::from).filter(|it| it.is_absolute())
}
