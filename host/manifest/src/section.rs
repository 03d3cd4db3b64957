//! The custom section that holds a manifest: JSON, with the number of its format.

use serde::{Deserialize, Serialize};
use wasmparser::{Chunk, Parser, Payload};

use crate::{Error, Manifest, Result};

const NAME: &str = "holdall:manifest";
/// Raised only when an older host would misread a manifest. It skips keys that it does not know.
const FORMAT: u32 = 1;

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
    let Some(json) = find(component)? else {
        return Ok(None);
    };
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

/// The last manifest at the top level. Nested modules and components are stepped over unread.
fn find(mut rest: &[u8]) -> Result<Option<&[u8]>> {
    if !Parser::is_component(rest) {
        let cause = if Parser::is_core_wasm(rest) { "it is a core module" } else { "wrong header" };
        return Err(Error::NotAComponent(cause.into()));
    }
    let cut_short = || Error::NotAComponent("it is cut short".into());
    let (mut parser, mut found) = (Parser::new(0), None);
    loop {
        let chunk = parser.parse(rest, true);
        let chunk = chunk.map_err(|error| Error::NotAComponent(error.to_string()))?;
        let Chunk::Parsed { mut consumed, payload } = chunk else {
            return Err(cut_short());
        };
        match payload {
            Payload::CustomSection(section) if section.name() == NAME => {
                found = Some(section.data());
            }
            Payload::ModuleSection { unchecked_range, .. }
            | Payload::ComponentSection { unchecked_range, .. } => {
                consumed += unchecked_range.len()
            }
            Payload::End(_) => return Ok(found),
            _ => {}
        }
        rest = rest.get(consumed..).ok_or_else(cut_short)?;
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
        let mut component = holding(r#"{"format":1,"name":"old","imports":[],"tools":[],"new":1}"#);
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
