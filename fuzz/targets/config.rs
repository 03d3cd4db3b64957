#![no_main]

use std::ops::Range;

use holdall_outline::{Language, Lines, Segment, Shape, check_syntax, segments};

const SHAPES: [Shape; 5] = [Shape::Nginx, Shape::Ini, Shape::Systemd, Shape::Ssh, Shape::Markdown];

libfuzzer_sys::fuzz_target!(|text: &str| {
    let lines = Lines::new(text);
    for shape in SHAPES {
        let (opener, closer) = if shape == Shape::Markdown { ("<!--", "-->") } else { ("#", "") };
        let language =
            &Language { name: String::new(), shape, comment: (opener.into(), closer.into()) };
        assert_tiles(&segments(language, &lines).unwrap(), 0..lines.count());
        check_syntax(language, "", text).unwrap();
    }
});

fn assert_tiles(segments: &[Segment], lines: Range<usize>) {
    assert!(segments.is_empty() || segments.iter().flat_map(|it| it.lines.clone()).eq(lines));
    segments.iter().for_each(|it| assert_tiles(&it.children, it.lines.clone()));
}
