//! Checking that no tenant can see what another can change.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use holdall_base::{Code, Error, Result, locked};
use holdall_tree::{Access, Confinement, Policy, ProgramPolicy, Root, spellings};

use crate::folders::Folders;
use crate::tenant_folders::is_erased;

/// What has been opened for tenants in this process, by the state folder that they share. A closed
/// workspace stays, since its files are still its tenant's.
static OPENED: Mutex<BTreeMap<PathBuf, Claims>> = Mutex::new(BTreeMap::new());

/// Folders that tenants can see, and those of them that they can change. They are in the order of their paths, so
/// that a check looks only at those above and below a folder, however many there are.
#[derive(Default)]
struct Claims {
    seen: Holders,
    written: Holders,
}

/// By folder and tenant. The value tells whether that tenant has been erased.
type Holders = BTreeMap<(PathBuf, String), Arc<Folders>>;

/// Refuses a tenant's policy unless it keeps that tenant apart from all others.
pub(crate) fn admit(tenant: &str, folders: &Folders, policy: &mut Policy) -> Result<()> {
    check_roots(folders, policy)?;
    policy.programs.hides_toolchains = true;
    match policy.programs.confinement {
        Confinement::None if policy.allow_shell || policy.allow_checkers => {
            return Err(wrong(format!(
                "the programs of the tenant {tenant:?} would not be confined, and so would see every other tenant. Choose a confinement."
            )));
        }
        // Landlock and Seatbelt let a program see which names exist elsewhere.
        Confinement::Auto => policy.programs.confinement = Confinement::Bubblewrap,
        _ => {}
    }
    let (reach, mut opened) = (Reach::of(tenant, policy), locked(&OPENED));
    reach.check_apart([])?;
    let Claims { seen, written } = opened.entry(real_state(folders)).or_default();
    let with_seen = reach.written().filter_map(|it| Some((it, rival(seen, it, tenant)?)));
    let mut clashes =
        with_seen.chain(reach.seen().filter_map(|it| Some((it, rival(written, it, tenant)?))));
    if let Some((folder, other)) = clashes.next() {
        return Err(both_reach(tenant, other, folder));
    }
    drop(clashes);
    let folders = Arc::new(folders.clone());
    let claim = |folder: &Path| ((folder.to_owned(), tenant.to_owned()), Arc::clone(&folders));
    seen.extend(reach.seen().map(claim));
    written.extend(reach.written().map(claim));
    Ok(())
}

/// Forgets the first root of a workspace that has been erased.
pub(crate) fn release(tenant: &str, folders: &Folders, policy: &Policy) {
    let root = policy.roots.first().and_then(|it| spellings(&it.path).into_iter().next());
    if let Some((Claims { seen, written }, root)) =
        locked(&OPENED).get_mut(&real_state(folders)).zip(root)
    {
        let key = (root, tenant.to_owned());
        seen.remove(&key);
        written.remove(&key);
    }
}

fn real_state(folders: &Folders) -> PathBuf {
    spellings(&folders.top_state).into_iter().next().unwrap_or_default()
}

/// Another tenant that holds this folder, or one above or below it.
fn rival<'a>(holders: &'a Holders, folder: &Path, tenant: &str) -> Option<&'a str> {
    let from = |path: &Path| holders.range((path.to_owned(), String::new())..);
    let above =
        folder.ancestors().skip(1).flat_map(|path| from(path).take_while(move |it| it.0.0 == path));
    let mut all = above.chain(from(folder).take_while(|it| it.0.0.starts_with(folder)));
    all.find(|((_, other), its)| other != tenant && !is_erased(&its.state, &its.cache))
        .map(|it| &*it.0.1)
}

/// A folder of the host's is hidden from a root that holds it, but not from one inside it.
fn check_roots(folders: &Folders, policy: &Policy) -> Result<()> {
    let ours = [&folders.top_state, &folders.top_cache].map(|it| spellings(it)).concat();
    let is_inside = |root: &&Root| {
        spellings(&root.path).iter().any(|it| ours.iter().any(|top| it.starts_with(top)))
    };
    policy.roots.iter().filter(|it| it.is_on_disk()).find(is_inside).map_or(Ok(()), |root| {
        Err(Code::InvalidArgument.because(format!(
            "{} is in the state or the cache folder, which hold every tenant's data. Move it.",
            root.path.display()
        )))
    })
}

