//! The custom section that holds a manifest: JSON, with the number of its format.

use serde::{Deserialize, Serialize};
use wasmparser::{Chunk, Parser, Payload};

use crate::{Error, Manifest, Result};

const NAME: &str = "holdall:manifest";
/// Raised only when an older host would misread a manifest. It skips keys that it does not know.
const FORMAT: u32 = 1;
const MAX_BYTES: usize = 1 << 20;

#[derive(Serialize)]
struct Stamped<'a> {
    format: u32,
    #[serde(flatten)]
    manifest: &'a Manifest,
}

#[derive(Deserialize)]
struct Stamp {
    format: u32,
}

pub(crate) fn read(component: &[u8]) -> Result<Option<Manifest>> {
    let Some(json) = Outline::of(component)?.manifest else {
        return Ok(None);
    };
    if json.len() > MAX_BYTES {
        return Err(Error::Damaged(format!("it has more than {MAX_BYTES} bytes")));
    }
    let damaged = |error: serde_json::Error| Error::Damaged(error.to_string());
    let Stamp { format } = serde_json::from_slice(json).map_err(damaged)?;
    if format > FORMAT {
        return Err(Error::TooNew { found: format, known: FORMAT });
    }
    serde_json::from_slice(json).map_err(damaged)
}

/// Adds a manifest. It takes the place of any earlier one.
pub(crate) fn append(component: &mut Vec<u8>, manifest: &Manifest) -> Result<()> {
    let json = serde_json::to_vec(&Stamped { format: FORMAT, manifest });
    let json = json.map_err(|error| Error::Damaged(error.to_string()))?;
    let body = [&leb128(NAME.len()), NAME.as_bytes(), &json].concat();
    component.push(0);
    component.extend(leb128(body.len()));
    component.extend(body);
    Ok(())
}

/// A component's top level. Nested modules and components are stepped over unread.
#[derive(Default)]
pub struct Outline<'a> {
    pub imports: Vec<&'a str>,
    pub exports: Vec<&'a str>,
    /// The last one.
    manifest: Option<&'a [u8]>,
}

impl<'a> Outline<'a> {
    pub fn of(mut rest: &'a [u8]) -> Result<Self> {
        let refused = |cause: &str| Error::NotAComponent(cause.into());
        if Parser::is_core_wasm(rest) {
            return Err(refused("it is a core module; `holdall plugin pack` makes it a component"));
        } else if !Parser::is_component(rest) {
            return Err(refused("it has the wrong header, and precompiled code is never accepted"));
        }
        let malformed = |error: wasmparser::BinaryReaderError| refused(&error.to_string());
        let (mut parser, mut outline) = (Parser::new(0), Self::default());
        loop {
            let Chunk::Parsed { mut consumed, payload } =
                parser.parse(rest, true).map_err(malformed)?
            else {
                return Err(refused("it is cut short"));
            };
            match payload {
                Payload::CustomSection(section) if section.name() == NAME => {
                    outline.manifest = Some(section.data());
                }
                Payload::ComponentImportSection(imports) => {
                    for import in imports {
                        outline.imports.push(import.map_err(malformed)?.name.name);
                    }
                }
                Payload::ComponentExportSection(exports) => {
                    for export in exports {
                        outline.exports.push(export.map_err(malformed)?.name.name);
                    }
                }
                Payload::ModuleSection { unchecked_range, .. }
                | Payload::ComponentSection { unchecked_range, .. } => {
                    consumed += unchecked_range.len()
                }
                Payload::End(_) => return Ok(outline),
                _ => {}
            }
            rest = rest.get(consumed..).ok_or_else(|| refused("it is cut short"))?;
        }
    }
}

fn leb128(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    const EMPTY_COMPONENT: &[u8] = b"\0asm\x0d\0\x01\0";

    fn holding(json: &str) -> Vec<u8> {
        let body = [&[NAME.len() as u8], NAME.as_bytes(), json.as_bytes()].concat();
        [EMPTY_COMPONENT, &[0], &leb128(body.len()), &body].concat()
    }

    #[test]
    fn the_last_manifest_counts() {
        let mut component = holding(r#"{"format":1,"name":"old","tools":[],"new":1}"#);
        let mut manifest = read(&component).unwrap().unwrap();
        manifest.name = "n".repeat(200);
        append(&mut component, &manifest).unwrap();
        assert_eq!(read(&component).unwrap(), Some(manifest));
    }

    #[test]
    fn a_newer_format_is_refused_as_such() {
        assert!(matches!(read(&holding(r#"{"format":2}"#)), Err(Error::TooNew { found: 2, .. })));
    }

    #[test]
    fn only_whole_components_are_read() {
        let cut_short = [EMPTY_COMPONENT, &[1, 100]].concat();
        for bytes in [&b""[..], b"\x7fELF\x02\x01\x01\0", b"\0asm\x01\0\0\0", &cut_short] {
            assert!(matches!(read(bytes), Err(Error::NotAComponent(_))), "{bytes:?}");
        }
    }
}
