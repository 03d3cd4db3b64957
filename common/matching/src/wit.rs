//! Between this crate's types and those of `holdall:host/finder`.

/// Implements the conversions for one generated copy of the interface's types. The host and the
/// bundle each have their own.
#[macro_export]
macro_rules! convert_finder_types {
    ($finder:ident) => {
        impl From<$finder::Window> for $crate::Window {
            fn from($finder::Window { skip, take, max_bytes }: $finder::Window) -> Self {
                // A window's items are held outside the guest's memory cap.
                Self { skip, take, max_bytes: max_bytes.min(16 << 20) as usize }
            }
        }

        impl From<$finder::Query> for $crate::Query {
            fn from(query: $finder::Query) -> Self {
                Self {
                    pattern: query.pattern,
                    glob: query.glob,
                    file_type: query.file_type,
                    ignore_case: query.ignore_case,
                    literal: query.literal,
                    multiline: query.multiline,
                    unit: match query.unit {
                        $finder::Unit::Line => $crate::Unit::Line,
                        $finder::Unit::File => $crate::Unit::File,
                        $finder::Unit::CountedFile => $crate::Unit::CountedFile,
                    },
                    before: query.before as usize,
                    after: query.after as usize,
                    max_matches_per_file: query.max_matches_per_file.into(),
                    max_line_chars: query.max_line_chars as usize,
                }
            }
        }

        impl From<$crate::FoundFile> for $finder::FoundFile {
            fn from($crate::FoundFile { path, ignored }: $crate::FoundFile) -> Self {
                Self { path, ignored }
            }
        }

        impl From<$crate::FileMatches> for $finder::FileMatches {
            fn from(found: $crate::FileMatches) -> Self {
                let $crate::FileMatches { path, lines, count, capped_at } = found;
                let line = |$crate::FoundLine { number, text, matches, cut }| $finder::FoundLine {
                    number,
                    text,
                    matches,
                    cut,
                };
                Self { path, lines: lines.into_iter().map(line).collect(), count, capped_at }
            }
        }

        impl From<$crate::Coverage> for $finder::Coverage {
            fn from(coverage: $crate::Coverage) -> Self {
                Self {
                    skipped: coverage.skipped,
                    more: coverage.more,
                    timed_out: coverage.timed_out.map(|limit| limit.as_millis() as u32),
                    passed_ignored: coverage.passed_ignored,
                    binary: coverage.binary,
                    unreadable: coverage.unreadable,
                    first_unreadable: coverage.first_unreadable,
                }
            }
        }
    };
}
