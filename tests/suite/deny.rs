//! A deny rule holds, or stops start-up with the cause.

use serde_json::json;

use crate::support::{Scratch, assert_has};

/// The home folder is the scratch's base, so that the root is `~/root`.
fn with_a_secret() -> Scratch {
    Scratch::new()
        .file("secret/key", "x")
        .file("src/a", "open")
        .link("../home", ".")
        .link("../alias", "root")
}

#[test]
fn a_rule_holds_however_its_path_is_spelt() {
    let scratch = with_a_secret();
    let base = scratch.base.display();
    let rules = [
        "~/root/secret",
        "$HOME/root/secret",
        "${HOME}/root/secret/",
        "secret//key",
        "./secret/./key",
        "src/../secret",
        "../root/secret",
        "root/secret",
        "~/*/secret",
        "~/**/key",
        "/secret",
        "SECRET",
        &format!("{base}/root//secret"),
        &format!("{base}/alias/secret"),
        &format!("{base}/r?ot/secret/*"),
    ];
    for rule in rules {
        let denying = scratch.with(&["--deny", rule]);
        denying.fails("denied", "read", json!({"file_path": "secret/key"}));
        assert_eq!(denying.run(&["grep", "."]), "src/a:1:open", "{rule}");
    }
}

#[test]
fn a_rule_that_could_never_hold_stops_start_up() {
    let scratch = with_a_secret();
    let cases = [
        (&*scratch.base.to_string_lossy(), "covers the whole granted folder"),
        ("~", "covers the whole granted folder"),
        ("..", "covers the whole granted folder"),
        (".", "covers the whole granted folder"),
        ("", "empty"),
        ("!secret", "exception"),
        ("$PROJECT/secret", "only ~ and $HOME"),
        ("~other/secret", "only ~ and $HOME"),
        ("secret\\key", "backslash"),
        ("'secret'", "quote"),
        (".env,secret", "a list"),
        ("secret/[k", "gitignore syntax"),
    ];
    for (rule, cause) in cases {
        assert_has(&scratch.refused("invalid-argument", &["--deny", rule, "list"]), cause);
    }
}

#[test]
fn a_rule_that_matches_nothing_yet_is_taken() {
    let scratch = with_a_secret();
    for rule in [
        "*.pem",
        "~/.ssh",
        "/build",
        "../elsewhere",
        "~$*.docx",
        "$RECYCLE.BIN/",
        "*.{key,crt}",
        "routes/$id/x",
    ] {
        assert_eq!(scratch.run(&["--deny", rule, "read", "secret/key"]), "1|x", "{rule}");
    }
    assert_eq!(
        scratch.run(&["--deny", "secret/*", "--deny", "!~/root/secret/key", "read", "secret/key"]),
        "1|x"
    );
}

#[test]
fn case_and_unicode_form_do_not_count() {
    for (rule, folder) in [
        ("clés", "CLÉS"),
        ("clés", "cle\u{301}s"),
        ("CLE\u{301}S", "clés"),
        ("κλειδιάς", "ΚΛΕΙΔΙΆΣ"),
    ] {
        let path = format!("{folder}/key");
        Scratch::new().file(&path, "x").with(&["--deny", rule]).fails(
            "denied",
            "read",
            json!({"file_path": path}),
        );
    }
}

#[test]
fn a_rule_that_names_a_link_covers_what_it_leads_to() {
    let scratch =
        Scratch::new().file("envs/dev", "x").link(".env", "envs/dev").with(&["--deny", ".env"]);
    scratch.fails("denied", "read", json!({"file_path": "envs/dev"}));
}

#[test]
fn a_rule_holds_in_the_folders_behind_addresses() {
    let scratch = Scratch::new()
        .file("../home/.holdall/memory/private.md", "x")
        .with(&["--deny", "~/.holdall/memory/private.md"]);
    scratch.fails("denied", "read", json!({"file_path": "memory://global-holdall/private.md"}));
}

#[test]
fn neither_the_log_nor_a_link_names_a_denied_path() {
    let scratch = Scratch::new().link("shortcut", "secret/plan.txt");
    scratch.run(&[
        "apply_patch",
        "*** Begin Patch\n*** Add File: secret/plan.txt\n+x\n*** Add File: open\n+x\n*** End Patch",
    ]);
    for command in [&["log"][..], &["log", "--json"], &["list"]] {
        let said = scratch.with(&["--deny", "secret"]).run(command);
        assert!(said.contains("open") && !said.contains("plan.txt"), "{said}");
    }
}

#[test]
fn a_tilde_is_the_home_folder_wherever_a_path_is_given() {
    let scratch = Scratch::new().file("../home/x/a", "there").file("../home/h.toml", "deny = 'b'");
    let options = ["--root", "~/x", "--state-dir", "~/state", "--config", "~/h.toml"];
    scratch.with(&options).run(&["write", "~/x/new", "text"]);
    assert_eq!(scratch.run(&["--root-ro=~/x", "read", "new"]), "1|text");
    assert!(scratch.base.join("home/state/workspaces").exists() && scratch.tree().is_empty());
}
