//! Telling apart the formats that share a container.

use std::io::Cursor;

use holdall_base::Result;
use holdall_text::signature::Kind;
use office_oxide::cfb::CfbReader;

use crate::errors::{damaged, locked, unknown};
use crate::package::Package;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Pdf,
    Docx,
    Pptx,
    Xlsx,
    Xlsb,
    Doc,
    Ppt,
    Xls,
    Odt,
    Odp,
    Ods,
    Epub,
    Rtf,
    Notebook,
    Eml,
    Msg,
    Zip,
    Tar,
}

impl Format {
    pub(crate) fn of(kind: Option<Kind>, bytes: &[u8]) -> Result<Self> {
        match kind {
            Some(Kind::Pdf) => Ok(Self::Pdf),
            Some(Kind::Rtf) => Ok(Self::Rtf),
            Some(Kind::Notebook) => Ok(Self::Notebook),
            Some(Kind::Tar) => Ok(Self::Tar),
            Some(Kind::Mail) => Ok(Self::Eml),
            Some(Kind::Zip) => Ok(Self::packed(&mut Package::open(bytes)?)),
            Some(Kind::Compound) => Self::compound(bytes),
            Some(Kind::Image) | None => Err(unknown()),
        }
    }

    fn packed(package: &mut Package<'_>) -> Self {
        let (main, media_type) = (package.main_part().to_lowercase(), package.text("mimetype"));
        let name = main.rsplit('/').next().unwrap_or_default();
        let is = |folder: &str, stem: &str| main.starts_with(folder) || name.starts_with(stem);
        match media_type.trim().trim_start_matches("application/vnd.oasis.opendocument.") {
            _ if is("word/", "document") => Self::Docx,
            _ if is("ppt/", "presentation") => Self::Pptx,
            _ if is("xl/", "workbook") && name.ends_with(".bin") => Self::Xlsb,
            _ if is("xl/", "workbook") => Self::Xlsx,
            "text" | "text-template" => Self::Odt,
            "presentation" | "presentation-template" => Self::Odp,
            "spreadsheet" | "spreadsheet-template" => Self::Ods,
            "application/epub+zip" => Self::Epub,
            _ => Self::Zip,
        }
    }

    fn compound(bytes: &[u8]) -> Result<Self> {
        let file = CfbReader::new(Cursor::new(bytes)).map_err(damaged)?;
        let has = |name| file.has_root_entry(name);
        match () {
            () if has("EncryptedPackage") => Err(locked()),
            () if has("WordDocument") => Ok(Self::Doc),
            () if has("PowerPoint Document") => Ok(Self::Ppt),
            () if has("Workbook") || has("Book") => Ok(Self::Xls),
            () if has("__properties_version1.0") => Ok(Self::Msg),
            () if !bytes.len().is_multiple_of(512) => Err(damaged("it is cut short")),
            () => Err(unknown()),
        }
    }
}
