//! Pictures.

use image::{GenericImageView, ImageFormat, Rgb, RgbImage};
use serde_json::{Value, json};

use super::{blocks, encoded, fixture};
use crate::support::{PROBE, Scratch, assert_has};

const SIGN: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" width="900" height="200"><text x="30" y="110" font-size="56">Closed for stocktaking today</text></svg>"#;

/// Red on the left and blue on the right.
fn halves(width: u32, height: u32) -> RgbImage {
    RgbImage::from_fn(width, height, |x, _| {
        Rgb(if x < width / 2 { [255, 0, 0] } else { [0, 0, 255] })
    })
}

#[track_caller]
fn sent(scratch: &Scratch, arguments: Value) -> (String, Vec<u8>, image::DynamicImage) {
    let (text, mut images) = blocks(scratch, "read", arguments);
    let bytes = images.pop().expect(&text);
    let image = image::load_from_memory(&bytes).unwrap();
    let (width, height) = image.dimensions();
    assert!(
        width.max(height) <= 1568 && width * height <= 1_150_000 && bytes.len() <= 350_000,
        "{text}"
    );
    assert_has(&text, &format!("{width}x{height}"));
    (text, bytes, image)
}

#[test]
fn every_format_is_known_by_content_and_sent_upright_without_metadata() {
    let names = [
        "turned.avif",
        "turned.heic",
        "turned.jpg",
        "turned.webp",
        "turned.tiff",
        "palette.tiff",
        "cmyk.jpg",
        "animated.gif",
    ];
    let made = [ImageFormat::Bmp, ImageFormat::Png]
        .map(|format| ("made", encoded(halves(64, 32), format)));
    for (name, bytes) in names.map(|name| (name, fixture(name))).into_iter().chain(made) {
        let (text, bytes, image) =
            sent(&Scratch::new().file("a", bytes), json!({"file_path": "a"}));
        let (left, right) = (image.get_pixel(8, 16), image.get_pixel(56, 16));
        assert!(
            image.dimensions() == (64, 32) && left[0] > 200 && left[2] < 60 && right[2] > 200,
            "{name}: {left:?} {right:?}"
        );
        assert!(!bytes.windows(4).any(|it| it.eq_ignore_ascii_case(b"exif")), "{name}");
        assert_eq!(text.contains("first of several"), name.ends_with("gif"), "{text}");
    }
}

#[test]
fn a_file_that_qualifies_goes_unchanged_with_its_true_type() {
    let jpeg = encoded(halves(200, 100), ImageFormat::Jpeg);
    let scratch = Scratch::new().file("c.png", &jpeg);
    assert_eq!(sent(&scratch, json!({"file_path": "c.png", "offset": 0, "limit": 2000})).1, jpeg);
    assert_has(&scratch.run(&["read", "c.png"]), "not shown here");
    scratch.run(&["read", "c.png", "--output", "../out.jpg"]);
    assert_eq!(scratch.bytes("../out.jpg"), jpeg);
    for field in ["offset", "limit", "char_offset"] {
        scratch.fails("invalid-argument", "read", json!({"file_path": "c.png", field: 1}));
    }
}

#[test]
fn awkward_sizes_are_brought_within_the_limits() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise =
        RgbImage::from_fn(900, 800, |_, _| Rgb([random.u8(..), random.u8(..), random.u8(..)]));
    let scratch = Scratch::new()
        .file("thin", encoded(halves(9000, 2), ImageFormat::Png))
        .file("noise", encoded(noise, ImageFormat::Bmp));
    assert_eq!(sent(&scratch, json!({"file_path": "thin"})).2.dimensions(), (1568, 1));
    assert_has(&sent(&scratch, json!({"file_path": "noise"})).0, "900x800. Sent as JPEG");
}

