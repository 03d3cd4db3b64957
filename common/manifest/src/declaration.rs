//! `holdall.toml`: the part of a manifest that its author writes, and how to build and test it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Capabilities, Error, FileFormat, Manifest, Result, Traits, reflect, snake_case};

/// Every start of a host reads them.
const MAX_SKILLS_BYTES: usize = 512 << 10;

/// Its paths start at its own folder.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Declaration {
    pub name: String,
    #[serde(default)]
    version: String,
    /// The WIT file or folder.
    #[serde(default = "default_wit")]
    wit: PathBuf,
    /// A folder of skill packages, to be packed in.
    skills: Option<PathBuf>,
    /// Needed only if the package has several worlds.
    world: Option<String>,
    /// A shell command that builds `component`.
    pub build: Option<String>,
    /// What the compiler makes.
    pub component: Option<PathBuf>,
    #[serde(default)]
    asks: Strict<Capabilities>,
    #[serde(default)]
    tools: BTreeMap<String, toml::Table>,
    /// By the name of the function that reads each.
    #[serde(default)]
    formats: BTreeMap<String, DeclaredFormat>,
    #[serde(default)]
    pub tests: Vec<TestCase>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct DeclaredFormat {
    extensions: Vec<String>,
}

/// One call, in a workspace of its own.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TestCase {
    pub tool: String,
    #[serde(default)]
    pub arguments: serde_json::Value,
    /// The files to start with.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// More files to start with, which are copied from the plugin's folder.
    #[serde(default)]
    pub copies: Vec<String>,
    /// Text that the result, or the error, must hold.
    pub expect: String,
    #[serde(default)]
    pub fails: bool,
    /// Files, and their whole content afterwards.
    #[serde(default)]
    pub expect_files: BTreeMap<String, String>,
}

/// Collects misspelt keys, which a packed manifest must tolerate and a person should hear of.
#[derive(Debug, Default, Deserialize)]
pub struct Strict<T> {
    #[serde(flatten)]
    known: T,
    #[serde(flatten)]
    unknown: BTreeMap<String, serde::de::IgnoredAny>,
}

impl<T> Strict<T> {
    /// `table` names the place in an error.
    pub fn get(&self, table: &str) -> Result<&T> {
        match self.unknown.keys().next() {
            Some(key) => Err(Error::Source(format!("[{table}] has an unknown key, `{key}`"))),
            None => Ok(&self.known),
        }
    }
}

fn read_texts(folder: &Path, prefix: &str, texts: &mut BTreeMap<String, String>) -> Result<()> {
    let failed = |path: &Path, error| {
        Error::Source(format!("{}: {error}. A plugin's skills are text files", path.display()))
    };
    for entry in fs::read_dir(folder).map_err(|error| failed(folder, error))?.flatten() {
        let (path, name) =
            (entry.path(), format!("{prefix}{}", entry.file_name().to_string_lossy()));
        if entry.file_name().to_string_lossy().starts_with(['.']) || path.ends_with("__pycache__") {
            continue;
        } else if entry.file_type().is_ok_and(|it| it.is_dir()) {
            read_texts(&path, &format!("{name}/"), texts)?;
        } else {
            texts.insert(name, fs::read_to_string(&path).map_err(|error| failed(&path, error))?);
        }
        if texts.values().map(String::len).sum::<usize>() > MAX_SKILLS_BYTES {
            return Err(Error::Source(format!(
                "a plugin's skills may have {} KiB together",
                MAX_SKILLS_BYTES >> 10
            )));
        }
    }
    Ok(())
}

fn default_wit() -> PathBuf {
    "wit".into()
}

impl Declaration {
    pub fn load(path: &Path) -> Result<Self> {
        let failed = |cause: String| Error::Source(format!("{}: {cause}", path.display()));
        let text = fs::read_to_string(path).map_err(|error| failed(error.to_string()))?;
        let mut declared: Self =
            toml::from_str(&text).map_err(|error| failed(error.to_string()))?;
        let folder = path.with_file_name("");
        declared.wit = folder.join(&declared.wit);
        declared.component = declared.component.map(|component| folder.join(component));
        declared.skills =
            Some(folder.join(declared.skills.as_deref().unwrap_or("skills".as_ref())))
                .filter(|it| declared.skills.is_some() || it.is_dir());
        Ok(declared)
    }

    /// Joins this with the tools that its WIT gives.
    pub fn manifest(&self) -> Result<Manifest> {
        let (mut tools, mut formats) = (Vec::new(), Vec::new());
        for (tool, signature) in reflect::source(&self.wit, self.world.as_deref())? {
            match self.formats.get(&tool.name) {
                None => tools.push(tool),
                Some(DeclaredFormat { extensions }) if signature.converts_a_file() => {
                    let (interface, function) = (tool.interface, tool.function);
                    formats.push(FileFormat {
                        extensions: extensions.clone(),
                        interface,
                        function,
                    });
                }
                Some(_) => {}
            }
        }
        let is_found = |name: &&String| formats.iter().any(|it| snake_case(&it.function) == **name);
        if let Some(name) = self.formats.keys().find(|name| !is_found(name)) {
            return Err(Error::Source(format!(
                "[formats.{name}] in holdall.toml must name an exported `func(content: list<u8>) -> result<string, string>`"
            )));
        }
        let exported = tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>().join(", ");
        for (name, table) in &self.tools {
            let wrong = |cause: String| {
                Err(Error::Source(format!("[tools.{name}] in holdall.toml {cause}")))
            };
            let Some(tool) = tools.iter_mut().find(|tool| tool.name == *name) else {
                return wrong(format!("names no function that the world exports. Use: {exported}"));
            };
            // As in MCP, a tool is taken to be unsafe until it says otherwise.
            let mut table = table.clone();
            let is_read_only = table.get("read_only").and_then(toml::Value::as_bool) == Some(true);
            table.entry("destructive").or_insert((!is_read_only).into());
            table.entry("open_world").or_insert(true.into());
            let traits: Strict<Traits> = match table.try_into() {
                Ok(traits) => traits,
                Err(error) => return wrong(format!("has a wrong value: {}", error.message())),
            };
            let traits = traits.get(&format!("tools.{name}"))?;
            let is_field = |key: &&String| tool.fields.iter().any(|field| field.key() == **key);
            if let Some(key) = traits.aliases.values().find(|key| !is_field(key)) {
                return wrong(format!("has an alias for `{key}`, which is not one of its fields"));
            }
            tool.traits = traits.clone();
        }
        let (name, version) = (self.name.clone(), self.version.clone());
        let mut skills = BTreeMap::new();
        self.skills.as_ref().map(|folder| read_texts(folder, "", &mut skills)).transpose()?;
        let manifest = Manifest {
            name,
            version,
            asks: self.asks.get("asks")?.clone(),
            tools,
            formats,
            skills,
        };
        manifest.check().map_err(Error::Source).map(|()| manifest)
    }
}
