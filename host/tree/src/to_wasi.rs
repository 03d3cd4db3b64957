//! The tree's values and errors, as WASI's.

/// Defines `wasi_stat`, `wasi_type` and `wasi_code` for one generated copy of `wasi:filesystem/types`.
/// The host and the bundle each have their own.
#[macro_export]
macro_rules! convert_to_wasi {
    ($types:ident) => {
        pub(super) fn wasi_stat(stat: &$crate::Stat) -> $types::DescriptorStat {
            use std::time::{Duration, SystemTime, UNIX_EPOCH};
            let datetime = |it: Duration| $types::Datetime {
                seconds: it.as_secs(),
                nanoseconds: it.subsec_nanos(),
            };
            // WASI has no time before 1970.
            let since_1970 = |time: SystemTime| time.duration_since(UNIX_EPOCH).ok().map(datetime);
            $types::DescriptorStat {
                type_: wasi_type(stat.kind),
                link_count: stat.links,
                size: stat.size(),
                data_access_timestamp: since_1970(stat.accessed),
                data_modification_timestamp: since_1970(stat.modified),
                status_change_timestamp: Some(datetime(Duration::from_nanos(stat.stamp.changed))),
            }
        }

        pub(super) fn wasi_type(kind: $crate::Kind) -> $types::DescriptorType {
            match kind {
                $crate::Kind::File => $types::DescriptorType::RegularFile,
                $crate::Kind::Folder => $types::DescriptorType::Directory,
                $crate::Kind::Link => $types::DescriptorType::SymbolicLink,
                $crate::Kind::Fifo => $types::DescriptorType::Fifo,
                $crate::Kind::Socket => $types::DescriptorType::Socket,
                $crate::Kind::Device => $types::DescriptorType::CharacterDevice,
            }
        }

        pub(super) fn wasi_code(error: &holdall_base::Error) -> $types::ErrorCode {
            use holdall_base::Code;
            match error.code {
                Code::NotFound => $types::ErrorCode::NoEntry,
                Code::Denied => $types::ErrorCode::Access,
                Code::OutsideGrant => $types::ErrorCode::NotPermitted,
                Code::ReadOnly => $types::ErrorCode::ReadOnly,
                Code::Unsupported => $types::ErrorCode::Unsupported,
                Code::InvalidArgument => $types::ErrorCode::Invalid,
                Code::TooLarge => $types::ErrorCode::Quota,
                _ => $types::ErrorCode::Io,
            }
        }
    };
}
