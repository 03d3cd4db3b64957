//! `skill://`: packages in the Agent Skills format.

use std::path::{Path, PathBuf};

use holdall_base::{Code, Result};
use holdall_tree::{Kind, Mount};
use sha2::{Digest, Sha256};

use crate::{Address, Context, Resource, Schemes, built_in, front_matter};

const MAIN: &str = "SKILL.md";
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// `skill://NAME@KEY`.
    pub address: String,
    /// Such as `skill://local-agents/NAME`.
    pub alias: String,
    mount: Mount,
}

pub(crate) fn resolve(
    schemes: &Schemes,
    address: &Address,
    context: &Context<'_>,
) -> Result<Resource> {
    let parts = address.parts();
    let source_parts = match parts[..] {
        [] => 0,
        [first, ..] if first.contains('@') => 0,
        ["plugin", _, ..] => 2,
        _ => 1,
    };
    let source = parts[..source_parts].join("/");
    let is_chosen = |alias: &str| {
        source.is_empty() || alias == source || source == "plugin" && alias.starts_with("plugin/")
    };
    let (skills, warnings) = schemes.skills_where(&is_chosen, context);
    let Some((name, within)) = parts[source_parts..].split_first() else {
        if !schemes.skill_sources(&is_chosen).iter().any(|it| context.location(it).is_ok()) {
            return Err(address.not_found("skill://"));
        }
        let lines = skills
            .iter()
            .map(|it| format!("{}: {}\n  {} or {}", it.name, it.description, it.address, it.alias));
        return Ok(Resource::listing(
            "Skills. Read one before a task that it describes.",
            lines.chain(warnings),
            "There are no skills here.",
        ));
    };
    let typed = format!("skill://{}", parts[..=source_parts].join("/"));
    let is_meant = |skill: &&Skill| {
        if source.is_empty() {
            skill.address == typed
        } else {
            skill.name == *name || skill.mount.folder.ends_with(name)
        }
    };
    let mut mount = match skills.iter().filter(is_meant).collect::<Vec<_>>()[..] {
        [] => {
            let warning = warnings.iter().find(|it| it.contains(&format!("{typed} ")));
            return Err(warning
                .map_or_else(|| address.not_found("skill://"), |it| Code::Damaged.because(it)));
        }
        // Two folders may lead to one package.
        [first, ref others @ ..] if others.iter().all(|it| it.address == first.address) => {
            first.mount.clone()
        }
        ref several => {
            let addresses: Vec<_> = several.iter().map(|it| &*it.address).collect();
            return Err(Code::Ambiguous.because(format!(
                "{typed} could be any of {}. Use one of those.",
                addresses.join(", ")
            )));
        }
    };
    mount.address = typed;
    Ok(if within.is_empty() && !address.to_string().ends_with('/') {
        Resource::within(mount.clone(), &[MAIN]).over(vec![mount])
    } else {
        Resource::within(mount, within)
    })
}

impl Schemes {
    /// Those that are valid, nearest first.
    pub fn skills(&self, context: &Context<'_>) -> Vec<Skill> {
        let (skills, warnings) = self.skills_where(&|_| true, context);
        warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        skills
    }

    /// With a warning for each that breaks the format.
    fn skills_where(
        &self,
        is_chosen: &dyn Fn(&str) -> bool,
        context: &Context<'_>,
    ) -> (Vec<Skill>, Vec<String>) {
        let (mut skills, mut warnings) = (Vec::<Skill>::new(), Vec::new());
        for source in self.skill_sources(is_chosen) {
            for (name, _) in context
                .entries(&source, Path::new(""))
                .iter()
                .filter(|it| it.1 != Kind::File && !it.0.to_string_lossy().starts_with('.'))
            {
                match load(&source, name, context) {
                    Ok((skill, flaws)) => {
                        skills.push(skill);
                        warnings.extend(flaws.iter().map(|it| {
                            format!(
                                "Warning: {} is loaded, although {it}.",
                                source.address_of(name)
                            )
                        }));
                    }
                    Err(cause) => {
                        let warning = format!(
                            "Warning: {} is skipped, since {}.",
                            source.address_of(name),
                            cause.trim_end_matches('.')
                        );
                        warnings.push(warning);
                    }
                }
            }
        }
        (skills, warnings)
    }

