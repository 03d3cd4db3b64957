//! git's patch for content that is not text: the whole of the new, deflated and in base 85.

use std::fmt::Write;

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
const LINE_BYTES: usize = 52;

/// Each side is None if there is no file.
pub(crate) fn print(text: &mut String, [old, new]: [Option<&[u8]>; 2]) {
    let content = new.unwrap_or_default();
    let _ = write!(
        text,
        "index {}..{}\nGIT binary patch\nliteral {}\n",
        blob_id(old),
        blob_id(new),
        content.len()
    );
    for line in miniz_oxide::deflate::compress_to_vec_zlib(content, 1).chunks(LINE_BYTES) {
        // `A` to `z` give the line's length.
        text.push(DIGITS[9 + line.len()].into());
        for group in line.chunks(4) {
            let number = (0..4)
                .fold(0, |number, index| number << 8 | u32::from(*group.get(index).unwrap_or(&0)));
            text.extend(
                (0..5)
                    .rev()
                    .map(|place| char::from(DIGITS[(number / 85_u32.pow(place) % 85) as usize])),
            );
        }
        text.push('\n');
    }
    text.push('\n');
}

/// git applies such a patch only to the very content that it names.
fn blob_id(content: Option<&[u8]>) -> String {
    let Some(content) = content else { return "0".repeat(40) };
    let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", content.len()));
    hash.update(content);
    hash.digest().to_string()
}
