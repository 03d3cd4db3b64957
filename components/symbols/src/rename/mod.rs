//! The `rename` tool.

mod checks;
mod left;

use std::collections::BTreeMap;
use std::ops::Range;

use holdall_changing::{Plan, Report, Side, Source, carry_out, encode, set_content};
use holdall_outline::is_among;
use holdall_sdk::host::changes::{Basis, Change};
use holdall_sdk::host::syntax::Role;
use holdall_sdk::{Code, Opened, Result, show};

use crate::RenameRequest;
use crate::file::Place;
use crate::rules::COMMON_MEMBERS;
use crate::survey::{Mention, Sense, Survey, Thing, Wish};

const MAX_CANDIDATES: usize = 20;

/// A rename that has been worked out.
struct Renaming<'a> {
    survey: &'a Survey,
    thing: &'a Thing,
    new: &'a str,
    sure: Vec<&'a Mention>,
    /// These are renamed because nothing else has the name.
    by_name: Vec<&'a Mention>,
    /// These may mean the thing, and are left.
    unsure: Vec<&'a Mention>,
}

/// A file with the new name in it.
struct Draft {
    shown: String,
    version: String,
    old_text: String,
    text: String,
    bytes: Vec<u8>,
    /// For each place that is renamed: where the new name starts, and whether the meaning there was sure.
    starts: BTreeMap<usize, bool>,
}

pub(crate) fn rename(request: &RenameRequest) -> Result<String> {
    carry_out(|| {
        let (survey, wish) = Survey::ask(&request.old_name, request.path.as_deref())?;
        // The new name may repeat the type's.
        let (owner, _) = request.old_name.rsplit_once(survey.project.word()).unwrap_or_default();
        let new = request.new_name.trim().strip_prefix(owner).unwrap_or(request.new_name.trim());
        let renaming = Renaming::of(&survey, choose(&survey, &wish, &request.old_name)?, new);
        renaming.check_name()?;
        let drafts = renaming.drafts()?;
        renaming.check_result(&drafts)?;

        let mut report = Report::new(request.dry_run);
        report.note(&(wish.note + &renaming.account(drafts.len())));
        let (own, mut changes) = (renaming.thing.first(), Vec::new());
        for (path, Draft { shown, version, old_text, text, bytes, .. }) in drafts {
            // Java wants a class in the file of its name.
            let folder = shown.strip_suffix(&format!("{}.java", own.word())).filter(|it| {
                (it.is_empty() || it.ends_with('/'))
                    && path == own.file.path
                    && own.home().is_none()
            });
            if let Some(moved) = folder.map(|it| format!("{it}{new}.java")) {
                report.file(
                    &moved,
                    Some(&format!("Moved {shown}")),
                    Side::Text(&old_text),
                    Side::Text(&text),
                );
                changes.extend([
                    Change { like: Some(shown.clone()), ..set_content(&moved, None, Some(bytes)) },
                    set_content(&shown, Some(version), None),
                ]);
            } else {
                report.file(&shown, None, Side::Text(&old_text), Side::Text(&text));
                changes.push(set_content(&shown, Some(version), Some(bytes)));
            }
        }
        Ok(Plan { changes: changes.into_iter().map(|it| (it, Basis::Amendment)).collect(), report })
    })
}

fn choose(survey: &Survey, wish: &Wish<'_>, asked: &str) -> Result<usize> {
    let listed = |indices: &[usize]| {
        let line = |it: &usize| {
            format!("\n{}: {}", survey.things[*it].first().address(), survey.things[*it].title())
        };
        let more = indices
            .len()
            .checked_sub(MAX_CANDIDATES)
            .filter(|it| *it > 0)
            .map(|it| format!("\n… And {it} more."));
        indices.iter().take(MAX_CANDIDATES).map(line).chain(more).collect::<String>()
    };
    let (asked, all) = (show::path(asked), Vec::from_iter(0..survey.things.len()));
    match &survey.fitting(wish)[..] {
        [one] => Ok(*one),
        [] if all.is_empty() => Err(Code::NotFound.because(format!("no code here defines `{asked}`. Look for its spelling with symbols. To rename a file, use apply_patch. {}", survey.project.unread_note()).trim_end())),
        [] => Err(Code::NotFound.because(format!("`{asked}` is not defined there. These have that name:{}", listed(&all)))),
        several => Err(Code::Ambiguous.because(format!("`{asked}` names {} things. Pick one with `path`, as `file` or `file:line`, or as `Type.member`:{}", several.len(), listed(several)))),
    }
}

