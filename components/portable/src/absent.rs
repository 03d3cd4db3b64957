//! The imports that need the native host. Each says that it has nothing to offer.

use holdall_base::Code;
use wasip2::filesystem::types::Descriptor;

use crate::Portable;
use crate::exports::holdall::host::ranker::{self, Ranking};
use crate::exports::holdall::host::render::{
    self, Edited, Fit, Media, Parts, Picture, Piece, Takes, View,
};
use crate::exports::holdall::host::state;
use crate::exports::holdall::host::syntax::{self, Fault, Feature, Language, Outline, Span};
use crate::exports::holdall::host::types::Failure;

impl syntax::Guest for Portable {
    fn size_limit() -> u32 {
        0
    }

    fn detect(_: String, _: String) -> Option<Language> {
        None
    }

    fn outline_of(_: String, _: String) -> Result<Outline, Failure> {
        absent("grammars")
    }

    fn faults(_: String, _: String) -> Result<Vec<Fault>, Failure> {
        absent("grammars")
    }

    fn features(_: String, _: String) -> Result<Vec<(Feature, Span)>, Failure> {
        absent("grammars")
    }

    fn names_of(_: String, _: String, _: Vec<String>) -> Result<syntax::Names, Failure> {
        absent("grammars")
    }
}

impl render::Guest for Portable {
    fn model_takes() -> Takes {
        Takes::IMAGE
    }

    fn draw(_: &Descriptor, _: View, _: Fit) -> Result<Picture, Failure> {
        absent("image decoders")
    }

    fn recognise(_: &Descriptor, _: View) -> Result<String, Failure> {
        absent("OCR")
    }

    fn attach(_: &Descriptor) -> Result<Media, Failure> {
        absent("document readers")
    }

    fn parts_of(_: &Descriptor) -> Result<Parts, Failure> {
        absent("document readers")
    }

    fn markdown(_: &Descriptor, _: u32, _: u32) -> Result<Piece, Failure> {
        absent("document readers")
    }

    fn markdown_of(_: String, _: Vec<u8>) -> Result<String, Failure> {
        absent("document readers")
    }

    fn edit(_: String, _: Vec<u8>, _: String, _: Option<bool>) -> Result<Edited, Failure> {
        absent("document readers")
    }
}

impl ranker::Guest for Portable {
    fn rank(
        _: &Descriptor,
        _: String,
        _: Option<String>,
        _: u64,
        _: u64,
    ) -> Result<Ranking, Failure> {
        absent("index")
    }

    fn search(
        _: &Descriptor,
        _: String,
        _: Option<String>,
        _: u64,
        _: u64,
    ) -> Result<(Ranking, bool), Failure> {
        absent("index")
    }

    fn definitions(
        _: &Descriptor,
        _: Option<String>,
    ) -> Result<(Vec<ranker::Definition>, Ranking), Failure> {
        absent("index")
    }
}

impl state::Guest for Portable {
    fn get(_: String) -> Result<Option<Vec<u8>>, Failure> {
        absent("store")
    }

    fn put(_: String, _: Option<Vec<u8>>) -> Result<(), Failure> {
        absent("store")
    }

    fn hold(_: String) -> Result<(), Failure> {
        absent("store")
    }
}

fn absent<T>(what: &str) -> Result<T, Failure> {
    Err(Code::Unsupported
        .because(format!("the bundle has no {what}. Use the `holdall` command."))
        .into())
}
