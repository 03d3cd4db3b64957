//! The user's settings that toolchains need, copied without their secrets.

use std::fs;
use std::path::{Path, PathBuf};

use holdall_tree::expand_home;

use super::{Home, variable};
use crate::git::{Setting, is_harmless};
use crate::view::{Rule, View};

/// Each is copied unless it has a sign of a secret.
const FILES: &[&str] = &[
    ".cargo/config.toml",
    ".config/go/env",
    ".config/mise/config.toml",
    ".config/pip/pip.conf",
    ".config/uv/uv.toml",
    ".pip/pip.conf",
    ".tool-versions",
];
const SIGNS_OF_A_SECRET: &[&str] =
    &["auth", "credential", "env]", "env.", "key", "passw", "secret", "token"];

/// Commands' `git` gets these settings of the user's, and leaves these patterns out of every commit.
pub(crate) struct GitSettings {
    pub(crate) global: Vec<Setting>,
    pub(crate) hidden: Vec<String>,
}

pub(crate) fn copy_settings(home: &Home, real_home: &Path, view: &mut View) {
    for inside in FILES {
        let moved = inside.strip_prefix(".cargo/").zip(variable("CARGO_HOME"));
        let path = moved.map_or_else(
            || real_home.join(inside),
            |(name, folder)| PathBuf::from(folder).join(name),
        );
        if let Some(text) = plain_text(&path).filter(|it| !may_hold_a_secret(it)) {
            home.put(inside, &text);
            // cargo reads the `.cargo` of each folder above a project, and stops at one that it cannot.
            if inside.starts_with(".cargo") && view.rule_for(&path).is_none() {
                view.grant(&path, Rule::Read);
            }
        }
    }
    let npm = plain_text(&real_home.join(".npmrc")).unwrap_or_default();
    let names_a_registry =
        |line: &&str| line.split('=').next().is_some_and(|key| key.trim().ends_with("registry"));
    let registries: String = npm
        .lines()
        .filter(names_a_registry)
        .filter(|it| !may_hold_a_secret(it))
        .map(|it| format!("{it}\n"))
        .collect();
    if !registries.is_empty() {
        home.put(".npmrc", &registries);
    }
}

impl GitSettings {
    /// Into git's second place for a user's settings, which leaves `~/.gitconfig` to the commands.
    pub(crate) fn write(mut self, home: &Home, real_home: Option<&Path>) {
        let excludes = self
            .global
            .iter()
            .rfind(|(key, _)| key == "core.excludesfile")
            .map(|(_, it)| expand_home(it.as_ref()));
        let excludes = excludes
            .or_else(|| Some(real_home?.join(".config/git/ignore")))
            .and_then(|it| plain_text(&it));
        home.put(
            ".config/git/ignore",
            &format!("{}\n{}\n", excludes.unwrap_or_default(), self.hidden.join("\n")),
        );

        let runs_only_in_the_sandbox = |(key, value): &Setting| {
            key.starts_with("filter.lfs.") || key.starts_with("alias.") && !value.starts_with('!')
        };
        self.global.retain(|it| {
            (is_harmless(it) || runs_only_in_the_sandbox(it)) && !has_user_in_url(&it.1)
        });
        // It would run on in the background, and see only part of the worktrees.
        self.global.extend(
            [("gc.auto", "0"), ("maintenance.auto", "false")]
                .map(|(key, value)| (key.into(), value.into())),
        );
        home.put(
            ".config/git/config",
            &self.global.iter().filter_map(as_lines).collect::<String>(),
        );
    }
}

fn as_lines((key, value): &Setting) -> Option<String> {
    let quoted = |text: &str| {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
    };
    let (section, name) = key.rsplit_once('.')?;
    let header = section
        .split_once('.')
        .map_or_else(|| section.into(), |(section, sub)| format!("{section} {}", quoted(sub)));
    Some(format!("[{header}]\n\t{name} = {}\n", quoted(value)))
}

fn plain_text(path: &Path) -> Option<String> {
    path.is_file().then(|| fs::read_to_string(path).ok())?
}

fn may_hold_a_secret(text: &str) -> bool {
    let lower = text.to_lowercase();
    has_user_in_url(text) || SIGNS_OF_A_SECRET.iter().any(|sign| lower.contains(sign))
}

fn has_user_in_url(text: &str) -> bool {
    text.split("://")
        .skip(1)
        .any(|rest| rest.split(['/', '\n']).next().is_some_and(|it| it.contains('@')))
}
