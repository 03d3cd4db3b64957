//! PDF.

use image::{GenericImageView, ImageFormat};
use serde_json::{Value, json};

use super::{blocks, encoded, fixture, markdown};
use crate::support::{Scratch, assert_has, continuation, succeeded};

/// Each page is its content and more entries for its dictionary. `/Scan` is a grey JPEG of this size.
fn pdf(pages: &[(String, &str)], scan: (&[u8], (u32, u32))) -> Vec<u8> {
    let stream = |entries: &str, data: &[u8]| {
        [format!("<<{entries}/Length {}>>stream\n", data.len()).as_bytes(), data, b"\nendstream"]
            .concat()
    };
    let kids: String = (0..pages.len()).map(|index| format!("{} 0 R ", 4 + 2 * index)).collect();
    let resources =
        "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<</Scan 3 0 R>>";
    let (jpeg, (width, height)) = scan;
    let mut objects = vec![
        b"<</Type/Catalog/Pages 2 0 R>>".to_vec(),
        format!(
            "<</Type/Pages/Count {}/Kids[{kids}]/MediaBox[0 0 360 180]/Resources<<{resources}>>>>",
            pages.len()
        )
        .into(),
        stream(
            &format!(
                "/Subtype/Image/Width {width}/Height {height}/ColorSpace/DeviceGray/BitsPerComponent 8/Filter/DCTDecode"
            ),
            jpeg,
        ),
    ];
    for (content, entries) in pages {
        objects.push(
            format!("<</Type/Page/Parent 2 0 R/Contents {} 0 R{entries}>>", objects.len() + 2)
                .into(),
        );
        objects.push(stream("", content.as_bytes()));
    }
    let (mut bytes, mut table) =
        (b"%PDF-1.4\n".to_vec(), format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1));
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", bytes.len());
        bytes.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    table += &format!(
        "trailer\n<</Size {}/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n",
        objects.len() + 1,
        bytes.len()
    );
    [bytes, table.into()].concat()
}

fn saying(text: &str) -> String {
    format!("BT /F 12 Tf 20 100 Td ({text}) Tj ET")
}

pub(super) fn numbered(count: u32) -> Vec<u8> {
    let pages: Vec<_> = (1..=count)
        .map(|number| (saying(&format!("The words of leaf {number} are here.")), ""))
        .collect();
    pdf(&pages, (&[], (1, 1)))
}

/// A page of text, and a picture of one that lies on its side.
fn with_a_scan(scratch: &Scratch) -> Vec<u8> {
    scratch.put("source", numbered(1));
    let image =
        blocks(scratch, "read", json!({"file_path": "source", "view": "image"})).1.remove(0);
    let image = image::load_from_memory(&image).unwrap().into_luma8();
    let pages = [(saying("Typed."), ""), ("360 0 0 180 0 0 cm /Scan Do".into(), "/Rotate 90")];
    pdf(&pages, (&encoded(image.clone(), ImageFormat::Jpeg), image.dimensions()))
}

#[test]
fn pages_are_marked_and_chosen_and_only_those_near_them_are_converted() {
    let scratch = Scratch::new().file("a", numbered(100));
    let chosen = markdown(&scratch, json!({"file_path": "a", "pages": "96-97"}));
    assert_eq!(
        chosen,
        "<!-- Page 96 of 100 -->\nThe words of leaf 96 are here.\n<!-- Page 97 of 100 -->\nThe words of leaf 97 are here."
    );
    assert_eq!(
        scratch.conversions().len(),
        3,
        "the first batch, and the two that hold these pages"
    );
    let all = markdown(&scratch, json!({"file_path": "a", "limit": 150}));
    assert!(
        (1..=100).all(|it| all.contains(&format!("Page {it} of 100 -->\nThe words of leaf {it} "))),
        "{all}"
    );
    for pages in ["0", "101", "3-2", "1,2"] {
        scratch.fails("invalid-argument", "read", json!({"file_path": "a", "pages": pages}));
    }
    scratch.run(&["purge"]);
    assert!(scratch.conversions().is_empty());
}

#[test]
fn drawn_pages_come_twenty_a_call() {
    let scratch = Scratch::new().file("a", numbered(23));
    let (text, images) =
        blocks(&scratch, "read", json!({"file_path": "a", "view": "image", "max_width": 50}));
    assert_eq!(
        (images.len(), image::load_from_memory(&images[0]).unwrap().dimensions()),
        (20, (50, 25))
    );
    let rest = continuation(text.lines().nth(1).unwrap()).unwrap().1;
    assert_eq!(
        (&rest["pages"], blocks(&scratch, "read", rest.clone()).1.len()),
        (&json!("21-"), 3)
    );
    scratch.fails(
        "invalid-argument",
        "read",
        json!({"file_path": "a", "view": "image", "offset": 5}),
    );
    scratch.with(&["--media", "none"]).fails(
        "unsupported",
        "read",
        json!({"file_path": "a", "view": "image"}),
    );
}

