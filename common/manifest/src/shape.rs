//! The types of a tool's arguments.

use serde::{Deserialize, Serialize};

/// A WIT value type, with the doc comments of its fields. Names are spelt as in WIT.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Bool,
    Integer(Integer),
    F32,
    F64,
    Char,
    String,
    List(Box<Shape>),
    Option(Box<Shape>),
    Tuple(Vec<Shape>),
    Record(Vec<Field>),
    Enum(Vec<String>),
    Flags(Vec<String>),
    Variant(Vec<Case>),
    Result { ok: Option<Box<Shape>>, err: Option<Box<Shape>> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Integer {
    U8,
    U16,
    U32,
    U64,
    S8,
    S16,
    S32,
    S64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub description: String,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    pub payload: Option<Shape>,
}

impl Field {
    /// The name that callers use.
    pub fn key(&self) -> String {
        crate::snake_case(&self.name)
    }

    pub fn is_required(&self) -> bool {
        !matches!(self.shape, Shape::Option(_))
    }
}

impl Shape {
    /// What a value is, when there is one.
    pub fn when_present(&self) -> &Self {
        match self {
            Self::Option(inner) => inner.when_present(),
            other => other,
        }
    }
}

impl Integer {
    /// The least and the greatest value.
    pub fn bounds(self) -> (i128, i128) {
        match self {
            Self::U8 => (0, u8::MAX.into()),
            Self::U16 => (0, u16::MAX.into()),
            Self::U32 => (0, u32::MAX.into()),
            Self::U64 => (0, u64::MAX.into()),
            Self::S8 => (i8::MIN.into(), i8::MAX.into()),
            Self::S16 => (i16::MIN.into(), i16::MAX.into()),
            Self::S32 => (i32::MIN.into(), i32::MAX.into()),
            Self::S64 => (i64::MIN.into(), i64::MAX.into()),
        }
    }
}