#[test]
fn bounds_shrink_and_a_region_crops_the_upright_original() {
    let scratch = Scratch::new()
        .file("a", encoded(halves(600, 300), ImageFormat::Png))
        .file("b", fixture("turned.jpg"));
    let size =
        |field: &str, bound| sent(&scratch, json!({"file_path": "a", field: bound})).2.dimensions();
    assert_eq!(
        [size("max_width", 100), size("max_height", 30), size("max_tokens", 60)],
        [(100, 50), (60, 30), (300, 150)]
    );
    let right = sent(&scratch, json!({"file_path": "b", "region": "40,0,100,10"})).2;
    assert!(right.dimensions() == (24, 10) && right.get_pixel(4, 4)[2] > 200);
    for region in ["64,0,1,1", "1,2,3", "0,0,0,0"] {
        scratch.fails("invalid-argument", "read", json!({"file_path": "b", "region": region}));
    }
}

#[test]
fn a_bad_image_is_an_error_and_never_a_block() {
    let [png, jpeg] =
        [ImageFormat::Png, ImageFormat::Jpeg].map(|format| encoded(halves(300, 300), format));
    for bytes in [
        &b"nope"[..],
        b"",
        &png[..png.len() / 2],
        &jpeg[..jpeg.len() - 40],
        &fixture("turned.heic")[..300],
    ] {
        Scratch::new().file("a.png", bytes).fails("damaged", "read", json!({"file_path": "a.png"}));
    }
    let mut huge = encoded(halves(2, 2), ImageFormat::Bmp);
    huge[18..26].copy_from_slice(&[30_000_u32.to_le_bytes(); 2].concat());
    assert_has(
        &Scratch::new().file("a", huge).fails("too-large", "read", json!({"file_path": "a"})),
        "megapixels",
    );
}

#[test]
fn svg_is_text_until_it_is_drawn() {
    let scratch = Scratch::new().file("a.svg", SIGN);
    assert_eq!(scratch.run(&["read", "a.svg"]), format!("1|{SIGN}"));
    let drawn = sent(&scratch, json!({"file_path": "a.svg", "view": "image"})).2;
    assert!(drawn.pixels().filter(|(_, _, pixel)| pixel[0] < 100).count() > 2000);
}

#[test]
#[ignore = "needs tesseract and bubblewrap"]
fn a_model_that_takes_no_images_gets_their_text_whichever_way_up() {
    let scratch = Scratch::new().file("a.svg", SIGN);
    let sign = sent(&scratch, json!({"file_path": "a.svg", "view": "image"})).2;
    for image in [sign.rotate180(), sign.rotate90(), sign] {
        scratch.put("a", encoded(image, ImageFormat::Png));
        let (text, images) =
            blocks(&scratch.with(&["--media", "none"]), "read", json!({"file_path": "a"}));
        assert!(
            images.is_empty()
                && text.contains("not sent")
                && text.ends_with("\nClosed for stocktaking today"),
            "{text}"
        );
    }
}

#[test]
fn without_tesseract_the_error_says_how_to_get_it() {
    let scratch = Scratch::new().file("a", fixture("cmyk.jpg"));
    let output =
        scratch.command(&["read", "a", "--view", "text"]).env("PATH", "").output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "apt install tesseract-ocr");
}

#[test]
fn a_plugins_images_pass_through_the_same_limits() {
    use base64::prelude::{BASE64_STANDARD, Engine};
    let scratch = Scratch::new()
        .file("../probe.wasm", PROBE)
        .configured("plugin = 'probe.wasm'\n[plugins.probe.grant]\nchange = ['out']");
    let show = |scratch: &Scratch, bytes: &[u8]| {
        blocks(scratch, "show", json!({"base64": BASE64_STANDARD.encode(bytes)}))
    };
    let wide = encoded(halves(3136, 4), ImageFormat::Png);
    assert_eq!(
        image::load_from_memory(&show(&scratch, &wide).1[0]).unwrap().dimensions(),
        (1568, 2)
    );
    for (text, images) in
        [show(&scratch, &wide[..60]), show(&scratch.with(&["--media", "none"]), &wide)]
    {
        assert!(images.is_empty() && text.starts_with("[Not sent: "), "{text}");
    }
}
