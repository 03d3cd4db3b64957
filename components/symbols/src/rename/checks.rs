//! The reasons to refuse a rename.

use std::collections::BTreeMap;

use holdall_outline::{Language, check_syntax};
use holdall_sdk::host::syntax::ScopeKind;
use holdall_sdk::{Code, Failure, Result, show};

use super::{Draft, Renaming};
use crate::file::Place;
use crate::rules::Family;
use crate::scan::{folder_of, is_word_char};
use crate::survey::{Mention, Sense, Survey};

impl Renaming<'_> {
    pub(super) fn check_name(&self) -> Result<()> {
        let (own, new, title) = (self.thing.first(), self.new, self.thing.title());
        let (family, old, shown) = (own.file.family, own.word(), show::path(new));
        let invalid = |why: String| Err(Code::InvalidArgument.because(why));
        let bare = if family == Family::Ruby { new.trim_end_matches(['?', '!']) } else { new };
        let is_allowed = |it: char| {
            is_word_char(it) && (it != '$' || family == Family::JavaScript)
                || it == '-' && family == Family::Shell
        };
        if !bare.starts_with(|it: char| !it.is_numeric()) || !bare.chars().all(is_allowed) {
            return invalid(format!(
                "`{shown}` is not a name in this language. Give `new_name` as one word, without its type."
            ));
        }
        if family.is_keyword(new) && !(family == Family::JavaScript && own.is_member()) {
            return invalid(format!(
                "`{shown}` is a keyword in this language. Choose another name."
            ));
        }
        if new == old {
            return invalid(format!("{title} has that name already. Give another."));
        }
        let is_elsewhere = |it: &&&Mention| {
            folder_of(&it.place.file.path) != folder_of(&own.file.path)
                || it.place.file.package != own.file.package
        };
        if let Some(user) = self
            .sure
            .iter()
            .find(is_elsewhere)
            .filter(|_| family == Family::Go && !new.starts_with(char::is_uppercase))
        {
            return invalid(format!(
                "`{shown}` would not be exported, and {} uses it from another package. Start it with a capital.",
                user.place.address()
            ));
        }
        let is_special = match family {
            Family::Python => own.is_member() && old.starts_with("__") && old.ends_with("__"),
            Family::JavaScript => own.is_member() && old == "constructor",
            Family::Rust => self
                .thing
                .definitions
                .iter()
                .any(|it| self.survey.project.may_override_a_library(it)),
            _ => false,
        };
        let unsupported = |why: String| Err(Code::Unsupported.because(why));
        if is_special {
            return unsupported(format!(
                "{title} has its name from the language or a library, which calls it by that. Leave it as it is."
            ));
        }
        if own.own_kind() == Some(ScopeKind::Namespace) && own.after().starts_with(';') {
            return unsupported(format!(
                "{title} is a file. Move it, and change its uses, with apply_patch; symbols lists its references."
            ));
        }
        Ok(())
    }

    /// Works out every meaning of the new name in the changed project. Just the renamed places must mean the thing.
    pub(super) fn check_result(&self, drafts: &BTreeMap<String, Draft>) -> Result<()> {
        for (path, Draft { shown, old_text, text, .. }) in drafts {
            let language = Language::detect(path, text);
            let added =
                check_syntax(&language, old_text, text)?.map(|it| it.added).unwrap_or_default();
            // The lines stay where they are, so a fault that one of them had already is not the new name's.
            let earlier =
                if added.is_empty() { None } else { check_syntax(&language, "", old_text)? };
            let was_there =
                |line| earlier.iter().flat_map(|it| &it.added).any(|it| it.lines.contains(&line));
            if let Some(fault) = added.iter().find(|it| !was_there(it.lines.start)) {
                return Err(Code::Unverified.because(format!("the new name would bring a syntax error to {shown}, at line {}: {}. Nothing was changed. Choose another name.", fault.lines.start + 1, fault.message)));
            }
        }
        let after = Survey::of(
            self.survey.project.again(
                self.new,
                drafts.iter().map(|it| (it.0.clone(), it.1.text.clone())).collect(),
            ),
            None,
        )?;
        let was_sure =
            |it: &Place| drafts.get(&it.file.path)?.starts.get(&it.span().start).copied();
        let defined_here =
            |index: usize| after.things[index].definitions.iter().any(|it| was_sure(it).is_some());
        for Mention { place, sense, .. } in &after.mentions {
            match (*sense, was_sure(place)) {
                (Sense::Thing(index), None) if defined_here(index) => {
                    return Err(self.collision(place));
                }
                (Sense::Thing(index), Some(true)) if !defined_here(index) => {
                    return Err(self.collision(after.things[index].first()));
                }
                _ => {}
            }
            // An import and a definition of one name, in one scope.
            let is_beside = |it: &Place| {
                it.is_binding()
                    && it.home() == place.home()
                    && was_sure(it).is_none()
                    && !it.is_member()
                    && !it.is_local()
            };
            let other = (place.is_binding() && !place.is_member() && was_sure(place).is_some())
                .then(|| place.file.places(self.new).find(is_beside))
                .flatten();
            if let Some(other) = other {
                return Err(self.collision(&other));
            }
        }
        Ok(())
    }

    fn collision(&self, other: &Place) -> Failure {
        Code::Exists.because(format!(
            "`{}` would collide with that name at {}: {}\nNothing was changed. Choose another name, or rename the other first.",
            self.new,
            other.address(),
            other.file.line_around(other.span().start)
        ))
    }
}
