//! git's settings, and which of them are harmless.

use std::path::Path;
use std::process::{Command, Stdio};

/// Settings that make git run no program, whatever their value. `*` stands for any subsection or name.
const HARMLESS: &[&str] = &[
    "advice.*",
    "branch.*.description",
    "branch.*.merge",
    "branch.*.rebase",
    "branch.autosetupmerge",
    "branch.autosetuprebase",
    "branch.sort",
    "color.*",
    "commit.verbose",
    "core.abbrev",
    "core.autocrlf",
    "core.bare",
    "core.commentchar",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.logallrefupdates",
    "core.longpaths",
    "core.precomposeunicode",
    "core.quotepath",
    "core.repositoryformatversion",
    "core.safecrlf",
    "core.sharedrepository",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "core.whitespace",
    "diff.algorithm",
    "diff.renames",
    "extensions.*",
    "fetch.prune",
    "gc.auto",
    "index.sparse",
    "index.version",
    "init.defaultbranch",
    "lfs.*.access",
    "lfs.repositoryformatversion",
    "maintenance.auto",
    "merge.conflictstyle",
    "merge.ff",
    "protocol.file.allow",
    "pull.ff",
    "pull.rebase",
    "push.autosetupremote",
    "push.default",
    "push.followtags",
    "rebase.autosquash",
    "rebase.autostash",
    "rebase.updaterefs",
    "receive.denycurrentbranch",
    "receive.denynonfastforwards",
    "remote.*.fetch",
    "remote.*.mirror",
    "remote.*.partialclonefilter",
    "remote.*.promisor",
    "remote.*.prune",
    "remote.*.push",
    "remote.*.tagopt",
    "rerere.enabled",
    "safe.directory",
    "submodule.*.active",
    "submodule.*.branch",
    "submodule.*.ignore",
    "submodule.active",
    "submodule.recurse",
    "user.email",
    "user.name",
];
/// These are harmless unless their value names a helper program.
const PLACES: &[&str] = &[
    "branch.*.pushremote",
    "branch.*.remote",
    "remote.*.pushurl",
    "remote.*.url",
    "remote.pushdefault",
    "submodule.*.url",
];
const SCHEMES: &[&str] = &["file", "git", "git+ssh", "http", "https", "ssh"];

/// A key, with its section and name in lower case, and its value.
pub(crate) type Setting = (String, String);

pub(crate) fn is_harmless((key, value): &Setting) -> bool {
    let is_among = |patterns: &[&str]| {
        patterns.iter().any(|pattern| match pattern.split_once('*') {
            Some((start, end)) => key.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
            None => key == pattern,
        })
    };
    let names_no_helper = || {
        let is_known = value.split_once("://").is_none_or(|(scheme, _)| SCHEMES.contains(&scheme));
        is_known
            && !value.starts_with('-')
            && !value.split('/').next().unwrap_or_default().contains("::")
    };
    is_among(HARMLESS)
        || is_among(PLACES) && names_no_helper()
        || is_among(&["submodule.*.update"]) && !value.starts_with('!')
        || is_among(&["commit.gpgsign", "tag.gpgsign", "core.fsmonitor"]) && value == "false"
}

/// From what `git config --list --null` prints.
pub(crate) fn parse_settings(listing: &[u8]) -> Vec<Setting> {
    let listing = String::from_utf8_lossy(listing);
    let entries =
        listing.split_terminator('\0').map(|it| it.split_once('\n').unwrap_or((it, "true")));
    entries.map(|(key, value)| (key.into(), value.into())).collect()
}

/// The user's own settings, as they hold in a folder.
pub(crate) fn global_settings(git: &Path, folder: &Path) -> Vec<Setting> {
    let mut command = Command::new(git);
    command.args(["config", "--global", "--includes", "--list", "--null"]).current_dir(folder);
    command.stdin(Stdio::null()).output().map(|it| parse_settings(&it.stdout)).unwrap_or_default()
}
