//! The imports that need an index or another program. Each says that it has nothing to offer.

use crate::Portable;
use crate::errors::{Answer, absent};
use crate::exports::wasi::filesystem::types::DescriptorBorrow;
use crate::host::checkers::{self, Report};
use crate::host::ranker::{self, Definition, Ranking};

impl checkers::Guest for Portable {
    fn check(_: DescriptorBorrow<'_>, _: String, _: Vec<u8>) -> Answer<Report> {
        absent("compilers or checkers")
    }
}

impl ranker::Guest for Portable {
    fn rank(
        _: DescriptorBorrow<'_>,
        _: String,
        _: Option<String>,
        _: u64,
        _: u64,
    ) -> Answer<Ranking> {
        absent("index")
    }

    fn search(
        _: DescriptorBorrow<'_>,
        _: String,
        _: Option<String>,
        _: u64,
        _: u64,
    ) -> Answer<(Ranking, bool)> {
        absent("index")
    }

    fn definitions(
        _: DescriptorBorrow<'_>,
        _: Option<String>,
    ) -> Answer<(Vec<Definition>, Ranking)> {
        absent("index")
    }
}
