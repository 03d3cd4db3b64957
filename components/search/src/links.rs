//! Folders that are links. A search goes into one only if it is named, in `path` or at the start of a glob.

use std::collections::VecDeque;

use holdall_sdk::{Kind, Opened, is_link, show};
use holdall_text::VERSION_CONTROL;

/// How many entries are looked at for a link, to explain an empty result.
const MAX_LOOKED_AT: usize = 400;

/// If the names that a glob starts with lead through a link: that folder, and the rest of the glob.
pub(crate) fn named_in(folder: &Opened, glob: &str) -> Option<(Opened, String)> {
    let glob = glob.trim_start_matches("./");
    let plain = &glob[..glob.find(['*', '?', '[', '{', '\\', '!', ',']).unwrap_or(glob.len())];
    let mut ends = plain
        .match_indices('/')
        .map(|it| it.0)
        .filter(|_| folder.size.is_none() && !glob.starts_with('/') && !glob.contains(".."));
    let end = ends.rfind(|it| is_link(&show::join(&folder.path, &glob[..*it])))?;
    let path = show::join(&folder.path, &glob[..end]);
    let inner = Opened::at(&path).ok().filter(|it| it.size.is_none())?;
    Some((Opened { path, ..inner }, format!("./{}", &glob[end + 1..])))
}

/// A note on the first linked folder near the top of a folder. Empty if there is none.
pub(crate) fn skipped_in(folder: &Opened) -> String {
    let (mut waiting, mut looked_at) = (VecDeque::from([".".to_owned()]), 0);
    while let Some(relative) = waiting.pop_front().filter(|_| looked_at < MAX_LOOKED_AT) {
        for entry in folder.entries(&relative).unwrap_or_default() {
            let own = show::join(&relative, &entry.name);
            let path = show::join(&folder.path, &own);
            looked_at += 1;
            match entry.kind {
                Kind::Folder if !VERSION_CONTROL.contains(&&*entry.name) => waiting.push_back(own),
                Kind::Link if Opened::at(&path).is_ok_and(|it| it.size.is_none()) => {
                    return format!(
                        "\n[Linked folders, such as {}, were skipped. To search one, name it in `path`.]",
                        show::path(&path)
                    );
                }
                _ => {}
            }
        }
    }
    String::new()
}
