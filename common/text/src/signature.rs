//! Knowing images and documents by their first bytes.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Image,
    Pdf,
    Rtf,
    Notebook,
    /// An archive, or a document that is packed as one.
    Zip,
    /// The container of the older Office formats, and of encrypted newer ones.
    Compound,
    Tar,
    /// A message as it is sent.
    Mail,
}

const IMAGE_EXTENSIONS: &str = "png jpg jpeg gif webp tif tiff bmp avif heic heif";
const DOCUMENT_EXTENSIONS: &str = "pdf doc docx docm dotx ppt pptx pptm ppsx xls xlsx xlsm xlsb odt ods odp epub rtf ipynb eml msg";
/// Documents that are always zip files.
const PACKAGE_EXTENSIONS: &str = "docx docm dotx pptx pptm ppsx xlsx xlsm xlsb odt ods odp epub";
const IMAGE_BRANDS: [&[u8]; 8] =
    [b"avif", b"avis", b"heic", b"heix", b"heim", b"heis", b"mif1", b"msf1"];

impl Kind {
    /// `head` should have 1 KiB, or all of a shorter file.
    pub fn of(name: &str, head: &[u8]) -> Option<Self> {
        let has =
            |at: usize, sign: &[u8]| head.get(at..).is_some_and(|rest| rest.starts_with(sign));
        let is_named = |extensions| has_extension(name, extensions);
        Some(match head {
            [0x89, b'P', b'N', b'G', ..] | [0xFF, 0xD8, 0xFF, ..] => Self::Image,
            [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Self::Image,
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] if head.contains(&0) => Self::Image,
            [
                b'B',
                b'M',
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                _,
                12 | 40 | 52 | 56 | 64 | 108 | 124,
                0,
                0,
                0,
                ..,
            ] => Self::Image,
            _ if has(0, b"RIFF") && has(8, b"WEBP") => Self::Image,
            _ if has(4, b"ftyp") && IMAGE_BRANDS.iter().any(|brand| has(8, brand)) => Self::Image,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0xD0, 0xCF, 0x11, 0xE0, ..] => Self::Compound,
            [0x1F, 0x8B, ..] if is_named("tgz tar.gz crate") => Self::Tar,
            _ if has(257, b"ustar\0") || has(257, b"ustar  \0") => Self::Tar,
            _ if has(0, b"%PDF-") || is_named("pdf") && (0..1024).any(|at| has(at, b"%PDF-")) => {
                Self::Pdf
            }
            _ if has(0, b"{\\rtf") => Self::Rtf,
            [_, ..] if is_named("ipynb") => Self::Notebook,
            [_, ..] if is_named("eml") => Self::Mail,
            _ => return None,
        })
    }

    /// Whether such a file is text, which can be read and changed as it is.
    pub fn has_source(self) -> bool {
        matches!(self, Self::Rtf | Self::Notebook | Self::Mail)
    }
}

pub fn is_named_like_an_image(name: &str) -> bool {
    has_extension(name, IMAGE_EXTENSIONS)
}

pub fn is_named_like_a_document(name: &str) -> bool {
    has_extension(name, DOCUMENT_EXTENSIONS)
}

/// By its name, and with the formats that plugins add.
pub fn may_be_a_document(name: &str, added_extensions: &str) -> bool {
    is_named_like_a_document(name) || has_extension(name, added_extensions)
}

pub fn is_named_like_a_package(name: &str) -> bool {
    has_extension(name, PACKAGE_EXTENSIONS)
}

/// Whether a plugin's format decides how a file is read. `extensions` are those of all such formats,
/// with spaces between them. Text is always read as it is, and so is what Holdall knows by itself.
pub fn is_of_an_added_format(name: &str, head: &[u8], extensions: impl FnOnce() -> String) -> bool {
    let is_foreign = match Kind::of(name, head) {
        None => crate::Format::detect(head, None).is_none(),
        // Many formats are packed in these.
        Some(kind) => matches!(kind, Kind::Zip | Kind::Compound | Kind::Tar),
    };
    is_foreign && !is_named_like_a_document(name) && has_extension(name, &extensions())
}

/// `extensions` have spaces between them.
pub fn has_extension(name: &str, extensions: &str) -> bool {
    extensions.split_ascii_whitespace().any(|extension| {
        let dot = name.len().checked_sub(extension.len() + 1);
        let ending = dot.and_then(|dot| name.get(dot..)?.strip_prefix('.'));
        ending.is_some_and(|it| it.eq_ignore_ascii_case(extension))
    })
}

#[cfg(test)]
mod tests {
    use super::Kind;

    #[test]
    fn text_that_starts_like_a_signature_is_still_text() {
        for text in
            ["BMW and Audi make cars", "GIF89a is a format", "PK was here", "Every %PDF-1.4 file"]
        {
            assert_eq!(Kind::of("notes.txt", text.as_bytes()), None, "{text}");
        }
        assert_eq!(Kind::of("A.PDF", b"\r\n%PDF-1.4"), Some(Kind::Pdf));
    }
}