/// The folders that one tenant can reach. [`Host::open`](crate::Host::open) compares each tenant's with
/// those that it has opened. With this, a whole configuration can be checked before any is.
#[derive(PartialEq)]
pub struct Reach {
    tenant: String,
    folders: Vec<(PathBuf, Access)>,
    runs_programs: bool,
    /// A folder inside one that it can change, so that a command could put a link in its place.
    replaceable: Option<PathBuf>,
}

impl Reach {
    pub fn of(tenant: &str, policy: &Policy) -> Self {
        let (programs, sources) = (&policy.programs, &policy.sources);
        let roots =
            policy.roots.iter().filter(|it| it.is_on_disk()).map(|it| (&it.path, it.access));
        // Any writable root lets its tenant change the memory in a home folder.
        let homes =
            sources.home.iter().flat_map(|home| [".holdall", ".agents"].map(|it| home.join(it)));
        let homes: Vec<_> = homes.collect();
        let written =
            programs.write.iter().chain(&sources.journal).map(|it| (it, Access::ReadWrite));
        let read = programs
            .read
            .iter()
            .chain(&sources.shared)
            .chain(&sources.managed_skills)
            .map(|it| (it, Access::ReadOnly));
        let real = |(path, access): (&PathBuf, _)| {
            spellings(path).into_iter().take(1).map(move |it| (it, access))
        };
        let named: Vec<_> = roots.chain(written).chain(read).collect();
        let writable: Vec<_> = named
            .iter()
            .filter(|it| it.1 == Access::ReadWrite)
            .flat_map(|it| spellings(it.0))
            .collect();
        let is_inner = |path: &&PathBuf| {
            spellings(path)
                .iter()
                .any(|it| writable.iter().any(|top| it != top && it.starts_with(top)))
        };
        Self {
            tenant: tenant.into(),
            runs_programs: policy.allow_shell || policy.allow_checkers,
            replaceable: named
                .iter()
                .map(|it| it.0)
                .find(is_inner)
                .filter(|_| policy.allow_shell)
                .cloned(),
            folders: named
                .into_iter()
                .chain(homes.iter().map(|it| (it, Access::ReadWrite)))
                .flat_map(real)
                .collect(),
        }
    }

    /// What one tenant can change, no other may see.
    pub fn check_apart<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> Result<()> {
        if let Some(folder) = &self.replaceable {
            return Err(wrong(format!(
                "the shell of the tenant {:?} could make {} a link to anywhere. Name no folder inside one that it can change.",
                self.tenant,
                folder.display()
            )));
        }
        for other in others.into_iter().filter(|it| it.tenant != self.tenant) {
            if let Some(folder) =
                self.written_and_seen_by(other).or_else(|| other.written_and_seen_by(self))
            {
                return Err(both_reach(&self.tenant, &other.tenant, folder));
            }
        }
        Ok(())
    }

    fn written_and_seen_by(&self, other: &Self) -> Option<&Path> {
        self.written().find(|ours| {
            other.seen().any(|theirs| ours.starts_with(theirs) || theirs.starts_with(ours))
        })
    }

    fn written(&self) -> impl Iterator<Item = &Path> {
        self.folders.iter().filter(|it| it.1 == Access::ReadWrite).map(|it| &*it.0)
    }

    fn seen(&self) -> impl Iterator<Item = &Path> {
        let system =
            ProgramPolicy::SYSTEM_FOLDERS.iter().filter(|_| self.runs_programs).map(AsRef::as_ref);
        self.folders.iter().map(|it| &*it.0).chain(system)
    }
}

fn both_reach(one: &str, other: &str, folder: &Path) -> Error {
    wrong(format!(
        "the tenants {one:?} and {other:?} could both reach {}. Give each its own folder, outside the system's.",
        folder.display()
    ))
}

fn wrong(message: String) -> Error {
    Code::InvalidArgument.because(message)
}
