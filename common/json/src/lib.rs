//! WIT values as JSON, and back.
//!
//! Names are in snake case. A variant or a result is an object with one key, or a bare string if
//! the case holds nothing. Flags are an array of names. A missing option is `null`.
//!
//! The host and the bundle both use this, so they take the same arguments and give the same text.

mod arguments;
mod budget;
mod formats;
mod keys;
mod names;
mod result;
mod schema;
mod text;
mod val;
mod value;

pub use self::arguments::parameters;
pub use self::budget::{Abridged, USUAL_RESULT_TOKENS, check_result_tokens, result_bytes};
pub use self::formats::Format;
pub use self::result::{coded, of, success, text_of};
pub use self::schema::input_schema;
pub use self::text::{MAX_MESSAGE_BYTES, MAX_MESSAGE_VALUES, count_json_values, quoted, repaired};
pub use self::val::Val;
