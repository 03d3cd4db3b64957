//! What holds for any file, however it is encoded or broken.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::{env, fs};

use fastrand::Rng;
use serde_json::{Value, json};

use super::{EDIT, READ, action, samples};
use crate::support::{Client, Scratch, continuation};

/// One file, through a server.
struct Subject<'a> {
    client: &'a mut Client,
    path: &'a str,
}

/// A segment with none inside it.
struct Leaf {
    address: String,
    lines: [usize; 2],
}

impl Subject<'_> {
    /// The lines of every page, without headings and notes.
    fn read(&mut self, view: &str, address: Option<&str>) -> Result<Vec<String>, String> {
        let mut arguments = json!({"file_path": self.path, "view": view, "address": address});
        let mut rows = Vec::new();
        loop {
            let page = self.client.call(READ, arguments)?;
            let body = page.split('\n').skip(1).filter(|line| !line.starts_with(['…', '[']));
            rows.extend(body.map(String::from));
            match page
                .rsplit('\n')
                .next()
                .filter(|last| last.starts_with('…') && last.contains("Continue"))
            {
                Some(last) => arguments = continuation(last).unwrap().1,
                None => return Ok(rows),
            }
        }
    }

    fn edit(&mut self, name: &str, more: Value) -> Result<String, String> {
        let result = self.client.call(EDIT, action(self.path, name, more));
        assert!(
            !result.as_ref().is_err_and(|it| it.starts_with("internal")),
            "{}: {result:?}",
            self.path
        );
        result
    }

    fn leaves(&mut self) -> Result<Vec<Leaf>, String> {
        let parse = |row: &String| {
            let lines = row.rsplit(' ').next().unwrap();
            let (first, last) = lines.split_once('-').unwrap_or((lines, lines));
            Leaf {
                address: row.split_whitespace().next().unwrap().into(),
                lines: [first, last].map(|it| it.parse().unwrap()),
            }
        };
        let mut all: Vec<_> = self.read("full_skeleton", None)?.iter().map(parse).collect();
        all.reverse();
        all.dedup_by(|earlier, later| later.address.starts_with(&format!("{}.", earlier.address)));
        all.reverse();
        Ok(all)
    }

    #[track_caller]
    fn assert_unchanged(&mut self, after: &str) {
        let diff = self.edit("diff", json!({})).unwrap();
        assert!(diff.ends_with("(+0 -0)"), "after {after}: {diff}");
    }

    /// Every line is in one leaf, and up to `most` leaves are shown, written back, and commented out and in.
    fn check(&mut self, bytes: &[u8], random: &mut Rng, most: usize) {
        let mut leaves = self.leaves().unwrap();
        let end = leaves.iter().fold(0, |end, leaf| {
            assert!(
                leaf.lines[0] == end + 1 && leaf.lines[1] > end,
                "{} at {}",
                self.path,
                leaf.address
            );
            leaf.lines[1]
        });
        let plain = str::from_utf8(bytes)
            .ok()
            .filter(|it| !it.contains('\0'))
            .map(|it| it.trim_start_matches('\u{FEFF}'));
        let lines: Option<Vec<_>> = plain.map(|it| it.lines().collect());
        assert!(lines.as_ref().is_none_or(|it| it.len() == end), "{}", self.path);

        random.shuffle(&mut leaves);
        for Leaf { address, lines: [first, last] } in leaves.iter().take(most) {
            let rows = self.read("segment", Some(address)).unwrap();
            let shown: Vec<_> = rows.iter().map(|row| row.split_once('|').unwrap().1).collect();
            assert!(
                lines.as_ref().is_none_or(|it| it[first - 1..*last] == shown),
                "{} at {address}",
                self.path
            );
            let text = shown.join("\n");
            if !text.trim().is_empty() {
                self.edit("replace", json!({"address": address, "text": text})).unwrap();
                self.assert_unchanged(&format!("writing back {address}"));
            }
            if let Ok(result) = self.edit("comment_out", json!({"address": address})) {
                let shown = result.split_once("\n[");
                let address = shown.unwrap_or_else(|| panic!("{result}")).1.split(' ').next();
                self.read("segment", address).unwrap();
                self.edit("uncomment", json!({"address": address}))
                    .map_err(|it| format!("{}: {result}\n{it}", self.path))
                    .unwrap();
                self.assert_unchanged(&result);
            }
        }
        self.edit("discard", json!({})).unwrap();
    }

    /// Edits at random, and undoes it all. Gives how many edits were accepted.
    fn scramble(&mut self, random: &mut Rng) -> usize {
        let mut accepted = 0;
        for _ in 0..6 {
            let leaves = self.leaves().unwrap();
            let mut pick = || random.choice(&leaves).map(|leaf| &*leaf.address);
            let (Some(address), other) = (pick(), pick()) else { break };
            self.read("segment", Some(address)).unwrap();
            let text = random.choice(["x = 1", "  {\n\n\t(y\r\n", "# é\n\n"]);
            let (name, more) = match random.u8(..7) {
                0 => ("replace", json!({"address": address, "text": text})),
                1 => ("insert", json!({"before": address, "text": text})),
                2 => ("delete", json!({"address": address})),
                3 => ("move", json!({"address": address, "after": other})),
                4 => ("comment_out", json!({"address": address})),
                5 => ("paste", json!({"source_address": other, "after": address})),
                _ => ("undo", json!({"address": address})),
            };
            accepted += usize::from(self.edit(name, more).is_ok());
        }
        let is_at_once = random.bool();
        while self.edit("undo", json!({"all": is_at_once})).is_ok() {}
        self.assert_unchanged("undoing all");
        self.edit("discard", json!({})).unwrap();
        accepted
    }
}

