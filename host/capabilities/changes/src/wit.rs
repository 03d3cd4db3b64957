//! The generated types and traits of this capability's imports.

pub(crate) use self::holdall::host::*;

wasmtime::component::bindgen!({
    path: "wit",
    interfaces: "import holdall:host/changes@1.0.0; import holdall:host/history@1.0.0; import holdall:host/seen@1.0.0; import holdall:host/state@1.0.0;",
    require_store_data_send: true,
    with: {
        "holdall:host/types": holdall_engine::wit::types,
        "wasi:filesystem/types": wasmtime_wasi::p2::bindings::filesystem::types,
    },
});
