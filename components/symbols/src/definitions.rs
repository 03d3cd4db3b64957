//! The views that the index answers: a name's definitions, and the map.

use std::cmp::Reverse;
use std::collections::HashMap;

use holdall_sdk::host::ranker::{self, Definition, Ranking};
use holdall_sdk::{Found, Result, find, show};

use crate::scan::{names_in, path_names};
use crate::{Listing, SymbolsRequest};

const DEFAULT_DEFINITIONS: u64 = 50;
const DEFAULT_MAP_LINES: u64 = 100;

pub(crate) fn definitions(request: &SymbolsRequest, query: &str) -> Result<String> {
    let Found { opened: target, note, .. } = find(request.path.as_deref().unwrap_or("."))?;
    let asked = names_in(query);
    let (name, owners) = asked.split_last().map_or((query, &[][..]), |it| (*it.0, it.1));
    let (mut found, ranking) = ranker::definitions(&target.handle, Some(name))?;
    let fit = |it: &Definition| {
        let own = names_in(&it.name);
        let around: Vec<_> = path_names(&it.path)
            .into_iter()
            .chain(own[..own.len().saturating_sub(1)].iter().copied())
            .collect();
        let has_name = own.last() == Some(&name) || it.name.split(", ").any(|it| it == name);
        has_name && around.ends_with(owners)
    };
    let is_exact = found.iter().any(fit);
    found.retain(|it| !is_exact || fit(it));
    found.sort_by_cached_key(|it| {
        (
            it.is_aside,
            !owners.last().is_none_or(|owner| it.name.contains(owner)),
            it.path.clone(),
            it.line,
        )
    });
    let heading = if is_exact || found.is_empty() {
        note
    } else {
        format!("{note}[Nothing is defined as `{}`. These are near.]\n", show::path(query))
    };
    let if_empty = format!(
        "Nothing like it is defined in {}. For a local variable or for text, use grep.",
        show::count(ranking.files, "source file")
    );
    let lines = found.iter().map(|it| line(&target.path, it)).collect();
    Listing { heading, lines, notes: notes(&ranking), if_empty, default_limit: DEFAULT_DEFINITIONS }
        .page(request)
}

pub(crate) fn map(request: &SymbolsRequest) -> Result<String> {
    let Found { opened: target, note, .. } = find(request.path.as_deref().unwrap_or("."))?;
    let (mut found, ranking) = ranker::definitions(&target.handle, None)?;
    let has_main_code = found.iter().any(|it| !it.is_aside);
    found.retain(|it| {
        !(has_main_code && it.is_aside || matches!(&*it.kind, "key" | "table" | "rule"))
    });
    let own_name =
        |it: &Definition| names_in(&it.name).last().map(|it| it.to_string()).unwrap_or_default();
    let mut namesakes = HashMap::<_, u32>::new();
    found.iter().for_each(|it| *namesakes.entry(own_name(it)).or_default() += 1);
    // A short, plain word is in many files by chance, and the more so as a member.
    let worth = |it: &Definition| {
        let name = own_name(it);
        let is_telling = name.contains(char::is_uppercase) || name.trim_matches('_').contains('_');
        let doubts = [
            !is_telling,
            it.name != name,
            name.starts_with('_'),
            matches!(&*it.kind, "variable" | "module" | "field"),
        ];
        (it.users + 1) * 1000
            / namesakes[&name]
            / 4_u32.pow(doubts.into_iter().map(u32::from).sum())
    };
    found.sort_by_cached_key(|it| (Reverse(worth(it)), it.path.clone(), it.line));
    // The most used are on the first page, and each page is in the order of the code.
    let page_size = request
        .head_limit
        .filter(|it| *it > 0)
        .unwrap_or(DEFAULT_MAP_LINES)
        .min(found.len().max(1) as u64);
    let fitting = (holdall_sdk::budget() / 200).clamp(1, page_size as usize);
    found
        .chunks_mut(fitting)
        .for_each(|page| page.sort_by(|a, b| (&a.path, a.line).cmp(&(&b.path, b.line))));
    let if_empty = "No source file here defines anything. Use list to see what there is.".into();
    let lines = found.iter().map(|it| line(&target.path, it)).collect();
    Listing {
        heading: note,
        lines,
        notes: notes(&ranking),
        if_empty,
        default_limit: fitting as u64,
    }
    .page(request)
}

fn line(folder: &str, Definition { path, line, kind, name, signature, .. }: &Definition) -> String {
    format!("{}:{line}: {kind} {name}: {signature}", show::path(&show::join(folder, path)))
}

fn notes(ranking: &Ranking) -> String {
    match ranking.unindexed {
        _ if ranking.timed_out => {
            "[Partial: there was no time to list every file. Narrow it with `path`.]\n".into()
        }
        0 if ranking.unreadable == 0 => String::new(),
        0 => format!(
            "[{} could not be read. `holdall index` names them.]\n",
            show::count(ranking.unreadable, "file")
        ),
        left => format!(
            "[Partial: {left} of {} files are not indexed yet. Call again to go on, or narrow it with `path`.]\n",
            ranking.files
        ),
    }
}
