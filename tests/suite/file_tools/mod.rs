//! The file tools. Each tool's tests run twice: on a folder through the binary, and on a tree in
//! memory through the library. `bundle.rs` runs the first kind once more, against the bundle.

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
tests_on!(on_disk, super::scratch_on_a_disk());
tests_on!(in_memory, crate::support::Scratch::in_memory());

fn scratch_on_a_disk() -> crate::support::Scratch {
    let scratch = crate::support::Scratch::new();
    std::env::var_os(crate::support::BUNDLE_UNDER_TEST)
        .map_or_else(|| scratch.clone(), |it| scratch.under(it))
}
