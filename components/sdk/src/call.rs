//! A tool call, written out for a model to copy.

use std::fmt::{self, Display, Write};

/// Prints as `tool {"field":value}`. A field set to `None` is left out.
#[derive(Clone)]
pub struct Call {
    tool: &'static str,
    fields: String,
}

impl Call {
    pub fn to(tool: &'static str) -> Self {
        Self { tool, fields: String::new() }
    }

    #[must_use]
    pub fn text<'a>(self, name: &str, value: impl Into<Option<&'a str>>) -> Self {
        self.field(name, value.into().map(Quoted))
    }

    #[must_use]
    pub fn number(self, name: &str, value: impl Into<Option<u64>>) -> Self {
        self.field(name, value.into())
    }

    #[must_use]
    pub fn flag(self, name: &str, value: Option<bool>) -> Self {
        self.field(name, value)
    }

    fn field(mut self, name: &str, value: Option<impl Display>) -> Self {
        if let Some(value) = value {
            let comma = if self.fields.is_empty() { "" } else { "," };
            let _ = write!(self.fields, "{comma}\"{name}\":{value}");
        }
        self
    }
}

impl Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {{{}}}", self.tool, self.fields)
    }
}

struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for character in self.0.chars() {
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                _ if character.is_control() => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        let call =
            Call::to("grep").text("pattern", "\"\\d\n").text("path", None).number("offset", 2);
        assert_eq!(call.to_string(), r#"grep {"pattern":"\"\\d\u000a","offset":2}"#);
    }
}
