//! How the component model's canonical ABI lays a value out.

use holdall_manifest::{Integer, Shape};

/// All that matters of a type for its layout.
pub(crate) enum Form<'a> {
    /// Of so many bytes.
    Number(usize),
    /// An address and a length.
    Slice,
    Fields(Vec<&'a Shape>),
    /// The number of a case, and then its payload.
    Cases(Vec<Option<&'a Shape>>),
}

impl<'a> Form<'a> {
    pub(crate) fn of(shape: &'a Shape) -> Self {
        match shape {
            Shape::Bool | Shape::Integer(Integer::U8 | Integer::S8) => Self::Number(1),
            Shape::Integer(Integer::U16 | Integer::S16) => Self::Number(2),
            Shape::Integer(Integer::U32 | Integer::S32) | Shape::F32 | Shape::Char => {
                Self::Number(4)
            }
            Shape::Integer(Integer::U64 | Integer::S64) | Shape::F64 => Self::Number(8),
            Shape::Flags(names) => Self::Number(names.len().div_ceil(8).next_power_of_two()),
            Shape::String | Shape::List(_) => Self::Slice,
            Shape::Tuple(items) => Self::Fields(items.iter().collect()),
            Shape::Record(fields) => Self::Fields(fields.iter().map(|it| &it.shape).collect()),
            Shape::Enum(names) => Self::Cases(vec![None; names.len()]),
            Shape::Variant(cases) => {
                Self::Cases(cases.iter().map(|it| it.payload.as_ref()).collect())
            }
            Shape::Option(inner) => Self::Cases(vec![None, Some(inner)]),
            Shape::Result { ok, err } => Self::Cases(vec![ok.as_deref(), err.as_deref()]),
        }
    }

    pub(crate) fn alignment(&self) -> usize {
        let of = |shape: &&Shape| Form::of(shape).alignment();
        match self {
            Self::Number(bytes) => *bytes,
            Self::Slice => 4,
            Self::Fields(fields) => fields.iter().map(of).fold(1, usize::max),
            Self::Cases(cases) => cases.iter().flatten().map(of).fold(tag_bytes(cases), usize::max),
        }
    }

    pub(crate) fn size(&self) -> usize {
        let of = |shape: &&Shape| Form::of(shape).size();
        let end = match self {
            Self::Number(bytes) => *bytes,
            Self::Slice => 8,
            Self::Fields(fields) => {
                offsets(fields).last().zip(fields.last()).map_or(0, |(at, it)| at + of(it))
            }
            // A payload starts where the alignment of the whole puts it.
            Self::Cases(cases) => {
                self.alignment() + cases.iter().flatten().map(of).max().unwrap_or(0)
            }
        };
        end.next_multiple_of(self.alignment())
    }

    /// How many parameters of a core function it takes.
    pub(crate) fn flat_count(&self) -> usize {
        let of = |shape: &&Shape| Form::of(shape).flat_count();
        match self {
            Self::Number(_) => 1,
            Self::Slice => 2,
            Self::Fields(fields) => fields.iter().map(of).sum(),
            Self::Cases(cases) => 1 + cases.iter().flatten().map(of).max().unwrap_or(0),
        }
    }
}

pub(crate) fn tag_bytes<T>(cases: &[T]) -> usize {
    match cases.len() {
        ..=0x100 => 1,
        0x101..=0x1_0000 => 2,
        _ => 4,
    }
}

/// Where each field starts.
pub(crate) fn offsets(fields: &[&Shape]) -> impl Iterator<Item = usize> {
    fields.iter().map(|it| Form::of(it)).scan(0_usize, |end, form| {
        let start = end.next_multiple_of(form.alignment());
        *end = start + form.size();
        Some(start)
    })
}
