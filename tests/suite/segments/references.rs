//! Level 3.

use serde_json::json;

use super::{EDIT, action};
use crate::support::{Client, Scratch, assert_has};

const PROJECT: &[(&str, &str)] = &[
    ("pyproject.toml", "[project]\ndependencies = ['PyYAML>=6', 'requests']\n"),
    ("src/shop/__init__.py", ""),
    ("src/shop/till.py", "def total(): ...\n"),
    ("package.json", r#"{"dependencies": {"@acme/ui": "1"}}"#),
    ("web/util.ts", "export const one = 1;\n"),
    ("web/kinds.js", "export {};\n"),
    ("web/kinds.d.ts", "export type Kind = 1;\n"),
    ("web/site.css", ""),
    ("go.mod", "module example.com/shop\n\nrequire (\n\texample.org/dep v1.0.0\n)\n"),
    ("till/till.go", "package till\n"),
    ("Cargo.toml", "[dependencies]\nserde-json = '1'\n"),
    ("src/lib.rs", "mod till;\n"),
    ("src/till.rs", "pub struct Till;\n"),
    ("include/till.h", ""),
    ("pom.xml", "<groupId>org.junit.jupiter</groupId>"),
    ("jvm/Till.java", "package shop.till;\nclass Till {}\n"),
    ("shop.csproj", r#"<PackageReference Include="Newtonsoft.Json" />"#),
    ("Till.cs", "namespace Shop.Tills;\n"),
    ("composer.json", r#"{"require": {"monolog/monolog": "3"}}"#),
    ("Till.php", "<?php\nnamespace Shop;\nclass Till {}\n"),
    ("Gemfile", "gem 'rack'\n"),
    ("lib/till.rb", ""),
    ("env.sh", ""),
    ("Package.swift", ".product(name: \"Vapor\")"),
    ("Sources/Tills/Till.swift", ""),
    ("extra.conf", ""),
];

/// A file, lines that resolve, and lines of which each does not.
const CASES: &[(&str, &str, &str)] = &[
    (
        "src/shop/a.py",
        "import os.path, yaml\nfrom . import till\nfrom . till import total\nfrom shop.till import total\ntry:\n    import ujson\nexcept ImportError:\n    pass",
        "import numpy\nfrom .till import absent\nimport shop.absent",
    ),
    (
        "web/a.js",
        "import fs from 'node:fs';\nrequire('@acme/ui/button');",
        "require('./absent');\nimport 'left-pad';",
    ),
    (
        "web/a.ts",
        "import { one } from './util.js';\nimport { Kind } from './kinds.js';",
        "import { two } from './util';\nexport * from './absent';",
    ),
    ("web/a.tsx", "import './site.css';", "import React from 'react';"),
    (
        "web/a.html",
        "<link href='site.css?v=1'><a href='https://example.com/x.css'></a>",
        "<img src='absent.png'>",
    ),
    ("web/a.css", "@import 'site.css';", "a { background: url(absent.png) }"),
    (
        "a.go",
        "package main\nimport (\n\"net/http\"\n\"example.com/shop/till\"\n\"example.org/dep/x\"\n)",
        "import \"net/htp\"\nimport \"example.com/shop/absent\"",
    ),
    (
        "src/a.rs",
        "use {std::io, serde_json::Value, crate::till::Till};",
        "use rand::Rng;\nuse crate::till::Absent;\nmod absent;",
    ),
    (
        "src/a.c",
        "#include <stdio.h>\n#include \"till.h\"\n#ifdef X\n#include <x.h>\n#endif",
        "#include \"absent.h\"\n#include <stdioo.h>",
    ),
    ("src/a.cpp", "#include <vector>", "#include <vectr>"),
    (
        "A.java",
        "import java.util.List;\nimport shop.till.Till;\nimport org.junit.jupiter.api.Test;",
        "import java.utl.List;\nimport shop.till.Absent;",
    ),
    ("a.kt", "import kotlin.math.abs\nimport shop.till.*", "import com.absent.Thing"),
    (
        "a.cs",
        "using System.IO;\nusing Shop.Tills;\nusing Newtonsoft.Json.Linq;",
        "using Shop.Absent;",
    ),
    (
        "a.php",
        "<?php\nuse Shop\\Till;\nuse Monolog\\Logger;\nrequire __DIR__ . '/Till.php';",
        "use Shop\\Absent;\nrequire 'absent.php';",
    ),
    (
        "a.rb",
        "require 'json'\nrequire 'rack'\nrequire 'jruby' if X\nrequire 'till'\nrequire_relative 'lib/till'",
        "require 'absent'\nrequire_relative 'till'",
    ),
    ("a.sh", "source ./env.sh\n. \"$HOME/x\"", "source ./absent.sh"),
    ("a.swift", "import Foundation\nimport Vapor\nimport Tills", "import Absent"),
    ("nginx.conf", "include extra.conf;\ninclude sites/*.conf;", "include absent.conf;"),
    ("sshd_config", "Include extra.conf", "Include absent.conf"),
    ("a.service", "[Service]\nEnvironmentFile=-absent", "EnvironmentFile=absent"),
];

#[test]
fn what_resolves_is_saved_and_each_line_that_does_not_is_named() {
    let scratch =
        PROJECT.iter().fold(Scratch::new(), |scratch, (path, text)| scratch.file(path, text));
    let mut client = Client::ready(&scratch);
    for (path, good, bad) in CASES {
        let mut insert = |text: &str| {
            scratch.put(path, "");
            client.call(EDIT, action(path, "discard", json!({}))).unwrap();
            client.call(EDIT, action(path, "insert", json!({"text": text, "commit": true})))
        };
        assert_has(&insert(good).unwrap(), "Level 3 (references): passed.");
        let refusal = insert(&format!("{good}\n{bad}")).unwrap_err();
        assert_has(
            &refusal,
            &format!("Level 3 (references): failed, with {} new", bad.lines().count()),
        );
        assert_has(&refusal, &format!("\n  line {}, in ", good.lines().count() + 1));
        client.call(EDIT, action(path, "discard", json!({}))).unwrap();
    }
}