impl<'a> Renaming<'a> {
    fn of(survey: &'a Survey, index: usize, new: &'a str) -> Self {
        let thing = &survey.things[index];
        let sure = survey.mentions.iter().filter(|it| it.sense == Sense::Thing(index)).collect();
        // A member that no other type has, here or in a library as far as can be seen, can only be this one.
        let is_rival = |it: &Mention| match it.sense {
            Sense::Thing(other) => {
                other != index
                    && !survey.things[other].first().is_local()
                    && (survey.things[other].first().is_member()
                        || it.place.file.family.passes_modules())
            }
            Sense::Other => survey.project.is_qualified(&it.place),
            _ => it.place.role() == Role::Label && !thing.first().is_function(),
        };
        let has_rival = survey
            .mentions
            .iter()
            .any(|it| it.place.file.family == thing.first().file.family && is_rival(it));
        let is_unique = thing.first().is_member()
            && !has_rival
            && !is_among(&survey.project.word().to_lowercase(), COMMON_MEMBERS);
        let possible = survey.mentions.iter().filter(|it| survey.may_mean(it, thing));
        let (by_name, unsure) = possible.partition(|it| {
            is_unique
                && it.sense == Sense::SomeMember
                && !it.is_label
                && it.place.role() != Role::Label
        });
        Self { survey, thing, new, sure, by_name, unsure }
    }

    /// By the paths of the files.
    fn drafts(&self) -> Result<BTreeMap<String, Draft>> {
        let mut by_file = BTreeMap::<_, BTreeMap<_, Vec<&Mention>>>::new();
        for mention in self.sure.iter().chain(&self.by_name) {
            by_file
                .entry(&mention.place.file.path)
                .or_default()
                .entry(mention.place.span().start)
                .or_default()
                .push(mention);
        }
        by_file
            .into_iter()
            .map(|(path, places)| {
                Ok((path.clone(), self.draft(&places.into_values().collect::<Vec<_>>())?))
            })
            .collect()
    }

    /// `places` has the mentions at each place of one file, in order.
    fn draft(&self, places: &[Vec<&Mention>]) -> Result<Draft> {
        let file = &places[0][0].place.file;
        let mut source = Source::load(&Opened::at(&file.shown)?, &file.shown)?;
        let document = source.content.document(&file.shown)?;
        if document.text() != file.text {
            return Err(Code::Stale
                .because(format!("{} changed while it was being read. Call again.", file.shown)));
        }
        let (mut rewrite, mut text, mut starts, mut done) =
            (document.rewrite(), String::new(), BTreeMap::new(), 0);
        for mentions in places {
            let (Range { start, end }, (before, after)) =
                (mentions[0].place.span(), around_the_name(&mentions[0].place, mentions));
            let replacement = format!("{before}{}{after}", self.new);
            rewrite.keep(done..start);
            rewrite.swap(start..end, &replacement);
            text += &file.text[done..start];
            starts.insert(text.len() + before.len(), matches!(mentions[0].sense, Sense::Thing(_)));
            text += &replacement;
            done = end;
        }
        rewrite.keep(done..file.text.len());
        text += &file.text[done..];
        let bytes = encode(rewrite, document, &file.shown)?.bytes;
        Ok(Draft {
            shown: file.shown.clone(),
            version: source.version,
            old_text: file.text.clone(),
            text,
            bytes,
            starts,
        })
    }
}

/// A shorthand is spelt out, unless both of its meanings are renamed.
fn around_the_name(place: &Place, mentions: &[&Mention]) -> (String, String) {
    match mentions {
        [one] if one.is_label => (String::new(), format!(": {}", place.word())),
        [_] if matches!(place.role(), Role::Shorthand | Role::ShorthandBind) => {
            (format!("{}: ", place.word()), String::new())
        }
        _ => Default::default(),
    }
}
