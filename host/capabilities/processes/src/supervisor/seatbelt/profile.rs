//! The policy as a Seatbelt profile.
//!
//! Of the rules for one operation, the last that matches decides. A rule for a narrower operation, such as
//! `file-read-data`, comes before any for `file-read*` wherever it stands. So grants and their exceptions here all name
//! the same operations.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use holdall_tree::{AliasMap, Grants, PACKAGE_FOLDERS, Patterns, RuleCache, Zone, children};

use super::census::Census;
use super::filters::{
    FOLDERS, IS_FOLDER, all_of, covered, literal, matching, not, subpath, within,
};
use crate::messages::{Network, Setup};
use crate::view::Rule;

const READ: &str = "file-read*";
/// A socket in a folder can be used by those who may write there.
const WRITE: &str = "file-write* network-bind network-outbound";

/// What git changes in a repository from day to day. None of it makes git run a program.
const GIT_FOLDERS: &str =
    "(objects|refs|reftable|logs|info|lfs|rebase-apply|rebase-merge|rr-cache|sequencer)(/|$)";
const GIT_FILES: &str = "([A-Z_]*(HEAD|MSG)|AUTO_MERGE|(BISECT|MERGE)_[A-Z_]+|(next-|shared)?index[^/]*|packed-refs|shallow|gc[.](log|pid))([.]lock|[.]new)?$";
/// macOS checks certificates in a service.
const TRUST: &str = r#"(global-name "com.apple.trustd.agent")"#;
const NAME_LOOKUP: [&str; 3] = [
    r#"(global-name "com.apple.SystemConfiguration.DNSConfiguration")"#,
    r#"(global-name "com.apple.SystemConfiguration.configd")"#,
    r#"(global-name "com.apple.networkd")"#,
];

/// What the profile of one command depends on, besides the policy.
pub(super) struct Findings<'a> {
    pub(super) census: &'a Census,
    pub(super) aliases: AliasMap,
    /// Those from which a denied file could be read.
    pub(super) closed_repositories: Vec<&'a Path>,
    pub(super) proxy_port: Option<u16>,
}

struct Profile<'a> {
    text: String,
    setup: &'a Setup,
    grants: &'a Grants,
    findings: &'a Findings<'a>,
}

pub(super) fn write(setup: &Setup, grants: &Grants, findings: &Findings<'_>) -> io::Result<String> {
    let mut profile = Profile { text: include_str!("base.sb").into(), setup, grants, findings };
    profile.open_the_network();
    profile.show_the_view();
    profile.protect()?;
    profile.guard_repositories();
    profile.hide()?;
    profile.pin_folders();
    Ok(profile.text)
}

