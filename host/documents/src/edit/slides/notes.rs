//! Giving a slide a page for speaker notes.

use holdall_base::Result;

use crate::edit::relations::{self, add_part, change_part, relate};
use crate::edit::stories::Wanted;
use crate::errors::refused;
use crate::package::Package;
use crate::xml::Element;

const NAMESPACES: &str = r#"xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main""#;
const COLOURS: &str = r#"<p:clrMap bg1="lt1" tx1="dk1" bg2="lt2" tx2="dk2" accent1="accent1" accent2="accent2" accent3="accent3" accent4="accent4" accent5="accent5" accent6="accent6" hlink="hlink" folHlink="folHlink"/>"#;

/// Adds an empty page for each slide that is to get its first notes. False if there is none.
pub(in crate::edit) fn add_missing_notes(
    package: &mut Package<'_>,
    wanted: &[Wanted<'_>],
) -> Result<bool> {
    // A slide's notes are the story after its body.
    let lacking: Vec<_> = wanted
        .windows(2)
        .filter(|it| {
            it[1].text.is_some() && it[1].story.part.is_empty() && !it[1].story.label.is_empty()
        })
        .collect();
    for slide in lacking.iter().map(|it| &it[0].story.part) {
        let master = master(package)?;
        let notes = add_part(
            package,
            "ppt/notesSlides/notesSlide",
            "presentationml.notesSlide",
            page("notes", ""),
        )?;
        relate(package, &notes, "notesMaster", &master)?;
        relate(package, &notes, "slide", slide)?;
        relate(package, slide, "notesSlide", &notes)?;
    }
    Ok(!lacking.is_empty())
}

/// The part that all pages of notes are based on. It is made if there is none.
fn master(package: &mut Package<'_>) -> Result<String> {
    let main = package.main_part();
    let related = package.relations(&main);
    if let Some(master) = related.of_kind("notesMaster").next() {
        return Ok(master.into());
    }
    let theme = package.relations(related.first("slideMaster")).first("theme").to_owned();
    let theme = package.needed_text(&theme).map_err(|_| {
        refused("it has no theme, which a first page of notes needs. Add the notes with a program.")
    })?;
    let theme = add_part(package, "ppt/theme/theme", "theme", theme)?;
    let master = add_part(
        package,
        "ppt/notesMasters/notesMaster",
        "presentationml.notesMaster",
        page("notesMaster", COLOURS),
    )?;
    relate(package, &master, "theme", &theme)?;
    let id = relate(package, &main, "notesMaster", &master)?;
    change_part(package, &main, |root, splices| {
        splices.declare(root, "p", root.tag_name().namespace().unwrap_or_default());
        splices.declare(root, "r", relations::NAMESPACE);
        let list =
            format!(r#"<p:notesMasterIdLst><p:notesMasterId r:id="{id}"/></p:notesMasterIdLst>"#);
        root.child("sldMasterIdLst")
            .into_iter()
            .for_each(|it| splices.insert_beside(it, false, &list));
    })?;
    Ok(master)
}

/// It has a picture of the slide, and the notes below that.
fn page(root: &str, rest: &str) -> String {
    let shape = |id: u32, kind: &str, top: u32, text: &str| {
        format!(
            r#"<p:sp><p:nvSpPr><p:cNvPr id="{id}" name="{kind}"/><p:cNvSpPr/><p:nvPr><p:ph type="{kind}" idx="{id}"/></p:nvPr></p:nvSpPr><p:spPr><a:xfrm><a:off x="685800" y="{top}"/><a:ext cx="5486400" cy="3429000"/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></p:spPr>{text}</p:sp>"#
        )
    };
    format!(
        r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?><p:{root} {NAMESPACES}><p:cSld><p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr><p:grpSpPr/>{}{}</p:spTree></p:cSld>{rest}</p:{root}>"#,
        shape(2, "sldImg", 685_800, ""),
        shape(3, "body", 4_343_400, "<p:txBody><a:bodyPr/><a:lstStyle/><a:p/></p:txBody>")
    )
}
