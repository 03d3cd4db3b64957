//! A view as Landlock rules. They only add rights, so what has exceptions is read-only, and the mediator does the rest.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use crate::messages::{Setup, Wall};
use crate::view::Rule;

/// An older kernel enforces what it can of this.
const WANTED: ABI = ABI::V9;
/// Every program may read these.
pub(crate) const SYSTEM_FACTS: &[&str] = &["/sys/devices/system/cpu", "/sys/fs/cgroup"];
/// And use these.
pub(crate) const DEVICES: &[&str] =
    &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

pub(crate) fn landlock_has(abi: ABI) -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let files = strict.handle_access(AccessFs::from_all(abi));
    files
        .and_then(|it| if abi >= ABI::V6 { it.scope(Scope::from_all(abi)) } else { Ok(it) })
        .is_ok()
}

/// With capabilities, root could read other processes' memory and make devices.
pub(crate) fn drop_capabilities() -> io::Result<()> {
    let none = CapabilitySet::empty();
    Ok(set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?)
}

pub(super) fn enter(setup: &Setup) -> io::Result<()> {
    drop_capabilities()?;
    if let Wall::Bubblewrap(_) = setup.wall {
        // A shared network would bring the host's abstract sockets along. Not every kernel can help that.
        let _ = Ruleset::default()
            .scope(Scope::AbstractUnixSocket)
            .and_then(Ruleset::create)
            .and_then(|it| it.restrict_self());
        return Ok(());
    }
    match restrict(setup).map_err(io::Error::other)? {
        RulesetStatus::NotEnforced => Err(io::ErrorKind::Unsupported.into()),
        _ => Ok(()),
    }
}

fn restrict(setup: &Setup) -> Result<RulesetStatus, RulesetError> {
    let paths = |wanted: Rule, fixed: &'static [&str]| {
        let granted =
            setup.view.0.iter().filter(move |(_, rule)| **rule == wanted).map(|(path, _)| &**path);
        granted.chain(fixed.iter().map(Path::new))
    };
    let mut ruleset = Ruleset::default()
        .handle_access(AccessFs::from_all(WANTED))?
        .scope(Scope::from_all(WANTED))?;
    if setup.mediates_sockets() {
        // With no rule for a port, only the mediator can bind or connect.
        ruleset = ruleset.handle_access(AccessNet::from_all(WANTED))?;
    }
    let status = ruleset
        .create()?
        .add_rules(path_beneath_rules(
            paths(Rule::Read, SYSTEM_FACTS),
            AccessFs::from_read(WANTED),
        ))?
        .add_rules(path_beneath_rules(
            paths(Rule::Guard, &[]),
            AccessFs::from_read(WANTED) | AccessFs::ResolveUnix,
        ))?
        .add_rules(path_beneath_rules(paths(Rule::Write, DEVICES), AccessFs::from_all(WANTED)))?
        .restrict_self()?;
    Ok(status.ruleset)
}
