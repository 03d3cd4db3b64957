//! Files that are built into the program: `holdall://`, and the bundled skills.

use std::path::PathBuf;

use holdall_base::Result;
use holdall_tree::Mount;
use include_dir::{Dir, include_dir};

use crate::schemes::store;
use crate::{Address, Context, Packed, Resource, Schemes};

static DOCS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/docs");
static SKILLS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/skills");

pub(crate) fn resolve(schemes: &Schemes, address: &Address, _: &Context<'_>) -> Result<Resource> {
    Ok(Resource::within(
        Mount::new("holdall://", schemes.unpacked(&packed(&DOCS))?).own(),
        &address.parts(),
    ))
}

pub(crate) fn skills() -> Packed {
    packed(&SKILLS)
}

fn packed(folder: &Dir<'_>) -> Packed {
    let files = folder
        .files()
        .filter_map(|it| Some((it.path().to_str()?.into(), it.contents_utf8()?.into())));
    files.chain(folder.dirs().flat_map(packed)).collect()
}

impl Schemes {
    /// A folder in the cache that holds these files, named for their content.
    pub(crate) fn unpacked(&self, files: &Packed) -> Result<PathBuf> {
        let folder = self
            .cache
            .join(&blake3::hash(&serde_json::to_vec(files).unwrap_or_default()).to_hex()[..32]);
        let is_plain = |path: &str| path.split('/').all(|name| !matches!(name, "" | "." | ".."));
        for (path, text) in
            files.iter().filter(|(path, _)| is_plain(path) && !folder.join(path).exists())
        {
            store(&folder.join(path), text.as_bytes())?;
        }
        Ok(folder)
    }
}
