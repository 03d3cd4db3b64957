//! Holdall as one program that imports only WASI.
//!
//! From the bottom up, a bundle has:
//!
//! - its constants, the parser with every grammar, and the converter of documents;
//! - `portable`, which supplies the host's imports and stands between the families and the files;
//! - each family or plugin, as the host runs it, joined to a generated component that calls its tools;
//! - `command`, which reads the command line and serves MCP.

mod baked;
mod built;
mod caller;
mod compose;
mod module;
mod parser;
mod stubs;

use holdall::tree::MemoryTree;
use holdall::{Access, Capabilities, Code, Plugin, Policy, Result, Tool};
use holdall_bundled::{BundledTool, Contents};
use holdall_components::FAMILIES;
use holdall_components::bundle::{COMMAND, CONVERTER, PORTABLE};
use holdall_manifest::{Manifest, Outline, Signature};
use holdall_tree::Grants;

use self::built::{Built, unpacked};
use self::compose::{Layer, compose};
use crate::Package;

const BUNDLED: [&str; 4] = ["files", "diff", "search", "segments"];
/// It needs the host's index.
const LEFT_OUT: &str = "search";
/// The imports that a plugin may ask for. One that takes addresses works on paths.
const SUPPLIED: [&str; 7] = ["addresses", "finder", "history", "render", "seen", "state", "syntax"];

/// Toolchains import all of WASI, used or not. With these, a plugin would share the runtime's sockets, and read the
/// MCP requests on stdin.
const WITHHELD: [&str; 3] = ["wasi:sockets/", "wasi:http/", "wasi:cli/stdin"];
/// It has only a type. Even so it must be supplied, or it would be an import of the whole.
const ERRORS: &str = "holdall:tools/errors";

struct Family<'a> {
    wasm: &'a [u8],
    manifest: Manifest,
    owner: String,
}

/// Each plugin is granted what it asks for, under the bundle's policy. No option can lift a `deny` rule.
pub fn bundle(plugins: &[Package], deny: &[String]) -> Result<Vec<u8>> {
    check_rules(deny)?;
    let mut families = Vec::new();
    for (name, wasm) in FAMILIES.iter().filter(|(name, _)| BUNDLED.contains(name)) {
        let mut manifest = Plugin::new(name, *wasm)?.manifest().clone();
        manifest.tools.retain(|it| it.name != LEFT_OUT);
        families.push(Family { wasm, manifest, owner: format!("built-in/{name}") });
    }
    for package in plugins {
        let manifest = package.plugin()?.manifest().clone();
        check_plugin(&manifest, &package.wasm, &families)?;
        families.push(Family { wasm: &package.wasm, owner: manifest.name.clone(), manifest });
    }
    let (mut tools, mut joined) = (Vec::new(), Vec::new());
    for (index, family) in families.iter().enumerate() {
        let unfit = |error| {
            Code::Unsupported.because(format!(
                "cannot compose {} in: {error:#}. Build it again.",
                family.manifest.name
            ))
        };
        let own = family.tools().map_err(unfit)?;
        joined.push(family.joined(&own, index + 1 < families.len()).map_err(unfit)?);
        tools.extend(own);
    }
    whole(&Contents { deny: deny.into(), tools }, &joined).map_err(|error| {
        Code::Unsupported.because(format!(
            "cannot compose the bundle: {error:#}. Try it without each plugin in turn."
        ))
    })
}

impl Family<'_> {
    fn tools(&self) -> Built<Vec<BundledTool>> {
        let (built, granted) =
            (Signature::all_of(self.wasm)?, self.manifest.asks.within(&self.manifest.asks));
        let bundled = |tool: &Tool| {
            let found = built
                .iter()
                .find(|(it, _)| (&it.interface, &it.function) == (&tool.interface, &tool.function));
            let (_, signature) =
                found.ok_or("its manifest names a function that it does not export")?;
            Ok(BundledTool {
                tool: tool.clone(),
                signature: signature.clone(),
                owner: self.owner.clone(),
                granted: granted.clone(),
            })
        };
        self.manifest.tools.iter().filter(|it| !it.traits.internal).map(bundled).collect()
    }

    /// With the component that calls its tools, and passes those of later families on.
    fn joined(&self, tools: &[BundledTool], has_next: bool) -> Built {
        let (stubs, caller) = (
            stubs::for_imports(self.wasm, &WITHHELD)?,
            caller::for_component(self.wasm, tools, has_next)?,
        );
        let layers = stubs.iter().map(Vec::as_slice).chain([self.wasm, &caller]);
        compose(layers.map(Layer::confined))
    }
}

