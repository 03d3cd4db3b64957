//! A tool as a subcommand, with its flags and help from its manifest.
//!
//! The `holdall` command and the portable bundle both use this, so they take the same words. It
//! does no I/O.

use std::borrow::Cow;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall_manifest::{Field, Shape, Tool, snake_case};
use serde_json::{Map, Value};

/// These fields take stdin when given as `-`. In others, such as a pattern, it is a plain dash.
const PIPED_FIELDS: &[&str] = &["content", "patch"];

/// `taken` are the long options that the caller will add. A field of the same name gets `field-`
/// in front of its flag.
pub fn command(tool: &Tool, taken: &[&str]) -> Command {
    // The required fields come first, and `path` after them.
    let (required, optional): (Vec<_>, Vec<_>) =
        tool.fields.iter().partition(|it| it.is_required());
    let positional = required.iter().enumerate().map(|(index, field)| {
        // Text to be written may well start with a dash. A first argument needs `--` for that.
        let is_text = index > 0 || is_piped(field);
        argument(field).required(true).allow_hyphen_values(is_text)
    });
    let others = optional.iter().map(|field| match &*field.name {
        "path" => argument(field),
        name if name == "help" || taken.contains(&name) => {
            flag(tool, field).long(format!("field-{name}"))
        }
        // A later release may take the plain name for an option of its own.
        name => flag(tool, field).long(name.to_owned()).alias(format!("field-{name}")),
    });
    let ignored = tool.traits.ignored.iter().filter_map(|name| {
        Some(Arg::new(name.clone()).short(short(name)?).action(ArgAction::SetTrue).hide(true))
    });
    let kebab = tool.name.replace('_', "-");
    Command::new(tool.name.clone())
        .aliases((kebab != tool.name).then_some(kebab))
        .about(summary(tool).to_owned())
        .long_about(tool.description.clone())
        .args(positional.chain(others).chain(ignored))
}

/// The first sentence of a tool's description.
pub fn summary(tool: &Tool) -> &str {
    let first = tool.description.split(". ").flat_map(str::lines).next().unwrap_or_default();
    first.trim_end_matches('.')
}

/// The arguments that were given. A list or a record stays a string of JSON, which hosts accept.
pub fn arguments<E>(
    tool: &Tool,
    matches: &ArgMatches,
    stdin: impl Fn() -> Result<String, E>,
) -> Result<Map<String, Value>, E> {
    let mut arguments = Map::new();
    for field in &tool.fields {
        let value = match matches.try_get_one::<Value>(&id(field)) {
            Ok(Some(value)) if value == "-" && is_piped(field) => Some(stdin()?.into()),
            Ok(value) => value.cloned().filter(|value| field.is_required() || value != ""),
            Err(_) => matches.get_flag(&id(field)).then_some(true.into()),
        };
        arguments.extend(value.map(|value| (field.key(), value)));
    }
    Ok(arguments)
}

fn argument(field: &Field) -> Arg {
    let piped = if is_piped(field) { " Give - to read stdin." } else { "" };
    let argument = Arg::new(id(field)).help(format!("{}{piped}", field.description));
    let argument = argument.value_name(field.key().to_uppercase());
    match field.shape.when_present() {
        Shape::Enum(cases) => {
            let cases = cases.iter().map(|name| PossibleValue::new(snake_case(name)).alias(name));
            argument.value_parser(
                PossibleValuesParser::new(cases).map(|case| Value::from(snake_case(&case))),
            )
        }
        &Shape::Integer(kind) => {
            argument.allow_negative_numbers(true).value_parser(move |text: &str| {
                let (least, greatest) = kind.bounds();
                let number = text.parse().ok().filter(|number| (least..=greatest).contains(number));
                let number = number.and_then(serde_json::Number::from_i128).map(Value::Number);
                number.ok_or_else(|| format!("expected a whole number from {least} to {greatest}"))
            })
        }
        _ => argument.value_parser(|text: &str| Ok::<_, String>(Value::from(text))),
    }
}

fn flag(tool: &Tool, field: &Field) -> Arg {
    let flag = match field.shape.when_present() {
        Shape::Bool => {
            Arg::new(id(field)).help(field.description.clone()).action(ArgAction::SetTrue)
        }
        _ => argument(field),
    };
    let aliases = tool.traits.aliases.iter().filter(|(_, target)| **target == field.key());
    flag.short(aliases.filter_map(|(alias, _)| short(alias)).next())
}

fn short(alias: &str) -> Option<char> {
    alias
        .strip_prefix('-')?
        .parse()
        .ok()
        .filter(|letter: &char| letter.is_ascii_alphabetic() && *letter != 'h')
}

fn is_piped(field: &Field) -> bool {
    PIPED_FIELDS.contains(&&*field.name)
}

/// Kept apart from the ids of the caller's options.
fn id(field: &Field) -> String {
    format!("field:{}", field.name)
}

/// A file's escape sequences must not drive the user's terminal. A pipe gets the text as it is.
pub fn tame(text: &str, is_terminal: bool) -> Cow<'_, str> {
    let is_active = |it: char| it.is_control() && !matches!(it, '\n' | '\t');
    if !is_terminal || !text.contains(is_active) {
        return text.into();
    }
    let shown = |it: char| if is_active(it) { it.escape_default().to_string() } else { it.into() };
    text.chars().map(shown).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_terminal_is_shielded_from_control_characters() {
        assert_eq!(tame("a\x1b[2J\tb\n", true), "a\\u{1b}[2J\tb\n");
        assert_eq!(tame("a\x1b[2J", false), "a\x1b[2J");
    }
}
