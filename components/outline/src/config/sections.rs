//! Settings, one to a line, under headers: INI files, systemd units and OpenSSH's configuration.

use super::Reading;
use crate::part::Part;
use crate::{Fault, Lines, Shape, indent_of};

enum Entry<'a> {
    Header(&'a str),
    Setting(&'a str),
}

type Problem = &'static str;

pub(super) fn read(shape: Shape, lines: &Lines<'_>) -> Reading {
    let (mut reading, mut is_in_section, mut number) = (Reading::default(), false, 0);
    while number < lines.count() {
        let (first, line) = (number, lines.get(number).trim());
        number += 1;
        if line.is_empty() {
            continue;
        } else if line.starts_with('#') || line.starts_with(';') && shape != Shape::Ssh {
            reading.parts.comments.push(lines.bytes(first..number));
            continue;
        }
        let entry = if shape == Shape::Ssh {
            ssh_entry(line)
        } else {
            ini_entry(line, shape, is_in_section)
        };
        while matches!(entry, Ok(Entry::Setting(_))) && continues(shape, lines, first, number) {
            number += 1;
        }
        let (bytes, parts) = (lines.bytes(first..number), &mut reading.parts.parts);
        let part = match entry {
            Ok(Entry::Header(name)) => {
                parts.push(Part::new("section", name, bytes));
                is_in_section = true;
                continue;
            }
            Ok(Entry::Setting(name)) => Part::new("setting", name, bytes),
            Err(problem) => {
                reading.faults.push(Fault::at(lines, first, problem));
                Part::new("code", "", bytes)
            }
        };
        match parts.last_mut().filter(|_| is_in_section) {
            Some(section) => {
                section.bytes.end = part.bytes.end;
                section.members.push(part);
            }
            None => parts.push(part),
        }
    }
    reading
}

/// Whether line `next` goes on with the setting that starts on line `first`.
fn continues(shape: Shape, lines: &Lines<'_>, first: usize, next: usize) -> bool {
    let is_deeper = indent_of(lines.get(next)).len() > indent_of(lines.get(first)).len();
    let is_escaped = || {
        let mut above = (first..next).rev().map(|line| lines.get(line).trim());
        above.find(|line| !line.starts_with(['#', ';'])).is_some_and(|line| line.ends_with('\\'))
    };
    next < lines.count()
        && shape != Shape::Ssh
        && (shape == Shape::Ini && is_deeper && !lines.is_blank(next) || is_escaped())
}

fn ini_entry(line: &str, shape: Shape, is_in_section: bool) -> Result<Entry<'_>, Problem> {
    if let Some(rest) = line.strip_prefix('[') {
        return rest
            .rsplit_once(']')
            .map(|(name, _)| Entry::Header(name))
            .ok_or("`[` is never closed");
    }
    let is_unit = shape == Shape::Systemd;
    match line.split_once(|it| it == '=' || it == ':' && !is_unit) {
        Some(("", _)) => Err("a setting needs a name"),
        Some(_) if is_unit && !is_in_section => Err("a setting needs a section above it"),
        Some((name, _)) => Ok(Entry::Setting(name)),
        // MySQL has settings with no value, and `!include`.
        None if !is_unit && (line.starts_with('!') || !line.contains(' ')) => {
            Ok(Entry::Setting(line))
        }
        None => Err("missing `=`"),
    }
}

fn ssh_entry(line: &str) -> Result<Entry<'_>, Problem> {
    let (keyword, rest) = line.split_once([' ', '\t', '=']).unwrap_or((line, ""));
    let rest = rest.split(" #").next().unwrap_or_default();
    if rest.trim_matches([' ', '\t', '=']).is_empty() {
        Err("a keyword needs a value")
    } else if (rest.matches('"').count() - rest.matches("\\\"").count()) % 2 == 1 {
        Err("`\"` is never closed")
    } else if ["match", "host"].iter().any(|it| keyword.eq_ignore_ascii_case(it)) {
        Ok(Entry::Header(line))
    } else {
        Ok(Entry::Setting(keyword))
    }
}
