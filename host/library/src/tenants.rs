//! Keeping customers apart, and erasing one.
//!
//! A tenant's state folder holds a random id, after which its cache folder is named. Erasing the
//! state thus tells every process and machine that its copy of the cache must go.

use std::hash::{BuildHasher, RandomState};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io, panic, thread};

use holdall_workspace::{children, create_private_folder, remove_folder, spellings};

use crate::folders::Folders;
use crate::{Code, Error, Host, Policy, Result, Root, Settings};

const MAX_NAME_BYTES: usize = 80;
const ID: &str = "id";
/// Marks a tenant that has more in a database.
const SHARED: &str = "shared";
/// On a busy core this leaves a thirtieth of the time. With more, one tenant's searches delay
/// another's reads, and with less, its reads starve another's searches.
const NICENESS: i32 = 15;

/// A tenant's name as that of a folder: its letters, digits, `-` and `_`, and the rest as `%XX`.
pub fn tenant_folder_name(tenant: &str) -> Result<String> {
    if !(1..=MAX_NAME_BYTES).contains(&tenant.len()) || tenant.contains(char::is_control) {
        return Err(Code::InvalidArgument.because(format!(
            "a tenant's name must have 1 to {MAX_NAME_BYTES} bytes, and no control character."
        )));
    }
    let spell = |byte: u8| match byte.is_ascii_alphanumeric() || b"-_".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("%{byte:02X}"),
    };
    Ok(tenant.bytes().map(spell).collect::<Vec<String>>().concat())
}

/// Whether the state folder holds anything of the tenant that the settings name.
#[doc(hidden)]
pub fn has_tenant(settings: &Settings) -> Result<bool> {
    let [states, _] = Folders::top(settings)?.tenants();
    Ok(states.join(tenant_folder_name(settings.tenant.as_deref().unwrap_or_default())?).exists())
}

pub(crate) fn folders(top: &Folders, tenant: &str, is_shared: bool) -> Result<Folders> {
    let name = tenant_folder_name(tenant)?;
    let [state, cache] = top.tenants().map(|it| it.join(&name));
    let id = id_in(&state).or_else(|_| {
        create_private_folder(&state)?;
        // A link is made whole, and only once. Whoever loses the race reads the winner's.
        let made = symlink(format!("{:016x}", RandomState::new().hash_one(())), state.join(ID));
        id_in(&state).map_err(|error| made.err().unwrap_or(error))
    });
    let mark = || if is_shared { create_private_folder(&state.join(SHARED)) } else { Ok(()) };
    let id = id
        .and_then(|id| mark().map(|()| id))
        .map_err(|error| Error::io("cannot make the tenant's state folder", &error))?;
    Ok(Folders { state, cache: cache.join(id), ..top.clone() })
}

/// A folder of the host's is hidden from a root that holds it, but not from one inside it.
pub(crate) fn check_roots(folders: &Folders, policy: &Policy) -> Result<()> {
    let ours = [&folders.top_state, &folders.top_cache].map(|it| spellings(it)).concat();
    let is_inside = |root: &&Root| {
        spellings(&root.path).iter().any(|it| ours.iter().any(|top| it.starts_with(top)))
    };
    policy.roots.iter().find(is_inside).map_or(Ok(()), |root| {
        Err(Code::InvalidArgument.because(format!(
            "{} is in the state or the cache folder, which hold every tenant's data. Move it.",
            root.path.display()
        )))
    })
}

fn id_in(state: &Path) -> io::Result<PathBuf> {
    fs::read_link(state.join(ID))
}

/// A state folder that cannot be read just now has not been erased.
fn is_erased(state: &Path, cache: &Path) -> bool {
    id_in(state)
        .map_or_else(|error| error.kind() == io::ErrorKind::NotFound, |id| !cache.ends_with(id))
}

impl Host {
    /// Erases all that is kept for this host's tenant, here and in any [`Storage`](crate::Storage):
    /// history, sessions, artifacts, plugins, caches and the audit log. Its roots stay as they are.
    pub fn erase_tenant(self) -> Result<()> {
        let (settings, folders) = (&self.0.settings, &self.0.folders);
        let tenant = settings
            .tenant
            .as_ref()
            .ok_or_else(|| Code::InvalidArgument.because("no tenant is named. Give one."))?;
        if settings.storage.is_none() && folders.state.join(SHARED).exists() {
            return Err(Code::InvalidArgument.because("the tenant has state in a database too. Give the configuration with its [storage]."));
        }
        // From here on, a service stops using what it has open.
        let _ = fs::remove_file(folders.state.join(ID));
        settings.storage.iter().try_for_each(|storage| storage.0.erase(tenant))?;
        remove_folder(&folders.state)
            .map_err(|error| Error::io("cannot erase the tenant's state", &error))?;
        self.drop_erased_caches()
    }

    /// Whether any process has erased this host's tenant since the host was built. If so, build another.
    pub fn is_erased(&self) -> bool {
        self.0.settings.tenant.is_some() && is_erased(&self.0.folders.state, &self.0.folders.cache)
    }

    /// Deletes this machine's caches of the tenants that have been erased. A service calls it now and then.
    pub fn drop_erased_caches(&self) -> Result<()> {
        let [states, caches] = self.0.folders.tenants();
        for tenant in children(&caches) {
            let state = states.join(tenant.file_name().unwrap_or_default());
            for cache in children(&tenant).filter(|cache| is_erased(&state, cache)) {
                remove_folder(&cache)
                    .map_err(|error| Error::io("cannot erase a tenant's cache", &error))?;
                let _ = fs::remove_dir(&tenant);
            }
        }
        Ok(())
    }
}

/// On a thread of its own, since a priority cannot be raised again. The threads and programs that
/// it starts inherit it.
pub(crate) fn at_low_priority<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let span = tracing::Span::current();
    let lowered = move || {
        // Elsewhere this would lower the whole process.
        if cfg!(target_os = "linux") {
            let _ = rustix::process::nice(NICENESS);
        }
        span.in_scope(work)
    };
    thread::scope(|scope| {
        let started =
            thread::Builder::new().name("holdall-call".into()).spawn_scoped(scope, lowered);
        let thread = started.map_err(|error| Error::io("cannot start a thread", &error))?;
        thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
    })
}
