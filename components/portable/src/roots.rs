//! From the command's options and the runtime's folders to a journal.

use std::path::{Path, PathBuf};

use holdall_base::{Code, Error, Result};
use holdall_journal::Journal;
use holdall_system::{self as system, Lease, WORKING_FOLDER};
use holdall_tree::{Access, Policy, hide_everywhere};

use crate::exports::holdall::tools::workspace::Options;

/// In the state folder. The number is the version of its layout. The `holdall` command locks in another
/// way, so the two keep apart.
const STATE: &str = "bundle-1";

pub(crate) fn open_journal(options: &Options) -> Result<Journal> {
    let state = options.state_dir.as_deref().map(placed);
    let mut policy = roots(options, state.as_deref())
        .into_iter()
        .fold(Policy::default(), |policy, (path, access)| policy.grant(path, access));
    policy.deny.clone_from(&options.deny);
    policy.protected.extend(options.protected.iter().cloned());
    policy.plan = options.plan;
    let Some(first) = policy.roots.first().map(|it| it.path.clone()) else {
        return Err(Code::OutsideGrant.because(
            "no folder has been granted. Run it with --dir, as in `wasmtime run --dir .`.",
        ));
    };
    let unplaced = policy.roots.iter().filter(|it| it.path.starts_with(WORKING_FOLDER));
    unplaced.into_iter().try_for_each(|root| {
        policy.deny.iter().try_for_each(|rule| check_rule(rule, &root.path))
    })?;
    let Some(state) = state else { return Journal::in_memory(policy) };

    // Every project may be granted as `.`, so its history goes by its identity.
    let (all, project) = (state.join(STATE), system::stamp_at(&first));
    let (device, inode) = project
        .map_err(|error| Error::io(format!("cannot grant {}", first.display()), &error))?
        .identity;
    let own = all.join(format!("{device:016x}{inode:016x}"));
    system::create_private_folder(&own).and_then(|()| hide_everywhere(&all)).map_err(|error| {
        Code::Io.because(format!(
            "cannot keep state in {}: {error}. Grant a folder for it, as with `--dir DIR::/state`.",
            options.state_dir.as_deref().unwrap_or_default()
        ))
    })?;
    Lease::keep_at(own.join("lease"));
    Journal::open(policy, &own)
}

fn roots(options: &Options, state: Option<&Path>) -> Vec<(PathBuf, Access)> {
    let [mut named, read_only]: [Vec<_>; 2] = [&options.roots, &options.read_only_roots]
        .map(|all| all.iter().map(|it| placed(it)).collect());
    if named.is_empty() {
        let granted = system::granted_folders().map(|it| it.0).filter(|it| Some(*it) != state);
        named.extend(granted.map(Path::to_owned));
    }
    named.extend(read_only.iter().filter(|it| !named.contains(it)).cloned().collect::<Vec<_>>());
    let access = |path: &PathBuf| {
        let holder = system::granted_folders().filter(|it| path.starts_with(it.0)).max();
        match holder.is_some_and(|(_, is_writable)| is_writable) && !read_only.contains(path) {
            true => Access::ReadWrite,
            false => Access::ReadOnly,
        }
    };
    named.iter().map(|path| (path.clone(), access(path))).collect()
}

/// A rule that names a place from outside a root can be matched only if the root's own place is known.
fn check_rule(rule: &str, root: &Path) -> Result<()> {
    let names: Vec<_> = rule.split('/').filter(|it| !it.is_empty()).collect();
    let is_in_the_root =
        |first: &str| first.contains(['*', '?', '[', '{']) || system::is_present(&root.join(first));
    let is_from_outside = match names[..] {
        ["..", ..] => true,
        [first, _, ..] => rule.starts_with('/') && !is_in_the_root(first),
        _ => false,
    };
    if is_from_outside {
        return Err(Code::InvalidArgument.because(format!(
            "the rule {rule:?} cannot be matched, since WASI does not tell where a relative folder lies. Start the rule with `./`, or give --dir an absolute path."
        )));
    }
    Ok(())
}

fn placed(path: &str) -> PathBuf {
    system::absolute(path).unwrap_or_else(|_| path.into())
}
