//! `read` and `grep` on images and documents.

mod editing;
mod images;
mod inside;
mod misread;
mod office;
mod pdf;
mod search;
mod sheets;
mod worker;

use std::io::{Cursor, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{DynamicImage, ImageFormat};
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::support::{Scratch, succeeded};

const OFFICE: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/media").join(name))
        .unwrap()
}

/// A result's texts, joined, and its images.
#[track_caller]
fn blocks(scratch: &Scratch, tool: &str, arguments: Value) -> (String, Vec<Vec<u8>>) {
    let result =
        scratch.command(&["call", tool, &arguments.to_string(), "--json"]).output().unwrap();
    let result: Value = succeeded(result).parse().unwrap();
    let content = result["content"].as_array().unwrap();
    let image = |block: &Value| {
        let bytes = BASE64_STANDARD.decode(block["data"].as_str()?).unwrap();
        assert_eq!(block["mimeType"], image::guess_format(&bytes).unwrap().to_mime_type());
        Some(bytes)
    };
    let texts: Vec<_> = content.iter().filter_map(|block| block["text"].as_str()).collect();
    (texts.join("\n"), content.iter().filter_map(image).collect())
}

/// Without line numbers and blank lines.
#[track_caller]
fn markdown(scratch: &Scratch, mut arguments: Value) -> String {
    if arguments.is_string() {
        arguments = json!({"file_path": arguments});
    }
    let lines = scratch.all_pages("read", arguments);
    let lines = lines.iter().map(|line| line.split_once('|').unwrap().1);
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

fn encoded(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each is a type and a target, and has the id `r` and its index.
fn relations(all: &[(&str, &str)]) -> String {
    let relation = |(index, (kind, target)): (usize, &(&str, &str))| {
        let mode = if target.starts_with("http") { r#"TargetMode="External""# } else { "" };
        format!(r#"<Relationship Id="r{index}" Type="{OFFICE}/{kind}" Target="{target}" {mode}/>"#)
    };
    let all: String = all.iter().enumerate().map(relation).collect();
    format!(
        r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{all}</Relationships>"#
    )
}

/// An OpenDocument file of this kind, such as `text`.
fn open_document(kind: &str, body: &str) -> Vec<u8> {
    let space = |name: &str| {
        format!(
            r#" xmlns:{}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0""#,
            name.trim_end_matches("ing")
        )
    };
    let spaces: String = ["office", "text", "table", "drawing", "presentation"].map(space).concat();
    let content = format!(
        r#"<office:document-content{spaces} xmlns:dc="http://purl.org/dc/elements/1.1/"><office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"#
    );
    zipped(&[
        ("mimetype", &format!("application/vnd.oasis.opendocument.{kind}")),
        ("content.xml", &content),
    ])
}

/// Writes the result to the folder `converted`.
#[track_caller]
fn convert_with_libreoffice(scratch: &Scratch, name: &str, format: &str) {
    let profile = format!("-env:UserInstallation=file://{}/libreoffice", scratch.base.display());
    succeeded(
        scratch
            .program("soffice")
            .args([&profile, "--convert-to", format, "--outdir", "converted", name])
            .output()
            .unwrap(),
    );
}
