//! `memory://`: folders of notes, and the journal.

use std::path::{Path, PathBuf};

use holdall_base::{Code, Result};
use holdall_text::Format;
use holdall_tree::{Access, Mount};

use crate::skills::key_of;
use crate::{Address, Context, Resource, Schemes, front_matter};

const INDEX: &str = "MEMORY.md";
/// As much of a file as tells whether it is text.
const HEAD_BYTES: u64 = 8192;

pub(crate) fn resolve(
    schemes: &Schemes,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let (folders, parts) = (schemes.memory_folders(), address.parts());
    let (key, names) = match &parts[..] {
        [] | ["root"] => return union(schemes, folders, context),
        ["journal", ..] if context.is_change => {
            return Err(Code::ReadOnly.because("the journal can only be read. Write to a folder such as memory://local-holdall instead."));
        }
        ["journal", names @ ..] => return journal(schemes, address, names, context),
        [key, names @ ..] => (*key, names),
    };
    let typed = format!("memory://{key}");
    let is_meant = |it: &Mount| {
        it.address == typed || context.location(it).is_ok_and(|location| key_of(&location) == key)
    };
    let mut mount = folders.into_iter().find(is_meant).ok_or_else(|| match key {
        "root" => Code::InvalidArgument.because("memory://root is a union, with no files of its own. Name a folder, as in memory://local-holdall/notes.md."),
        _ => address.not_found("memory://root"),
    })?;
    mount.address = typed;
    if context
        .head(&mount, names.iter().collect::<PathBuf>(), HEAD_BYTES)
        .is_ok_and(|it| Format::detect(&it, None).is_none())
    {
        return Err(Code::Unsupported.because(format!(
            "{address} is binary, and memory holds only text. Keep such files in work://shared."
        )));
    }
    let mut resource = Resource::within(mount, names);
    resource.is_text_only = true;
    Ok(resource)
}

fn union(schemes: &Schemes, folders: Vec<Mount>, context: &Context<'_>) -> Result<Resource> {
    let (mut text, mut members, mut locations) = (String::new(), Vec::new(), Vec::new());
    for mount in folders {
        // In the home folder itself, the local and the global one are the same.
        let Some(location) = context.location(&mount).ok().filter(|it| !locations.contains(it))
        else {
            continue;
        };
        text += &format!("# {}\n\n", mount.address);
        match context.text(&mount, INDEX) {
            Ok(index) => text += &format!("{}\n\n", index.trim_end()),
            Err(error) if error.code != Code::NotFound => {
                text += &format!("[{}]\n\n", error.message)
            }
            Err(_) => {}
        }
        text.extend(
            context.files(&mount).iter().map(|path| format!("- {}\n", mount.address_of(path))),
        );
        text.push('\n');
        locations.push(location);
        members.push(mount);
    }
    if members.is_empty() {
        text +=
            &format!("Nothing is remembered yet. To start, write memory://local-holdall/{INDEX}\n");
    }
    text.extend(
        schemes.sources.journal.as_ref().map(|_| "Dated records are in memory://journal/\n"),
    );
    (context.interrupt)().map(|()| Resource::of(text).over(members))
}

fn journal(
    schemes: &Schemes,
    address: &Address,
    names: &[&str],
    context: &Context<'_>,
) -> Result<Resource> {
    let folder = schemes.sources.journal.as_ref().ok_or_else(|| {
        Code::NotFound.because("no journal is set up. Ask the user to set `journal_dir`.")
    })?;
    let mut mount = Mount::new("memory://journal", folder);
    let asked: PathBuf = names.iter().collect();
    // One record needs no look at the others.
    let is_one = asked.extension().is_some_and(|it| it == "md");
    let files = if is_one { vec![asked.clone()] } else { context.files(&mount) };
    let unpublished: Vec<_> =
        files.into_iter().filter(|it| !is_published(&mount, it, context)).collect();
    let pending = unpublished
        .iter()
        .flat_map(|it| it.ancestors())
        .filter(|it| it.ends_with("pending"))
        .map(Path::to_owned);
    mount.hidden = pending.chain(["pending".into()]).chain(unpublished.iter().cloned()).collect();
    (context.interrupt)()?;
    if mount.hidden.iter().any(|it| asked.starts_with(it)) {
        return Err(address.not_found("memory://journal/"));
    }
    Ok(Resource::within(mount, names))
}

fn is_published(mount: &Mount, path: &Path, context: &Context<'_>) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_dated = name
        .get(..10)
        .is_some_and(|it| it.matches('-').count() == 2 && it.parse::<jiff::civil::Date>().is_ok());
    let is_pending = |path: &Path| path.iter().any(|name| name.eq_ignore_ascii_case("pending"));
    let leads_to_pending = || {
        context.location(mount).and_then(|top| {
            Ok(is_pending(context.real_path(mount, path)?.strip_prefix(top).unwrap_or(path)))
        })
    };
    is_dated
        && name.ends_with(".md")
        && !is_pending(path)
        && leads_to_pending().is_ok_and(|it| !it)
        && context
            .head(mount, path, front_matter::MAX_BYTES)
            .is_ok_and(|head| front_matter::of(&head).is_ok())
}

impl Schemes {
    pub fn memory_folders(&self) -> Vec<Mount> {
        let folders = self.usual_folders(&["holdall", "agents"], "memory");
        // Other workspaces read the home folder's, so it is no more open than this one's roots.
        let is_writable =
            self.journal.grants().roots().any(|(_, access)| access == Access::ReadWrite);
        let mounts = folders
            .into_iter()
            .map(|(alias, folder)| Mount::new(format!("memory://{alias}"), folder));
        mounts.map(|mount| if is_writable { mount.writable() } else { mount }).collect()
    }
}