    /// The folders of skills whose aliases are chosen.
    fn skill_sources(&self, is_chosen: &dyn Fn(&str) -> bool) -> Vec<Mount> {
        let mut folders = self.usual_folders(&["holdall", "agents", "claude"], "skills");
        folders.extend(self.sources.managed_skills.clone().map(|it| ("managed".into(), it)));
        folders.retain(|it| is_chosen(&it.0));
        let mut sources: Vec<_> = folders
            .into_iter()
            .map(|(alias, folder)| Mount::new(format!("skill://{alias}"), folder))
            .collect();
        let (bundled, plugins) = (built_in::skills(), (self.plugins)());
        let packed = plugins
            .iter()
            .map(|(name, files)| (format!("plugin/{name}"), files))
            .chain([("bundled".into(), &bundled)]);
        for (alias, files) in packed.filter(|it| is_chosen(&it.0)) {
            match self.unpacked(files) {
                Ok(folder) => sources.push(Mount::new(format!("skill://{alias}"), folder).own()),
                Err(error) => tracing::warn!("skill://{alias} is skipped: {error}"),
            }
        }
        sources
    }

    /// `.OWNER/NAME` in the first root and in the home folder, each with its alias.
    pub(crate) fn usual_folders(&self, owners: &[&str], name: &str) -> Vec<(String, PathBuf)> {
        let places = [("local", Some(PathBuf::new())), ("global", self.sources.home.clone())];
        let places = places.into_iter().filter_map(|(scope, base)| Some((scope, base?)));
        places
            .flat_map(|(scope, base)| {
                owners.iter().map(move |owner| {
                    (format!("{scope}-{owner}"), base.join(format!(".{owner}/{name}")))
                })
            })
            .collect()
    }
}

/// With the ways in which it breaks the format and can be used all the same.
fn load(
    source: &Mount,
    folder: &Path,
    context: &Context<'_>,
) -> std::result::Result<(Skill, Vec<String>), String> {
    let mut mount = source.clone();
    (mount.address, mount.folder) = (source.address_of(folder), source.folder.join(folder));
    let head =
        context.head(&mount, MAIN, front_matter::MAX_BYTES).map_err(|error| error.message)?;
    let (keys, was_mended) = front_matter::of(&head)?;
    let mut flaws = Vec::from_iter(
        was_mended.then(|| "a value in its front matter has a colon and no quotes".into()),
    );
    let is_name = |name: &&str| {
        let is_word = |word: &str| {
            !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() && !it.is_uppercase())
        };
        name.chars().count() <= MAX_NAME_CHARS && name.split('-').all(is_word)
    };
    let folder_name = folder.to_string_lossy();
    let name = keys["name"].as_str().filter(is_name).map_or_else(
        || {
            flaws.push(format!("its `name` is not up to {MAX_NAME_CHARS} small letters, digits and hyphens, so it is named after its folder"));
            let words = folder_name.to_lowercase().split(|it: char| !it.is_alphanumeric()).filter(|it| !it.is_empty()).collect::<Vec<_>>().join("-");
            Some(words.chars().take(MAX_NAME_CHARS).collect::<String>()).filter(|it| !it.is_empty())
        },
        |it| Some(it.into()),
    );
    let name = name.ok_or("it has no `name`")?;
    let description = keys["description"]
        .as_str()
        .unwrap_or_default()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let description = match description.char_indices().nth(MAX_DESCRIPTION_CHARS) {
        _ if description.is_empty() => return Err("it has no `description`".into()),
        Some((end, _)) => {
            flaws.push(format!("its `description` is cut at {MAX_DESCRIPTION_CHARS} characters"));
            format!("{}…", &description[..end])
        }
        None => description,
    };
    // What is built in has no place of its own, and must keep its key from one release to the next.
    let location = if mount.is_own {
        PathBuf::from(&mount.address)
    } else {
        context.location(&mount).map_err(|error| error.message)?
    };
    let skill = Skill {
        description,
        address: format!("skill://{name}@{}", key_of(&location)),
        alias: format!("{}/{name}", source.address),
        name,
        mount,
    };
    Ok((skill, flaws))
}

pub(crate) fn key_of(location: &Path) -> String {
    Sha256::digest(location.as_os_str().as_encoded_bytes())
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}
