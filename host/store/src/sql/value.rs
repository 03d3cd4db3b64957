//! What goes into a statement, and what comes out of a row.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::error::{Error, Result};

/// Truth is an integer, a time is milliseconds since 1970, and a path is bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Value<'a> {
    Null,
    Integer(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

pub(crate) trait Parameter {
    fn value(&self) -> Value<'_>;
}

pub(crate) trait Column<'a>: Sized {
    fn of(value: Value<'a>) -> Option<Self>;
}

pub(crate) trait Row {
    fn value(&self, index: usize) -> Result<Value<'_>>;
}

impl dyn Row + '_ {
    pub(crate) fn get<'a, T: Column<'a>>(&'a self, index: usize) -> Result<T> {
        T::of(self.value(index)?)
            .ok_or_else(|| Error::Damaged(format!("column {index} has a value of the wrong kind")))
    }
}

macro_rules! parameters {
    ($($type:ty => |$it:ident| $value:expr,)*) => {$(
        impl Parameter for $type {
            fn value(&self) -> Value<'_> {
                let $it = self;
                $value
            }
        }
    )*};
}

// The integers of SQL are signed. No id, count or time of ours comes near the limit.
parameters! {
    Value<'_> => |it| *it,
    bool => |it| Value::Integer((*it).into()),
    u32 => |it| Value::Integer((*it).into()),
    u64 => |it| Value::Integer((*it).try_into().unwrap_or(i64::MAX)),
    SystemTime => |it| Value::Integer(it.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis().try_into().unwrap_or(i64::MAX)),
    str => |it| Value::Text(it),
    String => |it| Value::Text(it),
    [u8] => |it| Value::Bytes(it),
    Vec<u8> => |it| Value::Bytes(it),
    Path => |it| Value::Bytes(it.as_os_str().as_encoded_bytes()),
    PathBuf => |it| it.as_path().value(),
}

impl<T: Parameter + ?Sized> Parameter for &T {
    fn value(&self) -> Value<'_> {
        T::value(self)
    }
}

impl<T: Parameter> Parameter for Option<T> {
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::value)
    }
}

macro_rules! columns {
    ($($type:ty => |$it:ident: $from:ty| $value:expr,)*) => {$(
        impl<'a> Column<'a> for $type {
            fn of(value: Value<'a>) -> Option<Self> {
                let $it = <$from>::of(value)?;
                $value
            }
        }
    )*};
}

columns! {
    bool => |it: u64| Some(it != 0),
    u32 => |it: u64| it.try_into().ok(),
    SystemTime => |it: u64| Some(UNIX_EPOCH + Duration::from_millis(it)),
    Vec<u8> => |it: &[u8]| Some(it.into()),
    String => |it: Vec<u8>| String::from_utf8(it).ok(),
    &'a Path => |it: &[u8]| Some(holdall_system::path_from_bytes(it)),
    PathBuf => |it: &Path| Some(it.into()),
}

impl Column<'_> for u64 {
    fn of(value: Value<'_>) -> Option<Self> {
        if let Value::Integer(number) = value { number.try_into().ok() } else { None }
    }
}

impl<'a> Column<'a> for &'a [u8] {
    fn of(value: Value<'a>) -> Option<Self> {
        match value {
            Value::Text(text) => Some(text.as_bytes()),
            Value::Bytes(bytes) => Some(bytes),
            Value::Null | Value::Integer(_) => None,
        }
    }
}

impl<'a, T: Column<'a>> Column<'a> for Option<T> {
    fn of(value: Value<'a>) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::of(value).map(Some) }
    }
}
