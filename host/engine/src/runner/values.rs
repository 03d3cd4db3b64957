//! Between our values and wasmtime's, which have the same cases.

use holdall_json::Val as Ours;
use wasmtime::component::Val as Theirs;

macro_rules! conversion {
    ($name:ident: $from:ident -> $to:ident $(, otherwise $other:expr)?) => {
        pub(super) fn $name(value: $from) -> $to {
            let all = |items: Vec<$from>| items.into_iter().map($name).collect();
            let boxed = |payload: Option<Box<$from>>| payload.map(|it| Box::new($name(*it)));
            match value {
                $from::Bool(it) => $to::Bool(it),
                $from::S8(it) => $to::S8(it),
                $from::U8(it) => $to::U8(it),
                $from::S16(it) => $to::S16(it),
                $from::U16(it) => $to::U16(it),
                $from::S32(it) => $to::S32(it),
                $from::U32(it) => $to::U32(it),
                $from::S64(it) => $to::S64(it),
                $from::U64(it) => $to::U64(it),
                $from::Float32(it) => $to::Float32(it),
                $from::Float64(it) => $to::Float64(it),
                $from::Char(it) => $to::Char(it),
                $from::String(it) => $to::String(it),
                $from::List(items) => $to::List(all(items)),
                $from::Tuple(items) => $to::Tuple(all(items)),
                $from::Record(fields) => $to::Record(fields.into_iter().map(|(name, it)| (name, $name(it))).collect()),
                $from::Enum(name) => $to::Enum(name),
                $from::Flags(names) => $to::Flags(names),
                $from::Variant(name, payload) => $to::Variant(name, boxed(payload)),
                $from::Option(payload) => $to::Option(boxed(payload)),
                $from::Result(it) => $to::Result(it.map(boxed).map_err(boxed)),
                $(_ => $other,)?
            }
        }
    };
}

conversion!(for_wasmtime: Ours -> Theirs);
// A manifest admits no other kind of value.
conversion!(from_wasmtime: Theirs -> Ours, otherwise Ours::Option(None));
