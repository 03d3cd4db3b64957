//! Reading a result out of a copy of a component's memory.

use holdall_json::Val;
use holdall_manifest::{Integer, Shape};

use crate::layout::{Form, offsets, tag_bytes};

pub(crate) struct Returned<'a> {
    pub(crate) memory: &'a [u8],
    /// The address that the copy's first byte had.
    pub(crate) start: u64,
}

impl Returned<'_> {
    /// None if the memory holds no such value there.
    pub(crate) fn load(&self, shape: &Shape, at: usize) -> Option<Val> {
        let form = Form::of(shape);
        match &form {
            Form::Number(bytes) => number(shape, self.number(at, *bytes)?),
            Form::Slice => {
                let first = self.number(at, 4)?.saturating_sub(self.start) as usize;
                let count = self.number(at + 4, 4)? as usize;
                let Shape::List(item) = shape else {
                    return Some(Val::String(
                        str::from_utf8(self.memory.get(first..)?.get(..count)?).ok()?.into(),
                    ));
                };
                let size = Form::of(item).size();
                (0..count)
                    .map(|index| self.load(item, first + index * size))
                    .collect::<Option<_>>()
                    .map(Val::List)
            }
            Form::Fields(shapes) => {
                let values = shapes
                    .iter()
                    .zip(offsets(shapes))
                    .map(|(it, offset)| self.load(it, at + offset));
                let values = values.collect::<Option<Vec<_>>>()?;
                Some(match shape {
                    Shape::Record(fields) => {
                        Val::Record(fields.iter().map(|it| it.name.clone()).zip(values).collect())
                    }
                    _ => Val::Tuple(values),
                })
            }
            Form::Cases(cases) => {
                let index = self.number(at, tag_bytes(cases))? as usize;
                let payload = match cases.get(index)? {
                    Some(shape) => Some(Box::new(self.load(shape, at + form.alignment())?)),
                    None => None,
                };
                Some(match shape {
                    Shape::Enum(names) => Val::Enum(names[index].clone()),
                    Shape::Variant(cases) => Val::Variant(cases[index].name.clone(), payload),
                    Shape::Option(_) => Val::Option(payload),
                    _ => Val::Result(if index == 0 { Ok(payload) } else { Err(payload) }),
                })
            }
        }
    }

    fn number(&self, at: usize, bytes: usize) -> Option<u64> {
        let bytes = self.memory.get(at..)?.get(..bytes)?;
        Some(bytes.iter().rfold(0, |number, byte| number << 8 | u64::from(*byte)))
    }
}

fn number(shape: &Shape, bits: u64) -> Option<Val> {
    Some(match shape {
        Shape::Bool => Val::Bool(bits != 0),
        Shape::Integer(Integer::U8) => Val::U8(bits as u8),
        Shape::Integer(Integer::U16) => Val::U16(bits as u16),
        Shape::Integer(Integer::U32) => Val::U32(bits as u32),
        Shape::Integer(Integer::U64) => Val::U64(bits),
        Shape::Integer(Integer::S8) => Val::S8(bits as i8),
        Shape::Integer(Integer::S16) => Val::S16(bits as i16),
        Shape::Integer(Integer::S32) => Val::S32(bits as i32),
        Shape::Integer(Integer::S64) => Val::S64(bits as i64),
        Shape::F32 => Val::Float32(f32::from_bits(bits as u32)),
        Shape::F64 => Val::Float64(f64::from_bits(bits)),
        Shape::Char => Val::Char(char::from_u32(bits as u32)?),
        Shape::Flags(names) => {
            let set = names.iter().enumerate().filter(|(index, _)| bits >> index & 1 == 1);
            Val::Flags(set.map(|it| it.1.clone()).collect())
        }
        _ => return None,
    })
}
