//! The generated types and traits of this capability's imports.

pub(crate) use self::holdall::host::*;

wasmtime::component::bindgen!({
    path: "wit",
    interfaces: "import holdall:host/research@1.0.0;",
    require_store_data_send: true,
    imports: {
        "holdall:host/research.post": async,
        "holdall:host/research.[method]response.next-line": async,
    },
    with: {
        "holdall:host/types": holdall_engine::wit::types,
        "holdall:host/research.response": crate::service::Response,
    },
});
