//! Calling a tool by its name, with JSON.

use holdall_base::{Code, Error, Result};
use holdall_bundled::{BundledTool, Image};
use holdall_json::{self as json, Abridged, Val};
use holdall_manifest::Tool;
use serde_json::Value;

use crate::call_tool;
use crate::holdall::tools::workspace::{self, Caller, Options};

pub(crate) struct Tools {
    all: Vec<BundledTool>,
    allows_changes: bool,
    budget: usize,
}

impl From<workspace::Error> for Error {
    fn from(error: workspace::Error) -> Self {
        Code::named(&error.code).unwrap_or(Code::Internal).because(error.message)
    }
}

impl Tools {
    pub(crate) fn open(mut all: Vec<BundledTool>, options: &Options) -> Result<Self> {
        // The bundle never suppresses a repeated read.
        let built_in = all.iter_mut().filter(|it| it.owner.starts_with("built-in/"));
        built_in.for_each(|it| it.tool.traits.unlisted.push("fresh".into()));
        Ok(Self {
            all,
            allows_changes: workspace::open(options)?,
            budget: options.result_bytes as usize,
        })
    }

    pub(crate) fn on_offer(&self) -> impl Iterator<Item = &Tool> {
        let is_of_use = |it: &&BundledTool| {
            self.allows_changes || it.tool.traits.read_only || it.granted.change.is_empty()
        };
        self.all.iter().filter(is_of_use).map(|it| &it.tool)
    }

    /// A tool that is not on offer is found too, so that it can say why it is of no use.
    pub(crate) fn find(&self, name: &str) -> Result<(u32, &BundledTool)> {
        (0..).zip(&self.all).find(|(_, it)| it.tool.name == name).ok_or_else(|| {
            let names: Vec<_> = self.on_offer().map(|it| &*it.name).collect();
            Code::NotFound.because(format!(
                "there is no tool named {}. The tools are: {}.",
                json::quoted(name),
                names.join(", ")
            ))
        })
    }

    pub(crate) fn call(&self, name: &str, arguments: Value, is_unpaged: bool) -> Result<String> {
        let (index, BundledTool { tool, signature, owner, granted }) = self.find(name)?;
        let image = Image::of(signature, json::parameters(tool, arguments)?)?;
        workspace::begin_call(&Caller {
            tool: name.into(),
            owner: owner.clone(),
            read: granted.read.clone(),
            change: granted.change.clone(),
            imports: granted.imports.clone(),
            env: granted.env.clone(),
            is_unpaged,
        });
        let memory = call_tool(index, &image.bytes);
        let returned =
            signature.returns.as_ref().map(|shape| image.result(shape, &memory)).transpose();
        let mut result = returned.and_then(json::success).map(|value| {
            value.as_ref().and_then(text_of_contents).unwrap_or_else(|| json::text_of(tool, value))
        });
        let text = match &mut result {
            Ok(text) => text,
            Err(error) => &mut error.message,
        };
        if text.len() > self.budget && !is_unpaged {
            *text = Abridged::of(text, self.budget).with("Ask for less at once.");
        }
        match workspace::end_call(text) {
            Ok(remarks) => {
                text.extend(remarks.iter().filter(|_| !is_unpaged).map(|line| format!("\n{line}")))
            }
            // A later change could overwrite what it showed. A call that has had an effect must not seem to have failed.
            Err(error) if tool.traits.read_only => return result.and(Err(error.into())),
            Err(_) => {}
        }
        result
    }
}

/// None unless the value is a list of `content`.
fn text_of_contents(value: &Val) -> Option<String> {
    let Val::List(items) = value else { return None };
    let text = |item: &Val| match item {
        Val::Variant(case, Some(payload)) => match (&**case, &**payload) {
            ("text", Val::String(text)) => Some(text.clone()),
            ("resource", Val::Record(fields))
                if let Some((_, Val::String(text))) = fields.last() =>
            {
                Some(text.clone())
            }
            ("image" | "file" | "audio", Val::Record(_)) => {
                Some(format!("[Not sent: the bundle gives only text, and this is {case} data.]"))
            }
            _ => None,
        },
        _ => None,
    };
    items
        .iter()
        .map(text)
        .collect::<Option<Vec<_>>>()
        .filter(|it| !it.is_empty())
        .map(|it| it.join("\n"))
}
