//! A value of any WIT type that a tool may use.

type Payload = Option<Box<Val>>;

/// Its names are spelt as in WIT.
#[derive(Clone, Debug, PartialEq)]
pub enum Val {
    Bool(bool),
    S8(i8),
    U8(u8),
    S16(i16),
    U16(u16),
    S32(i32),
    U32(u32),
    S64(i64),
    U64(u64),
    Float32(f32),
    Float64(f64),
    Char(char),
    String(String),
    List(Vec<Self>),
    Tuple(Vec<Self>),
    Record(Vec<(String, Self)>),
    Enum(String),
    Flags(Vec<String>),
    Variant(String, Payload),
    Option(Payload),
    Result(Result<Payload, Payload>),
}
