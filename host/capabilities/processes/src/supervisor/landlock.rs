//! A view as Landlock rules. They only add rights, so the view must have no exceptions.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use crate::view::{Rule, View};

/// An older kernel enforces what it can of this.
const WANTED: ABI = ABI::V9;
const READABLE: &[&str] = &["/proc", "/sys/devices/system/cpu", "/sys/fs/cgroup"];
const WRITABLE: &[&str] = &["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];

pub(super) fn landlock_has(abi: ABI) -> bool {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    strict.handle_access(AccessFs::from_all(abi)).is_ok()
}

pub(super) fn ruleset(view: &View) -> io::Result<RulesetCreated> {
    let paths = |wanted: Rule, fixed: &'static [&str]| {
        let granted =
            view.0.iter().filter(move |(_, rule)| **rule == wanted).map(|(path, _)| &**path);
        granted.chain(fixed.iter().map(Path::new))
    };
    let build = || {
        Ruleset::default()
            .handle_access(AccessFs::from_all(WANTED))?
            .scope(Scope::from_all(WANTED))?
            .create()?
            .add_rules(path_beneath_rules(
                paths(Rule::Read, READABLE),
                AccessFs::from_read(WANTED),
            ))?
            .add_rules(path_beneath_rules(paths(Rule::Write, WRITABLE), AccessFs::from_all(WANTED)))
    };
    build().map_err(io::Error::other)
}

pub(super) fn enter(ruleset: RulesetCreated) -> io::Result<()> {
    // With capabilities, root could read other processes' memory and make devices.
    let none = CapabilitySet::empty();
    set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    match ruleset.restrict_self().map_err(io::Error::other)?.ruleset {
        RulesetStatus::NotEnforced => Err(io::ErrorKind::Unsupported.into()),
        _ => Ok(()),
    }
}
