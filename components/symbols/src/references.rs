//! The `references` view.

use std::collections::BTreeMap;

use holdall_sdk::host::syntax::Role;
use holdall_sdk::{Result, show};

use crate::file::Place;
use crate::resolve::Meaning;
use crate::survey::{Mention, Sense, Survey, Thing};
use crate::{Listing, SymbolsRequest};

const DEFAULT_LIMIT: u64 = 200;
const MAX_NAMED: usize = 8;
const BY_NAME: &str = " [by name only]";

pub(crate) fn references(request: &SymbolsRequest, query: &str) -> Result<String> {
    let (survey, mut wish) = Survey::ask(query, request.path.as_deref())?;
    // A folder says where to look for the uses, wherever the definition is.
    let folder = if wish.is_file { String::new() } else { wish.path.clone() };
    let mut chosen = survey.fitting(&wish);
    if chosen.iter().all(|it| survey.things[*it].first().is_local()) && !folder.is_empty() {
        wish.path.clear();
        chosen = survey.fitting(&wish);
    }
    wish.path = folder;

    let mark = |mention: &Mention| match mention.sense {
        Sense::Thing(index) if chosen.len() > 1 && chosen.contains(&index) => {
            Some(format!(" [{}]", survey.things[index].first().address()))
        }
        Sense::Thing(index) => chosen.contains(&index).then(String::new),
        _ if chosen.is_empty() => Some(BY_NAME.into()),
        _ => chosen
            .iter()
            .any(|it| survey.may_mean(mention, &survey.things[*it]))
            .then(|| BY_NAME.into()),
    };
    // The first definition is in the heading.
    let is_heading = |it: &Mention| {
        !it.is_label && chosen.iter().any(|index| *survey.things[*index].first() == it.place)
    };
    let mut lines = BTreeMap::new();
    for mention in survey.mentions.iter().filter(|it| wish.holds(&it.place) && !is_heading(it)) {
        let Some(mark) = mark(mention) else { continue };
        for place in
            [mention.place.clone()].into_iter().chain(under_an_alias(&survey, &mention.place))
        {
            lines
                .entry((mark == BY_NAME, place.file.path.clone(), place.line()))
                .or_insert_with(|| line(&place, &mark));
        }
    }
    let sure = lines.clone();
    lines.retain(|(is_by_name, path, line), _| {
        !is_by_name || !sure.contains_key(&(false, path.clone(), *line))
    });

    let named: Vec<_> = chosen
        .iter()
        .take(MAX_NAMED)
        .map(|it| {
            format!("{} ({})", survey.things[*it].title(), survey.things[*it].first().address())
        })
        .collect();
    let heading = match chosen.len() {
        0 => format!("[No code here defines `{}`.]\n", show::path(query)),
        1 => format!("References to {}:\n", named[0]),
        count => format!(
            "[{count} things have this name, such as {}. To pick one, give its file as `path`.]\n",
            named.join(", ")
        ),
    };
    let (if_empty, mut notes) = (
        "No references. Comments, strings and ignored files do not count; grep finds those.".into(),
        survey.project.unread_note(),
    );
    let may_be_called_unseen =
        |it: &Thing| it.first().is_function() && it.may_be_known_to_a_library(&survey.project);
    if chosen.iter().any(|it| may_be_called_unseen(&survey.things[*it])) {
        notes += "[Calls through a library's interface or base type are not listed. grep for the name to find those.]\n";
    }
    Listing {
        heading: wish.note + &heading,
        lines: lines.into_values().collect(),
        notes,
        if_empty,
        default_limit: DEFAULT_LIMIT,
    }
    .page(request)
}

fn line(place: &Place, mark: &str) -> String {
    let around = place
        .file
        .titles_from(if place.is_binding() && place.role() != Role::Field {
            place.home()
        } else {
            place.file.scope_at(place.span().start)
        })
        .join(".");
    let around = if around.is_empty() { around } else { format!("in {around}: ") };
    format!("{}: {around}{}{mark}", place.address(), place.file.line_around(place.span().start))
}

/// If an import gives the word another name here, the uses of that.
fn under_an_alias(survey: &Survey, original: &Place) -> Vec<Place> {
    let is_its_alias = |it: &Place| {
        it.role() == Role::Import
            && it.name().original.start == original.name().span.start
            && it.is_definition()
    };
    let Some(alias) = Some(original)
        .filter(|it| it.role() == Role::Original)
        .and_then(|it| it.file.all_places().find(is_its_alias))
    else {
        return Vec::new();
    };
    let project = survey.project.again(alias.word(), BTreeMap::new());
    let means_it = |it: &Place| matches!(project.meaning_of(it), Meaning::Bound(found) if found.span() == alias.span());
    project
        .file(&alias.file.path)
        .map(|file| file.places(alias.word()).filter(means_it).collect())
        .unwrap_or_default()
}