impl Profile<'_> {
    /// A rule with no filter would hold everywhere, so none is written.
    fn rule(&mut self, verb: &str, operations: &str, filters: impl IntoIterator<Item = String>) {
        let filters: String = filters.into_iter().map(|it| format!("\n  {it}")).collect();
        if !filters.is_empty() {
            self.text += &format!("({verb} {operations}{filters})\n");
        }
    }

    fn may_change(&self, path: &Path) -> bool {
        self.setup.view.rule_for(path).is_some_and(Rule::lets_change)
    }

    /// The loopback is the machine's, where the user's own servers listen. So only allowed ports of it are open.
    fn open_the_network(&mut self) {
        let port = |port: Option<u16>| {
            format!("localhost:{}", port.map_or("*".into(), |it| it.to_string()))
        };
        let (addresses, services) = match &self.setup.network {
            Network::None => return,
            Network::Open => {
                self.rule(
                    "allow",
                    "network-outbound",
                    [literal("/private/var/run/mDNSResponder".as_ref())],
                );
                self.rule("allow", "system-socket", ["(socket-domain AF_SYSTEM)".into()]);
                (vec!["*:*".into()], [&[TRUST][..], &NAME_LOOKUP].concat())
            }
            Network::Proxied(hosts) => (
                hosts.on_loopback().map(|it| port(it.1)).collect(),
                Vec::from_iter((!hosts.is_empty()).then_some(TRUST)),
            ),
        };
        let proxy = self.findings.proxy_port.map(|it| port(Some(it)));
        self.rule("allow", "mach-lookup", services.into_iter().map(String::from));
        self.rule(
            "allow",
            "network-bind network-inbound",
            addresses.iter().map(|it| format!("(local ip \"{it}\")")),
        );
        self.rule(
            "allow",
            "network-outbound",
            addresses.iter().chain(&proxy).map(|it| format!("(remote ip \"{it}\")")),
        );
    }

    /// Parents come first, so the innermost rule decides.
    fn show_the_view(&mut self) {
        for (path, rule) in self.setup.view.0.iter().filter(|(_, rule)| **rule != Rule::Link) {
            self.rule(if *rule == Rule::Hide { "deny" } else { "allow" }, READ, [subpath(path)]);
            self.rule(if rule.lets_change() { "allow" } else { "deny" }, WRITE, [subpath(path)]);
        }
    }

    fn protect(&mut self) -> io::Result<()> {
        for Patterns { root, protected, on_the_way, .. } in self.grants.patterns() {
            // A folder that was made elsewhere could be given the name of one that is on the way.
            let filters = [covered(root, protected)?, matching(root, on_the_way)?].concat();
            self.deny_outside_packages(root, filters);
        }
        let Findings { census, aliases, .. } = self.findings;
        self.rule(
            "deny",
            WRITE,
            census.protected.iter().map(|it| &**it).chain(aliases.real_paths()).map(subpath),
        );
        Ok(())
    }

    fn deny_outside_packages(&mut self, root: &Path, filters: Vec<String>) {
        if self.may_change(root) && !filters.is_empty() {
            let in_packages = within(root, &format!("{FOLDERS}({})/", PACKAGE_FOLDERS.join("|")));
            self.rule(
                "deny",
                WRITE,
                [all_of([
                    not(&in_packages),
                    format!("(require-any\n    {})", filters.join("\n    ")),
                ])],
            );
        }
    }

    /// Nothing can vet what a command writes to git's configuration. So only the data of the repositories that exist
    /// can be changed, and no other can be started.
    fn guard_repositories(&mut self) {
        let first = self.grants.roots().next().map(|(root, _)| root.join(".git"));
        // The user may have left `.git` out of the protected list.
        if first.is_none_or(|it| RuleCache::new(self.grants.clone()).zone(&it, true) == Zone::Open)
        {
            return;
        }
        for (root, _) in self.grants.roots() {
            self.deny_outside_packages(
                root,
                vec![all_of([
                    within(root, &format!("{FOLDERS}[Hh][Ee][Aa][Dd]$")),
                    not(IS_FOLDER),
                ])],
            );
        }
        let repositories: Vec<_> =
            self.findings.census.repositories.iter().filter(|it| self.may_change(it)).collect();
        self.rule("deny", WRITE, repositories.iter().map(|it| subpath(it)));
        let with_worktrees = repositories
            .into_iter()
            .flat_map(|it| children(&it.join("worktrees")).chain([it.clone()]));
        self.rule(
            "allow",
            WRITE,
            with_worktrees.flat_map(|it| [GIT_FOLDERS, GIT_FILES].map(|data| within(&it, data))),
        );
        // The user can point git at hooks anywhere.
        let is_within = |path: &&Path| {
            self.findings.census.repositories.iter().all(|it| !it.starts_with(path))
                && path.parent().is_none_or(|it| !it.ends_with("worktrees"))
        };
        let aliases: Vec<_> =
            self.findings.aliases.real_paths().filter(is_within).map(subpath).collect();
        self.rule("deny", WRITE, aliases);
    }

    fn hide(&mut self) -> io::Result<()> {
        let Findings { census, closed_repositories, .. } = self.findings;
        self.rule("deny", WRITE, closed_repositories.iter().map(|it| subpath(it)));
        let mut hidden: Vec<_> =
            closed_repositories.iter().map(|it| subpath(&it.join("objects"))).collect();
        // These may be spelt in a way that the patterns miss.
        hidden.extend(
            census.denied.iter().filter(|it| !it.as_os_str().is_ascii()).map(|it| subpath(it)),
        );
        for Patterns { root, deny, .. } in self.grants.patterns() {
            hidden.extend(covered(root, deny)?);
        }
        self.rule("deny", &format!("{READ} {WRITE}"), hidden);
        Ok(())
    }

    /// Rules go by path, so a folder that is moved would take what is in it out of their reach.
    fn pin_folders(&mut self) {
        let census = self.findings.census;
        let guarded = [&census.denied, &census.protected, &census.repositories]
            .into_iter()
            .flatten()
            .map(PathBuf::as_path);
        let above = guarded.chain(self.findings.aliases.real_paths()).filter_map(Path::parent);
        let granted = self.setup.view.0.keys().map(PathBuf::as_path);
        let pinned: BTreeSet<_> = above
            .chain(granted)
            .flat_map(Path::ancestors)
            .filter(|it| self.may_change(it))
            .collect();
        self.rule("deny", "file-write-unlink", pinned.into_iter().map(literal));
    }
}
