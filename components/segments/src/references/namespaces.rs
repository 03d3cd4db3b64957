//! Languages that import by namespace. Their manifests name packages, which need not resemble it.

use super::{Project, Resolved, Target, escape, has_word, is_among, is_word_char, undeclared};

const JAVA: &str = include_str!("standard/java.txt");
const SWIFT: &str = "Swift Foundation FoundationNetworking FoundationEssentials Dispatch Darwin Glibc Musl WinSDK XCTest Testing \
    Observation Synchronization RegexBuilder Distributed PackageDescription PackagePlugin System os OSLog ObjectiveC simd";
const APPLE: &str = "Combine Cocoa Accelerate AVFoundation Charts Contacts Intents LocalAuthentication Metal Network \
    Photos QuartzCore Security Speech SwiftData SystemConfiguration UniformTypeIdentifiers UserNotifications Vision";
const MAX_FILES: usize = 50;

/// The package or namespace that a file is in.
pub(super) fn declared_in(text: &str) -> Option<&str> {
    let rest = text
        .lines()
        .find_map(|line| line.strip_prefix("package ").or(line.strip_prefix("namespace ")))?;
    rest.split([';', '{', ' ']).next()
}

pub(super) fn jvm(project: &Project, statement: &str) -> Resolved {
    let Some(name) = statement
        .split([' ', '\t', '\n', ';'])
        .find(|it| !is_among(it, "import static") && !it.is_empty())
    else {
        return Vec::new();
    };
    let mut names: Vec<_> = name.split('.').collect();
    let at =
        names.iter().position(|it| it.starts_with(char::is_uppercase)).unwrap_or(names.len() - 1);
    let item = names.drain(at..).next().unwrap_or_default();
    let package = names.join(".");
    let target = match names.first().copied().unwrap_or_default() {
        _ if is_among(&package, JAVA) => Target::Standard,
        "kotlin" | "android" => Target::Standard,
        "java" => Target::Missing(format!("Java has no package {package}")),
        _ => in_project(project, "package", &package, item, "*.{java,kt}").unwrap_or_else(|| {
            let manifests = project.manifests("pom.xml build.gradle* *.versions.toml");
            let is_telling = |it: &&&str| !is_among(it, "com org net io dev javax google apache");
            let is_listed = |it: &&str| manifests.iter().any(|(_, text)| has_word(text, it));
            match names.iter().find(is_telling).is_some_and(is_listed) {
                true => Target::Declared,
                false => project.used_elsewhere(
                    &format!(r"import (static )?{}\.", escape(&package)),
                    undeclared("pom.xml or build.gradle"),
                ),
            }
        }),
    };
    vec![(name.into(), target)]
}

pub(super) fn csharp(project: &Project, statement: &str) -> Resolved {
    let mut words = statement
        .split(|it| !is_word_char(it) && it != '.' && it != '=')
        .filter(|it| !it.is_empty());
    let Some(name) = words.clone().skip_while(|it| *it != "=").nth(1).or_else(|| words.next_back())
    else {
        return Vec::new();
    };
    let is_type = statement.contains('=') || has_word(statement, "static");
    let local = in_project(project, "namespace", name, "*", "*.cs").or_else(|| {
        let (namespace, item) = name.rsplit_once('.').filter(|_| is_type)?;
        in_project(project, "namespace", namespace, item, "*.cs")
    });
    let first = name.split('.').next().unwrap_or(name);
    let reference = format!("include=\"{}", first.to_lowercase());
    let target = match local {
        Some(target) => target,
        None if is_among(first, "System Microsoft Windows") || !name.contains('.') && is_type => {
            Target::Standard
        }
        None if project
            .manifests("*.csproj Directory.*.props")
            .iter()
            .any(|(_, it)| it.to_lowercase().contains(&reference)) =>
        {
            Target::Declared
        }
        None => project
            .used_elsewhere(&format!(r"using {}\b", escape(name)), undeclared("the .csproj file")),
    };
    vec![(name.into(), target)]
}

pub(super) fn swift(project: &Project, path: &str) -> Resolved {
    let name = path.split('.').next().unwrap_or(path);
    let is_apples = is_among(name, APPLE)
        || name.starts_with("Core")
        || name.ends_with("Kit")
        || name.ends_with("UI");
    let files = project.files_like(&format!("**/Sources/{name}/**/*.swift"), MAX_FILES);
    let target = match () {
        () if !files.is_empty() => Target::Local(files),
        () if project
            .manifests("Package.swift Podfile")
            .iter()
            .any(|(_, text)| has_word(text, name)) =>
        {
            Target::Declared
        }
        () if is_among(name, SWIFT) || is_apples => Target::Standard,
        () => project
            .used_elsewhere(&format!(r"import {}\b", escape(name)), undeclared("Package.swift")),
    };
    vec![(name.into(), target)]
}

/// None unless some file of the project declares the namespace. `item` may be `*`.
pub(super) fn in_project(
    project: &Project,
    keyword: &str,
    namespace: &str,
    item: &str,
    glob: &str,
) -> Option<Target> {
    let pattern = format!(r"^\s*(<\?php\s+)?{keyword}\s+{}\s*($|[;{{/])", escape(namespace));
    let mut files = project.files_with(&pattern, glob, 20 * MAX_FILES);
    if files.is_empty() || item == "*" {
        return (!files.is_empty()).then_some(Target::Local(files));
    }
    let is_named = |path: &&String| path.rsplit(['/', '.']).nth(1) == Some(item);
    if let Some(named) = files.iter().find(is_named) {
        return Some(Target::Local(vec![named.clone()]));
    }
    files.retain(|path| *path != project.path && has_word(&project.text(path), item));
    Some(match files.is_empty() {
        // Android's build writes these.
        true if is_among(item, "R BuildConfig") => Target::Unknown("it is generated".into()),
        true => Target::Missing(format!("{keyword} {namespace} has no {item}")),
        false => Target::Local(files),
    })
}
