//! `holdall:host/finder`.

use std::time::Duration;

use holdall_base::Code;
use holdall_matching::Search;
use holdall_tree::{Handle, Searched};

use crate::errors::Answer;
use crate::exports::wasi::filesystem::types::DescriptorBorrow;
use crate::filesystem::Lent;
use crate::host::finder::{self, Coverage, FileMatches, FoundFile, Query, Window};
use crate::workspace::Call;
use crate::{Portable, render};

/// After this a search returns what it has. It has one core, and nothing can cancel it.
const TIME_LIMIT: Duration = Duration::from_secs(50);

holdall_matching::convert_finder_types!(finder);

impl finder::Guest for Portable {
    fn glob(
        folder: DescriptorBorrow<'_>,
        pattern: String,
        window: Window,
    ) -> Answer<(Vec<FoundFile>, Coverage)> {
        let (call, Lent(handle)) = (Call::current(), folder.get());
        let Handle::Folder(folder) = handle else {
            let shown = call.grants().shown(handle.path());
            return Err(Code::InvalidArgument
                .because(format!("{shown} is a file. Set `path` to a folder."))
                .into());
        };
        let (found, coverage) = search().glob(
            &Searched::new(call.grants(), folder.clone()),
            &pattern,
            window.into(),
        )?;
        Ok((found.into_iter().map(Into::into).collect(), coverage.into()))
    }

    fn grep(
        target: DescriptorBorrow<'_>,
        query: Query,
        window: Window,
    ) -> Answer<(Vec<FileMatches>, Coverage)> {
        let (call, query, window) = (Call::current(), &query.into(), window.into());
        let (found, coverage) = match &target.get::<Lent>().0 {
            Handle::Folder(it) => {
                search().grep(&Searched::new(call.grants(), it.clone()), query, window)
            }
            Handle::File(it) => search().grep_file(
                (it.file(), it.size()),
                &call.grants().shown(it.path()),
                query,
                window,
            ),
        }?;
        Ok((found.into_iter().map(Into::into).collect(), coverage.into()))
    }
}

fn search<'a>() -> Search<'a, Searched<'a>> {
    Search {
        documents: &|file, name, _| Some(render::whole(file, name)),
        ..Search::plain(TIME_LIMIT)
    }
}
