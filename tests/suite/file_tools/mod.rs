//! The file tools. Each tool's tests run twice: on a folder through the binary, and on a tree in
//! memory through the library.

/// The tests of each tool, on the scratch roots that `$new` makes.
macro_rules! tests_on {
    ($kind:ident, $new:expr) => {
        #[path = "."]
        #[allow(clippy::duplicate_mod, reason = "the same tests run on each kind of root")]
        mod $kind {
            mod edit;
            mod glob;
            mod grep;
            mod list;
            mod patch;
            mod read;
            mod undo;
            mod write;

            fn new_scratch() -> crate::support::Scratch {
                $new
            }
        }
    };
}

mod disk_only;
tests_on!(on_disk, crate::support::Scratch::new());
tests_on!(in_memory, crate::support::Scratch::in_memory());
