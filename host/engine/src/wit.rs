//! The generated types and traits of the imports that every guest has.

pub use self::holdall::host::{call, types};

wasmtime::component::bindgen!({
    path: "wit",
    interfaces: "import holdall:host/types@1.0.0; import holdall:host/call@1.0.0;",
    require_store_data_send: true,
});
