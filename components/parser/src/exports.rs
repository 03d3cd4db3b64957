//! The functions that the host calls. tree-sitter adds the C library that a grammar imports.
#![expect(unsafe_code, reason = "exports are named, and a grammar is a raw pointer")]

use std::cell::RefCell;

use tree_sitter::Language;
use tree_sitter::ffi::TSLanguage;

use crate::Parser;

thread_local! {
    /// By the addresses of their grammars. The one in use is last.
    static PARSERS: RefCell<Vec<(usize, Parser)>> = const { RefCell::new(Vec::new()) };
    /// Holds a request, and then its answer.
    static MESSAGE: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// # Safety
///
/// `grammar` is what a grammar that is linked into this instance has returned.
#[unsafe(no_mangle)]
unsafe extern "C" fn use_grammar(grammar: *const TSLanguage) {
    PARSERS.with_borrow_mut(|all| {
        let known = all.iter().position(|it| it.0 == grammar.addr()).map(|index| all.remove(index));
        all.push(known.unwrap_or_else(|| {
            // SAFETY: the caller vouches for the pointer, and a grammar is never unlinked.
            (grammar.addr(), Parser::new(unsafe { Language::from_raw(grammar) }))
        }));
    });
}

/// Makes room for a request of that many bytes, and says where to write it.
#[unsafe(no_mangle)]
extern "C" fn make_room(length: usize) -> *mut u8 {
    MESSAGE.set(vec![0; length]);
    MESSAGE.with_borrow_mut(|message| message.as_mut_ptr())
}

/// Answers the request. The high half of the result is the answer's address, and the low its length.
#[unsafe(no_mangle)]
extern "C" fn answer() -> u64 {
    let message = MESSAGE.take();
    let answer = PARSERS.with_borrow_mut(|all| {
        let (_, parser) = all.last_mut().expect("the host names a grammar first");
        parser.answer(postcard::from_bytes(&message)?)
    });
    MESSAGE.set(answer.expect("both sides have the same types"));
    MESSAGE.with_borrow(|answer| (answer.as_ptr() as u64) << 32 | answer.len() as u64)
}
