//! `holdall-documents` as a component. It is to the bundle what the sealed worker is to the host: it
//! is given bytes, and can reach no file.
#![cfg(target_family = "wasm")]

use std::cell::RefCell;

use holdall_base::{Code, clock};
use holdall_documents::{Batch, File, PAGES_A_BATCH, Parts, Tracking};

use self::exports::holdall::tools::documents::{Division, Error, Guest, GuestDocument};

wit_bindgen::generate!({ path: "../../wit", world: "converter", generate_all });

type Answer<T> = Result<T, Error>;

pub struct Document {
    file: File,
    /// The batch that was asked for last, with its number.
    current: RefCell<Option<(u32, Batch)>>,
}

#[allow(unsafe_code, reason = "generated glue")]
const _: () = {
    export!(Document);
};

impl Guest for Document {
    type Document = Self;
}

impl GuestDocument for Document {
    fn new(name: String, content: Vec<u8>) -> Self {
        Self { file: File::new(&name, content), current: RefCell::default() }
    }

    fn parts(&self) -> Answer<Division> {
        let number = self.current.borrow().as_ref().map_or(0, |it| it.0);
        self.with_batch(number, |batch| match batch.division.clone() {
            Parts::Whole => Division::Whole,
            Parts::Pages(count) => Division::Pages(count),
            Parts::Slides(count) => Division::Slides(count),
            Parts::Sheets(names) => Division::Sheets(names),
        })
    }

    fn part(&self, index: u32) -> Answer<(String, bool)> {
        let (number, within) = match self.parts()? {
            Division::Pages(_) => (index / PAGES_A_BATCH, index % PAGES_A_BATCH),
            _ => (0, index),
        };
        let part = self.with_batch(number, |batch| batch.parts.get(within as usize).cloned())?;
        let part =
            part.ok_or_else(|| Code::InvalidArgument.because(format!("has no part {index}.")))?;
        Ok((part.markdown, part.is_unread))
    }

    fn markdown(&self) -> Answer<String> {
        Ok(self.file.markdown()?)
    }

    fn edited(&self, markdown: String, track_changes: Option<bool>) -> Answer<(Vec<u8>, String)> {
        let time = format!("{:.0}", jiff::Timestamp::try_from(clock::now()).unwrap_or_default());
        let edited = self.file.edited(&markdown, &Tracking { is_wanted: track_changes, time })?;
        Ok((edited.bytes().into(), edited.markdown()?))
    }

    fn member(&self, path: String) -> Answer<Vec<u8>> {
        Ok(self.file.member(&path)?)
    }
}

impl Document {
    fn with_batch<T>(&self, number: u32, read: impl FnOnce(&Batch) -> T) -> Answer<T> {
        let kept = self.current.take().filter(|it| it.0 == number).map(|it| it.1);
        let batch = kept.map_or_else(|| self.file.convert(number), Ok)?;
        Ok(read(&self.current.borrow_mut().insert((number, batch)).1))
    }
}

impl From<holdall_base::Error> for Error {
    fn from(error: holdall_base::Error) -> Self {
        Self { code: error.code.name().into(), message: error.message }
    }
}