#[test]
fn form_values_comments_and_blank_pages_are_shown() {
    let annotations = "/Annots[<</Subtype/Widget/FT/Tx/T(City)/V(Leeds)>><</Subtype/Text/T(Reviewer)/Contents(Sign here)>>]";
    let scratch = Scratch::new().file(
        "a",
        pdf(
            &[
                (String::new(), ""),
                (saying("The form must be in by the end of the month."), annotations),
            ],
            (&[], (1, 1)),
        ),
    );
    assert_eq!(
        markdown(&scratch, json!("a")),
        "<!-- Page 1 of 2 -->\n[This page is blank.]\n<!-- Page 2 of 2 -->\nThe form must be in by the end of the month.\n\
         <!-- Fields, comments and links -->\n- Field City: Leeds\n- Comment by Reviewer: Sign here"
    );
}

#[test]
fn passwords_and_cuts_are_told_apart() {
    let whole = numbered(3);
    let scratch = Scratch::new()
        .file("owner", fixture("owner-password.pdf"))
        .file("user", fixture("user-password.pdf"))
        .file("cut", &whole[..whole.len() / 2]);
    assert_has(&markdown(&scratch, json!("owner")), "kept in the drawer");
    scratch.fails("locked", "read", json!({"file_path": "user"}));
    scratch.fails("damaged", "read", json!({"file_path": "cut"}));
}

/// Its index is a stream, which leaves no `trailer` to search for. It lacks its last line.
fn with_a_packed_index() -> String {
    let whole = String::from_utf8(numbered(1)).unwrap();
    let (body, table) = whole.split_once("xref\n").unwrap();
    let offsets = table.lines().filter_map(|row| row.strip_suffix(" 00000 n ")?.parse().ok());
    let rows: String = offsets.map(|offset: u16| format!("01{offset:04x}00")).collect();
    format!(
        "{body}6 0 obj\n<</Type/XRef/Size 6/Index[1 5]/W[1 2 1]/Root 1 0 R/Filter/ASCIIHexDecode\
         /Length {}>>stream\n{rows}>\nendstream\nendobj\nstartxref\n{}\n",
        rows.len() + 1,
        body.len()
    )
}

#[test]
fn text_is_found_however_the_file_ends() {
    let (scratch, padding) = (Scratch::new(), "\0".repeat(4096));
    let footer = "<p>Sent by a gateway.</p>\n".repeat(40);
    for ending in [
        ["%%EOF\n", ""],
        ["%%EOF\n", &padding],
        ["%%EOF", &footer],
        [&" ".repeat(40), "%%EOF"],
        ["", ""],
    ] {
        scratch.put("a.pdf", with_a_packed_index() + &ending.concat());
        let text = markdown(&scratch, json!("a.pdf"));
        assert!(text.contains("leaf 1 are here") && !text.contains("OCR"), "{ending:?}: {text}");
    }
}

#[test]
fn the_file_itself_goes_only_to_a_model_that_takes_it() {
    let scratch = Scratch::new().file("a", numbered(2));
    scratch.fails("unsupported", "read", json!({"file_path": "a", "view": "raw"}));
    let result = scratch.run(&[
        "--media",
        "image,pdf",
        "read",
        "a",
        "--view",
        "raw",
        "--json",
        "--output",
        "../b",
    ]);
    assert_eq!(
        result.parse::<Value>().unwrap()["content"][1]["resource"]["mimeType"],
        "application/pdf"
    );
    assert_eq!(scratch.bytes("../b"), numbered(2));
}

#[test]
fn without_tesseract_a_scanned_page_is_sent_as_an_image() {
    let scratch = Scratch::new();
    scratch.put("a", with_a_scan(&scratch));
    let result =
        succeeded(scratch.command(&["read", "a", "--json"]).env("PATH", "").output().unwrap());
    let content = result.parse::<Value>().unwrap()["content"].clone();
    assert_has(
        content[0]["text"].as_str().unwrap(),
        "3|Typed.\n4|\n5|<!-- Page 2 of 2 -->\n6|\n7|[This page has no text layer",
    );
    assert!(
        content[1]["text"].as_str().unwrap().starts_with("[Page 2: ")
            && content[2]["type"] == "image"
    );
}

#[test]
#[ignore = "needs tesseract and bubblewrap"]
fn a_scanned_page_is_read_by_ocr_and_found_by_grep() {
    let scratch = Scratch::new();
    scratch.put("a", with_a_scan(&scratch));
    assert_has(
        &scratch.run(&["read", "a"]),
        "7|[This page was read by OCR.]\n8|\n9|The words of leaf",
    );
    assert_has(&scratch.run(&["grep", "words", "a"]), "a:9:The words of leaf");
}
