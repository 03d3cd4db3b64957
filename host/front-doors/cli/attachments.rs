//! A result's images and files, which a terminal cannot show.

use std::fs;
use std::path::{Path, PathBuf};

use holdall::{Content, Error, Output, Result};

/// Saves them to `target`, with a number in each name if there are several. Gives the result's
/// text, with a line for each that says what became of it.
pub(crate) fn save(output: &Output, target: Option<&PathBuf>) -> Result<String> {
    let is_text = |content: &&Content| content.text().is_some();
    let count = output.content.len() - output.content.iter().filter(is_text).count();
    let (mut lines, mut number) = (Vec::new(), 0);
    for content in &output.content {
        lines.push(match (content, target) {
            (Content::Text(text) | Content::Resource { text, .. }, _) => text.clone(),
            (
                Content::Image { mime_type, bytes }
                | Content::File { mime_type, bytes }
                | Content::Audio { mime_type, bytes },
                Some(target),
            ) => {
                number += 1;
                let path = if count == 1 { target.clone() } else { numbered(target, number) };
                fs::write(&path, bytes).map_err(|error| {
                    Error::io(format!("cannot write {}", path.display()), &error)
                })?;
                format!("[Saved to {}, as {mime_type}.]", path.display())
            }
            _ => "[It is not shown here. Save it with --output FILE.]".into(),
        });
    }
    if count == 0 && target.is_some() {
        eprintln!("The result has no image or file, so --output wrote nothing.");
    }
    Ok(lines.join("\n"))
}

fn numbered(path: &Path, number: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    path.with_file_name(name).with_added_extension(path.extension().unwrap_or_default())
}
