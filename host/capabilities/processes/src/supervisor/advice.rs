//! Telling from a command's output where the sandbox was in its way.
//!
//! The wall refuses without the supervisor's hearing of it, and most refusals are of programs that only look for
//! their optional files. So this goes by what a program has complained of. It never looks at the host's files, so
//! it tells nothing about what exists there.

use std::path::{Path, PathBuf};

use crate::messages::{Network, Setup, Wall};
use crate::view::{Rule, TMP};
use holdall_tree::without_dots;

const MAX_NOTICES: usize = 3;
const NOT_THERE: &[&str] =
    &["no such file", "enoent", "cannot find", "can't open", "cannot open", "does not exist"];
const REFUSED: &[&str] = &["permission denied", "eacces"];
const REFUSED_BY_SEATBELT: &[&str] = &["operation not permitted", "eperm"];
const READ_ONLY: &[&str] = &["read-only file system", "erofs"];
const NO_NETWORK: &[&str] = &[
    "could not resolve",
    "name resolution",
    "name or service not known",
    "network is unreachable",
    "enotfound",
    "eai_again",
];
const NO_SERVER: &[&str] =
    &["connection refused", "econnrefused", "failed to connect", "couldn't connect"];
/// No grant would change what a command sees of these.
const KERNELS: &[&str] = &["/proc", "/dev", "/sys"];

pub(super) fn on(output: &str, cwd: &Path, setup: &Setup) -> Vec<String> {
    let mut notices = Vec::new();
    for line in output.lines() {
        let lower = line.to_lowercase();
        let says = |causes: &[&str]| causes.iter().any(|it| lower.contains(it));
        let is_refused_write = says(READ_ONLY)
            || match setup.wall {
                Wall::Landlock => says(REFUSED),
                Wall::Seatbelt(_) => says(REFUSED_BY_SEATBELT),
                _ => false,
            };
        let notice = if line.starts_with("sandbox-exec") && says(&["exceeds maximum"]) {
            Some("The policy is too large for Seatbelt. Ask the user to grant fewer roots, or to deny whole folders in place of files that are in many.".into())
        } else if says(NOT_THERE) || says(REFUSED) || is_refused_write {
            paths_in(line).find_map(|path| {
                on_path(&without_dots(&cwd.join(path)), is_refused_write, says(READ_ONLY), setup)
            })
        } else if matches!(setup.network, Network::Open) {
            None
        } else if says(NO_NETWORK) {
            Some(format!(
                "Commands have no network, except by way of HTTP_PROXY to allowed hosts ({}). To grant all of it, the user can set: shell.network = true",
                line.trim().chars().take(200).collect::<String>()
            ))
        } else {
            says(NO_SERVER).then(|| on_server(&lower)).flatten()
        };
        notices.extend(notice.filter(|it| !notices.contains(it)));
        if notices.len() == MAX_NOTICES {
            break;
        }
    }
    notices
}

/// Without the program's own, with which a complaint starts.
fn paths_in(line: &str) -> impl Iterator<Item = &str> {
    let complaint = line
        .split_once(": ")
        .filter(|(first, _)| !first.contains(' '))
        .map_or(line, |(_, rest)| rest);
    let words = complaint.split(|it: char| it.is_whitespace() || "'\"`‘’“”()[],;".contains(it));
    words
        .map(|it| it.trim_end_matches([':', '.']))
        .filter(|it| it.len() > 1 && it.contains('/') && !it.contains(':'))
}

fn on_path(
    path: &Path,
    is_refused_write: bool,
    is_surely_a_write: bool,
    setup: &Setup,
) -> Option<String> {
    let in_real_home = setup
        .home
        .as_ref()
        .and_then(|home| Some(home.real.join(path.strip_prefix(&*home.path).ok()?)));
    let path: PathBuf = in_real_home.filter(|_| !is_refused_write).unwrap_or_else(|| path.into());
    let grant = |key| {
        format!("To grant it, the user can set: shell.{key} = [{:?}]", path.display().to_string())
    };
    match setup.view.rule_for(&path) {
        _ if KERNELS.iter().any(|it| path.starts_with(it)) => None,
        None if path.starts_with(&*setup.tmp) => None,
        None if path.starts_with(TMP)
            && !setup.view.has_rule_under(&path.iter().take(3).collect::<PathBuf>()) =>
        {
            Some(
                "Commands cannot use /tmp here. Use $TMPDIR, which the session's commands share."
                    .into(),
            )
        }
        None | Some(Rule::Passage) => Some(format!(
            "{} is outside what commands are shown. {}",
            path.display(),
            grant(if is_surely_a_write { "write" } else { "read" })
        )),
        Some(Rule::Read) if is_refused_write => {
            Some(format!("{} is read-only for commands. {}", path.display(), grant("write")))
        }
        // Under the other walls, the mediator names the rule.
        Some(Rule::Guard) if is_refused_write && matches!(setup.wall, Wall::Seatbelt(_)) => {
            Some(format!(
                "{} is denied or protected, or is a folder on the way to such a path. Use the file tools, or ask the user.",
                path.display()
            ))
        }
        _ => None,
    }
}

/// From a line such as `Failed to connect to 127.0.0.1 port 5432` or `connect ECONNREFUSED 127.0.0.1:5432`.
fn on_server(line: &str) -> Option<String> {
    let line = line.replace(" port ", ":").replace("localhost", "127.0.0.1");
    let mut words = line.split(|it: char| !it.is_ascii_hexdigit() && !".:[]".contains(it));
    let address: std::net::SocketAddr =
        words.find_map(|it| it.trim_end_matches([':', '.']).parse().ok())?;
    Some(format!(
        "Commands reach only the servers that this session has started. If {address} is another, the user can grant it with: --allow-host {address}"
    ))
}
