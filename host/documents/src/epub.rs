//! EPUB.

use std::collections::HashMap;

use holdall_base::Result;

use crate::errors::{damaged, locked};
use crate::html;
use crate::markdown::on_one_line;
use crate::package::{Package, beside};
use crate::xml::{self, Element};

pub(crate) fn convert(package: &mut Package<'_>) -> Result<String> {
    let container = package.needed_text("META-INF/container.xml")?;
    let main: Option<String> =
        xml::with_root(&container, |root| root.find("rootfile")?.get("full-path").map(Into::into));
    let main = main.ok_or_else(|| damaged("it has no list of chapters"))?;
    let (listing, encrypted) =
        (package.needed_text(&main)?, package.text("META-INF/encryption.xml"));
    let listing = xml::parse(&listing)?;
    let root = listing.root();
    let files: HashMap<_, _> =
        root.all("item").filter_map(|it| Some((it.get("id")?, it.get("href")?))).collect();
    let mut text = root
        .find("title")
        .map(|it| format!("# {}\n\n", on_one_line(&it.all_text())))
        .unwrap_or_default();
    for chapter in
        root.all("itemref").filter_map(|it| Some(beside(&main, files.get(it.get("idref")?)?)))
    {
        if encrypted.contains(&format!("\"{chapter}\"")) {
            return Err(locked());
        }
        match package.needed_text(&chapter) {
            Ok(chapter) => text += &html::convert(&chapter),
            Err(_) => text += "[A chapter is missing or damaged.]\n\n",
        }
    }
    Ok(text)
}
