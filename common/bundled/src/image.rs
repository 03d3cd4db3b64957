//! A call's arguments, as they are to lie in the memory of the component that makes it.

use holdall_base::{Code, Error, Result};
use holdall_json::Val;
use holdall_manifest::{Shape, Signature};

use crate::layout::{Form, offsets, tag_bytes};
use crate::returned::Returned;

/// The address at which an image is put.
pub const ARENA: u32 = 8;
/// With more than this, the parameters are passed in memory.
const MAX_FLAT: usize = 16;

/// It starts with slots of eight bytes: the address for the result, and then one for each parameter
/// of the core function. It ends with the room for the result.
pub struct Image {
    pub bytes: Vec<u8>,
    result_at: usize,
}

/// A value, taken apart as its [`Form`] is.
enum Parts<'a> {
    Numbers(Vec<u64>),
    Fields(Vec<(&'a Shape, Val)>),
    Case(usize, Option<(&'a Shape, Val)>),
}

impl Image {
    pub fn of(Signature { parameters, returns }: &Signature, values: Vec<Val>) -> Result<Self> {
        let mut image = Self { bytes: vec![0; 8 * (1 + MAX_FLAT)], result_at: 0 };
        let (all, values, mut flat) =
            (Shape::Tuple(parameters.clone()), Val::Tuple(values), Vec::new());
        if Form::of(&all).flat_count() <= MAX_FLAT {
            image.flatten(&all, values, &mut flat)?;
        } else {
            let at = image.make_room(Form::of(&all).size());
            image.store(&all, values, at)?;
            flat.push(address(at));
        }
        // The room for a result that is not in memory takes a whole number.
        image.result_at =
            image.make_room(returns.as_ref().map_or(0, |it| Form::of(it).size().max(8)));
        for (slot, number) in [address(image.result_at)].into_iter().chain(flat).enumerate() {
            image.put(8 * slot, number, 8);
        }
        Ok(image)
    }

    /// Reads the result from the memory that starts with its room.
    pub fn result(&self, shape: &Shape, memory: &[u8]) -> Result<Val> {
        Returned { memory, start: address(self.result_at) }.load(shape, 0).ok_or_else(mismatch)
    }

    fn flatten(&mut self, shape: &Shape, value: Val, flat: &mut Vec<u64>) -> Result<()> {
        let end = flat.len() + Form::of(shape).flat_count();
        match self.take_apart(shape, value)? {
            Parts::Numbers(numbers) => flat.extend(numbers),
            Parts::Fields(fields) => {
                fields.into_iter().try_for_each(|(shape, it)| self.flatten(shape, it, flat))?
            }
            Parts::Case(index, payload) => {
                flat.push(index as u64);
                payload.into_iter().try_for_each(|(shape, it)| self.flatten(shape, it, flat))?;
            }
        }
        flat.resize(end, 0);
        Ok(())
    }

    fn store(&mut self, shape: &Shape, value: Val, at: usize) -> Result<()> {
        let form = Form::of(shape);
        match (self.take_apart(shape, value)?, &form) {
            (Parts::Numbers(numbers), _) => {
                let bytes = form.alignment();
                numbers
                    .into_iter()
                    .enumerate()
                    .for_each(|(index, it)| self.put(at + index * bytes, it, bytes));
                Ok(())
            }
            (Parts::Fields(fields), Form::Fields(shapes)) => {
                let mut placed = fields.into_iter().zip(offsets(shapes));
                placed.try_for_each(|((shape, it), offset)| self.store(shape, it, at + offset))
            }
            (Parts::Case(index, payload), Form::Cases(cases)) => {
                self.put(at, index as u64, tag_bytes(cases));
                payload
                    .into_iter()
                    .try_for_each(|(shape, it)| self.store(shape, it, at + form.alignment()))
            }
            _ => Err(mismatch()),
        }
    }

    /// The content of a string or a list is stored on the way.
    fn take_apart<'a>(&mut self, shape: &'a Shape, value: Val) -> Result<Parts<'a>> {
        let number = |it: u64| Ok(Parts::Numbers(vec![it]));
        let position = |names: &mut dyn Iterator<Item = &String>, name: &String| {
            names.enumerate().find(|it| it.1 == name).map(|it| it.0).ok_or_else(mismatch)
        };
        let case = |index: usize, payload: Option<Box<Val>>| {
            let Form::Cases(cases) = Form::of(shape) else { return Err(mismatch()) };
            Ok(Parts::Case(
                index,
                cases.get(index).ok_or_else(mismatch)?.zip(payload.map(|it| *it)),
            ))
        };
        match (shape, value) {
            (Shape::Bool, Val::Bool(it)) => number(it.into()),
            (Shape::Integer(_), Val::U8(it)) => number(it.into()),
            (Shape::Integer(_), Val::U16(it)) => number(it.into()),
            (Shape::Integer(_), Val::U32(it)) => number(it.into()),
            (Shape::Integer(_), Val::U64(it)) => number(it),
            (Shape::Integer(_), Val::S8(it)) => number((it as u32).into()),
            (Shape::Integer(_), Val::S16(it)) => number((it as u32).into()),
            (Shape::Integer(_), Val::S32(it)) => number((it as u32).into()),
            (Shape::Integer(_), Val::S64(it)) => number(it as u64),
            (Shape::F32, Val::Float32(it)) => number(it.to_bits().into()),
            (Shape::F64, Val::Float64(it)) => number(it.to_bits()),
            (Shape::Char, Val::Char(it)) => number(it.into()),
            (Shape::Flags(names), Val::Flags(set)) => number(
                names.iter().enumerate().filter(|it| set.contains(it.1)).map(|it| 1 << it.0).sum(),
            ),
            (Shape::String, Val::String(text)) => {
                let at = self.make_room(0);
                self.bytes.extend(text.as_bytes());
                Ok(Parts::Numbers(vec![address(at), text.len() as u64]))
            }
            (Shape::List(item), Val::List(items)) => {
                let (size, count) = (Form::of(item).size(), items.len());
                let at = self.make_room(size * count);
                items
                    .into_iter()
                    .enumerate()
                    .try_for_each(|(index, it)| self.store(item, it, at + index * size))?;
                Ok(Parts::Numbers(vec![address(at), count as u64]))
            }
            (Shape::Tuple(shapes), Val::Tuple(items)) => {
                Ok(Parts::Fields(shapes.iter().zip(items).collect()))
            }
            (Shape::Record(fields), Val::Record(values)) => Ok(Parts::Fields(
                fields.iter().zip(values).map(|(field, (_, it))| (&field.shape, it)).collect(),
            )),
            (Shape::Enum(names), Val::Enum(name)) => {
                case(position(&mut names.iter(), &name)?, None)
            }
            (Shape::Variant(cases), Val::Variant(name, payload)) => {
                case(position(&mut cases.iter().map(|it| &it.name), &name)?, payload)
            }
            (Shape::Option(_), Val::Option(payload)) => case(payload.is_some().into(), payload),
            (Shape::Result { .. }, Val::Result(Ok(payload))) => case(0, payload),
            (Shape::Result { .. }, Val::Result(Err(payload))) => case(1, payload),
            _ => Err(mismatch()),
        }
    }

    /// It is aligned for any value.
    fn make_room(&mut self, bytes: usize) -> usize {
        let at = self.bytes.len().next_multiple_of(8);
        self.bytes.resize(at + bytes, 0);
        at
    }

    fn put(&mut self, at: usize, number: u64, bytes: usize) {
        self.bytes[at..][..bytes].copy_from_slice(&number.to_le_bytes()[..bytes]);
    }
}

fn address(offset: usize) -> u64 {
    u64::from(ARENA) + offset as u64
}

fn mismatch() -> Error {
    Code::Damaged.because("the tool's types are not those of its manifest. Build its plugin again.")
}