/// As people save files, and break them.
fn variant(text: &str, random: &mut Rng) -> Vec<u8> {
    let mut text = text.to_owned();
    for _ in 0..random.u8(..3) {
        let at = text.floor_char_boundary(random.usize(..text.len()));
        text.insert_str(
            at,
            random.choice(["{", "}", "\"", "\n\n", "(", "\r\n", "\t", "/*", "\u{c}"]).unwrap(),
        );
    }
    text.truncate(text.len() - usize::from(random.bool()));
    match random.u8(..5) {
        0 => text.replace('\n', "\r\n").into(),
        1 => format!("\u{FEFF}{text}").into(),
        2 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        3 => encoding_rs::WINDOWS_1252.encode(&text).0.into(),
        _ => text.into(),
    }
}

#[test]
fn segments_tile_any_file_and_undoing_all_restores_it() {
    let (scratch, mut random, mut accepted) = (Scratch::new(), Rng::with_seed(1), 0);
    let mut client = Client::ready(&scratch);
    for (path, text) in samples().chain(samples()) {
        let bytes = variant(text, &mut random);
        scratch.put(path, &bytes);
        let mut subject = Subject { client: &mut client, path };
        subject.check(&bytes, &mut random, 3);
        accepted += subject.scramble(&mut random);

        // The diff is of text. Only a commit shows that the bytes are the same too.
        subject.read("segment", Some("1")).unwrap();
        subject.edit("insert", json!({"before": "1", "text": "x"})).unwrap();
        subject.edit("undo", json!({})).unwrap();
        subject.edit("verify", json!({"commit": true})).unwrap();
        assert_eq!(scratch.bytes(path), bytes, "{path}");
    }
    assert!(accepted > 150, "{accepted}");
}

#[test]
#[ignore = "takes minutes: run `just stress`"]
fn stress_segments_of_real_files() {
    let folders =
        env::var_os("HOLDALL_SOURCES").expect("HOLDALL_SOURCES lists folders of source files");
    let (mut folders, mut files): (Vec<PathBuf>, Vec<PathBuf>) =
        (env::split_paths(&folders).collect(), Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let about = entry.metadata().unwrap();
            folders.extend(about.is_dir().then(|| entry.path()));
            files.extend(
                (about.is_file() && (1..300_000).contains(&about.len())).then(|| entry.path()),
            );
        }
    }
    let (scratch, mut random) = (Scratch::new(), Rng::with_seed(1));
    let mut client = Client::ready(&scratch);
    let mut failed = Vec::new();
    files.sort();
    random.shuffle(&mut files);
    for (name, _) in samples() {
        let alike = files.iter().filter(|it| {
            it.extension().is_some() && it.extension() == name.rsplit('.').next().map(AsRef::as_ref)
        });
        let mut count = 0;
        for file in alike.take(300) {
            let (bytes, path) =
                (fs::read(file).unwrap(), file.to_str().unwrap().trim_start_matches('/'));
            // Longer lines are shown cut.
            if bytes.contains(&0) || bytes.split(|it| *it == b'\n').any(|line| line.len() > 10_000)
            {
                continue;
            }
            // Without its folders, no name is protected.
            let path = &path.replace('/', "_");
            scratch.put(path, &bytes);
            let mut subject = Subject { client: &mut client, path };
            let checks = AssertUnwindSafe(|| {
                subject.check(&bytes, &mut random, 5);
                subject.scramble(&mut random)
            });
            failed.extend(catch_unwind(checks).is_err().then(|| file.clone()));
            subject.edit("discard", json!({})).unwrap();
            count += 1;
        }
        println!("{count} files like {name}");
    }
    assert!(failed.is_empty(), "{failed:#?}");
}
