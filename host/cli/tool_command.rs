//! A tool as a subcommand. Its flags and help come from its manifest.

use std::io;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command};
use holdall::manifest::{Field, Shape, snake_case};
use holdall::{Code, Error, Result, Tool};
use serde_json::{Map, Value};

/// These fields take stdin when given as `-`. In others, such as a pattern, it is a plain dash.
const PIPED_FIELDS: &[&str] = &["content", "patch"];

pub(crate) fn command(tool: &Tool) -> Command {
    // The required fields come first, and `path` after them.
    let (required, optional): (Vec<_>, Vec<_>) =
        tool.fields.iter().partition(|it| it.is_required());
    let positional = required.iter().enumerate().map(|(index, field)| {
        // Text to be written may well start with a dash. A first argument needs `--` for that.
        let is_text = index > 0 || PIPED_FIELDS.contains(&&*field.name);
        argument(field).required(true).allow_hyphen_values(is_text)
    });
    let others = optional.iter().map(|field| match &*field.name {
        "path" => argument(field),
        _ => flag(tool, field),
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
pub(crate) fn summary(tool: &Tool) -> &str {
    let first = tool.description.split(". ").next().unwrap_or_default();
    first.trim_end_matches('.')
}

fn argument(field: &Field) -> Arg {
    let piped = if PIPED_FIELDS.contains(&&*field.name) { " Give - to read stdin." } else { "" };
    let argument = Arg::new(id(field)).help(format!("{}{piped}", field.description));
    match field.shape.when_present() {
        Shape::Enum(cases) => {
            let case =
                |name: &String| clap::builder::PossibleValue::new(snake_case(name)).alias(name);
            argument.value_parser(PossibleValuesParser::new(cases.iter().map(case)))
        }
        &Shape::Integer(kind) => argument.value_parser(move |text: &str| {
            let (least, greatest) = kind.bounds();
            let fits = text.parse().is_ok_and(|number| (least..=greatest).contains(&number));
            let wanted = format!("expected a whole number from {least} to {greatest}");
            if fits { Ok(text.to_owned()) } else { Err(wanted) }
        }),
        _ => argument,
    }
    .value_name(field.key().to_uppercase())
}

fn flag(tool: &Tool, field: &Field) -> Arg {
    let aliases = tool.traits.aliases.iter().filter(|(_, target)| **target == field.key());
    let flag = argument(field).long(field.name.clone());
    let flag = flag.short(aliases.filter_map(|(alias, _)| short(alias)).next());
    match field.shape.when_present() {
        Shape::Bool => flag.action(ArgAction::SetTrue).value_name(None),
        _ => flag,
    }
}

fn short(alias: &str) -> Option<char> {
    alias.strip_prefix('-')?.parse().ok()
}

/// Kept apart from the ids of the common options.
fn id(field: &Field) -> String {
    format!("field:{}", field.name)
}

/// The arguments of `holdall TOOL …`. Numbers stay strings, which the host accepts.
pub(crate) fn arguments(tool: &Tool, matches: &ArgMatches) -> Result<Map<String, Value>> {
    let mut arguments = Map::new();
    for field in &tool.fields {
        let value = match matches.try_get_one::<String>(&id(field)) {
            Ok(Some(text)) if text == "-" && PIPED_FIELDS.contains(&&*field.name) => {
                stdin()?.into()
            }
            Ok(text) => text.cloned().into(),
            Err(_) => matches.get_flag(&id(field)).then_some(true).into(),
        };
        arguments.insert(field.key(), value);
    }
    Ok(arguments)
}

/// The tool and arguments of `holdall call …`.
pub(crate) fn from_json(matches: &ArgMatches) -> Result<(&str, Value)> {
    let text = |name| matches.get_one::<String>(name).map(String::as_str);
    let arguments = match text("arguments") {
        None => Ok(Value::Null),
        Some("-") => serde_json::from_str(stdin()?.trim_start_matches('\u{feff}')),
        Some(json) => serde_json::from_str(json),
    };
    let arguments = arguments.map_err(|error| {
        Code::InvalidArgument.because(format!("the arguments are not JSON: {error}."))
    })?;
    Ok((text("tool").unwrap_or_default(), arguments))
}

fn stdin() -> Result<String> {
    io::read_to_string(io::stdin()).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => {
            Code::InvalidArgument.because("stdin is not UTF-8. Convert it first, as with iconv.")
        }
        _ => Error::io("cannot read stdin", &error),
    })
}