fn whole(contents: &Contents, families: &[Vec<u8>]) -> Built {
    let (parser, grammars) = parser::with_grammars()?;
    let constants = baked::component(&[vec![serde_json::to_vec(contents)?], grammars].concat());
    let [converter, portable, command] =
        [unpacked(CONVERTER)?, unpacked(PORTABLE)?, unpacked(COMMAND)?];
    let errors = stubs::for_imports(&converter, &[ERRORS])?;
    let below = errors
        .iter()
        .chain([&constants, &parser, &converter, &portable])
        .chain(families.iter().rev());
    compose(below.map(|it| Layer::confined(it)).chain([Layer::with_real_wasi(&command)]))
}

/// A rule that could never be used should fail now, and not where the bundle is run.
fn check_rules(deny: &[String]) -> Result<()> {
    if let Some(rule) = deny.iter().find(|it| it.trim_start_matches('!').starts_with(['~', '$'])) {
        return Err(Code::Unsupported.because(format!(
            "a bundle has no home folder, so it cannot honour the rule {rule:?}. Write it from the root, or in full."
        )));
    }
    let mut policy =
        Policy::default().grant_tree("/(a)/(root)", MemoryTree::default(), Access::ReadOnly);
    policy.deny = deny.into();
    Grants::open(&policy).map(drop)
}

fn check_plugin(manifest: &Manifest, wasm: &[u8], others: &[Family<'_>]) -> Result<()> {
    let Manifest { name, asks, tools, formats, .. } = manifest;
    let mut taken = others
        .iter()
        .flat_map(|it| it.manifest.tools.iter().map(move |tool| (&it.manifest.name, tool)));
    if let Some((owner, tool)) = taken.find(|(_, it)| tools.iter().any(|own| own.name == it.name)) {
        return Err(Code::Exists.because(format!(
            "{name} and {owner} both have a tool named {}. Leave one out.",
            tool.name
        )));
    }
    let lacking = asks
        .imports
        .iter()
        .find(|it| !SUPPLIED.contains(&it.as_str()))
        .map(|it| format!("the import `{it}`"));
    let lacking = lacking
        .or((!asks.http.is_empty()).then(|| "HTTP".into()))
        .or(asks.private.then(|| "a private folder".into()))
        .or((!formats.is_empty()).then(|| "a way to add a file format".into()));
    if let Some(lacking) = lacking {
        return Err(Code::Unsupported.because(format!("{name} needs {lacking}, which a bundle does not have. Use it with the `holdall` command.")));
    }
    let outline = Outline::of(wasm).map_err(|error| Code::Damaged.because(error.to_string()))?;
    outline.imports.iter().try_for_each(|import| check_import(name, asks, import))
}

/// The bundle offers every import to every family, so what a plugin has not asked for is refused here.
fn check_import(name: &str, asks: &Capabilities, import: &str) -> Result<()> {
    let (interface, version) = import.split_once('@').unwrap_or((import, ""));
    let is_offered = match interface.strip_prefix("holdall:host/") {
        Some(short) if !["types", "call"].contains(&short) && !asks.may_import(short) => {
            return Err(Code::Denied.because(format!(
                "{name} imports `{short}`, and does not ask for it. Its author must do so under [asks] in holdall.toml."
            )));
        }
        Some(_) => version.starts_with("1."),
        // A plain name is that of a type. `caller` refuses any other.
        None => {
            interface.starts_with("wasi:") && version.starts_with("0.2.")
                || !interface.contains(':')
        }
    };
    if is_offered {
        return Ok(());
    }
    Err(Code::Unsupported.because(format!("{name} imports `{import}`, and a bundle offers only WASI 0.2 and holdall:host 1. Build it without that.")))
}
