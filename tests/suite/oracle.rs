//! Agreement with ripgrep and git, on seeded random trees and on this repository.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Client, Scratch, succeeded, text_of};

fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// Few distinct lines, so that they repeat.
fn lines(random: &mut Rng, count: usize) -> Vec<&'static str> {
    let choices =
        ["alpha\n", "Beta one\n", "beta\n", "\n", "  alpha \n", "-- x\n", "++ é\n", "@@\n"];
    (0..count).map(|_| pick(random, &choices)).collect()
}

fn folder(random: &mut Rng) -> String {
    (0..random.usize(..4)).map(|_| pick(random, &["a/", "b/", ".h/", "a.d/", "out/"])).collect()
}

fn random_tree(random: &mut Rng) -> Scratch {
    let scratch = Scratch::new();
    for _ in 0..60 {
        let name =
            pick(random, &["x.rs", "y.log", "z.c", ".dot", "keep.log", "sp ace.c", "README"]);
        scratch.put(folder(random) + name, lines(random, 8).concat());
    }
    let rules = [
        "*.log",
        "!keep.log",
        "out/",
        "/a",
        "b/*.c",
        "**/b/x.rs",
        "!*.rs",
        ".*",
        "a/**",
        "!a/",
        "[xz].*",
        "# c",
    ];
    for _ in 0..6 {
        let name = pick(random, &[".gitignore", ".gitignore", ".ignore"]);
        let text = [(); 2].map(|()| pick(random, &rules)).join("\n");
        scratch.put(folder(random) + name, text);
    }
    scratch.file(".git/info/exclude", pick(random, &rules))
}

fn ripgrep(scratch: &Scratch, root: &Path, arguments: &[&str]) -> Vec<String> {
    let mut rg = scratch.program("rg");
    rg.current_dir(root).args([
        "--no-config",
        "--hidden",
        "--no-require-git",
        "--no-ignore-global",
    ]);
    rg.args(["--no-ignore-parent", "--sort=path", "--no-heading", "--glob=!.git"]).args(arguments);
    let output = rg.output().unwrap();
    assert!(output.status.code() < Some(2), "{}", text_of(&output.stderr));
    text_of(&output.stdout).lines().filter(|&line| line != "--").map(String::from).collect()
}

/// Compares searches under a root, and gives the number of lines that were compared.
fn compare_searches(scratch: &Scratch, root: &Path, patterns: &[&str]) -> usize {
    let scratch = scratch.with(&["--root-ro", root.to_str().unwrap()]);
    let ours = |tool, mut arguments: Value| {
        arguments["head_limit"] = 0.into();
        let mut lines = scratch.all_pages(tool, arguments);
        lines.retain(|line| !["--", "No matches.", "No files match."].contains(&&**line));
        lines
    };
    let mut compared = 0;
    for pattern in patterns {
        for (flags, mut arguments) in [
            ("-n", json!({})),
            ("-niC1", json!({"ignore_case": true, "context": 1})),
            ("-l", json!({"output_mode": "files_with_matches"})),
            ("-c", json!({"output_mode": "count"})),
        ] {
            arguments["pattern"] = (*pattern).into();
            let expected = ripgrep(&scratch, root, &[flags, "-e", pattern]);
            assert_eq!(ours("grep", arguments), expected, "rg {flags} {pattern:?}");
            compared += expected.len();
        }
    }
    // Ours puts what ripgrep lists first.
    let kept = ripgrep(&scratch, root, &["--files"]);
    assert_eq!(ours("glob", json!({"pattern": "*"}))[..kept.len()], kept);
    compared
}

#[test]
#[ignore = "needs ripgrep"]
fn searches_agree_with_ripgrep_on_random_trees() {
    let mut compared = 0;
    for seed in 0..25 {
        let scratch = random_tree(&mut Rng::with_seed(seed));
        compared += compare_searches(&scratch, &scratch.root, &[r"^beta\b|é"]);
        for pattern in ["*", "*.{c,rs}", "a/**/*.log", "**/b/*"] {
            let mut found = scratch.all_pages("glob", json!({"pattern": pattern}));
            found.retain(|line| line != "No files match.");
            found.sort_by(|a, b| Path::new(a).cmp(Path::new(b)));
            let flags = ["--files", "--no-ignore", "--glob", pattern, "--glob=!.git"];
            assert_eq!(found, ripgrep(&scratch, &scratch.root, &flags), "seed {seed}, {pattern}");
        }
    }
    assert!(compared > 1000);
}

#[test]
#[ignore = "needs ripgrep"]
fn searches_agree_with_ripgrep_on_this_repository() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let patterns = [r"^\s*pub fn \w+", "use std::io", r"\bTODO\b|[^\x00-\x7F]{2}"];
    assert!(compare_searches(&Scratch::new(), root, &patterns) > 500);
}

fn mutate(scratch: &Scratch, random: &mut Rng) {
    for name in ["a", "d/b", "sp ace", "é\"q", "d/e/f"] {
        let path = scratch.root.join(name);
        let ending = if name == "d/b" { "\r\n" } else { "\n" };
        let old = fs::read_to_string(&path).unwrap_or_default().replace('\r', "");
        let mut text: Vec<_> = old.lines().map(|line| format!("{line}\n")).collect();
        for _ in 0..random.usize(..4) {
            let start = random.usize(..=text.len());
            let (end, count) = (text.len().min(start + random.usize(..3)), random.usize(..12));
            text.splice(start..end, lines(random, count).into_iter().map(String::from));
        }
        let text = text.concat().replace('\n', ending);
        let text = if random.u8(..5) == 0 { text.trim_end() } else { &text };
        let _ = fs::remove_file(&path);
        match random.u8(..8) {
            0 => {}
            1 => scratch.put(format!("{name} moved {}", random.u32(..)), text),
            2 => drop(scratch.clone().file(name, text).chmod(name, 0o755)),
            _ => scratch.put(name, text),
        }
    }
}

#[test]
#[ignore = "needs git"]
fn applying_a_git_diff_gives_the_result_of_git() {
    let (theirs, ours, mut random) = (Scratch::new(), Scratch::new(), Rng::with_seed(1));
    let git = |arguments: &[&str]| {
        let output = theirs
            .program("git")
            .arg("--git-dir=../git")
            .arg("--work-tree=.")
            .args(arguments)
            .output();
        let output = output.unwrap();
        succeeded(output.clone());
        String::from_utf8(output.stdout).unwrap()
    };
    let files = |scratch: &Scratch| {
        let files =
            scratch.tree().into_iter().filter(|(path, _)| scratch.root.join(path).is_file());
        files
            .map(|(path, (mode, bytes))| {
                (path, mode & 0o100, text_of(&[&bytes[..], b"$"].concat()))
            })
            .collect::<Vec<_>>()
    };
    git(&["init", "--quiet"]);
    let mut client = Client::ready(&ours);
    for _ in 0..150 {
        let before = git(&["write-tree"]);
        mutate(&theirs, &mut random);
        git(&["add", "--all"]);
        let context = pick(&mut random, &["-U3", "-U3", "-U1", "-U0"]);
        let diff = git(&["diff", "--cached", "--find-renames", context, before.trim()]);
        if !diff.is_empty() {
            client
                .call("apply_patch", json!({"patch": diff}))
                .unwrap_or_else(|error| panic!("{error}\n{diff}"));
        }
        assert_eq!(files(&ours), files(&theirs), "{diff}");
    }
}
