//! `wasi:http`, to the hosts that a plugin has been granted.
//!
//! The host follows no redirect. A guest that follows one makes a new request, which is checked
//! like the first.

use std::sync::Arc;

use holdall_base::Code;
use holdall_engine::{CallState, Intent, Trail};
use holdall_manifest::Capabilities;
use http::uri::Scheme;
use http_body_util::BodyExt;
use wasmtime::component::Linker;
use wasmtime_wasi_http::p2::bindings::LinkOptions;
use wasmtime_wasi_http::p2::bindings::http::{outgoing_handler, types};
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttp, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
    default_send_request,
};

use holdall_engine::State;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

/// Each may hold a connection open.
const MAX_REQUESTS: u32 = 200;

struct Http {
    context: WasiHttpCtx,
    gate: Gate,
}

struct Gate {
    allowed: Arc<Capabilities>,
    trail: Trail,
    requests: u32,
}

impl CallState for Http {}

pub(crate) fn link(linker: &mut Linker<State>) -> wasmtime::Result<()> {
    outgoing_handler::add_to_linker::<_, WasiHttp>(linker, view)?;
    types::add_to_linker::<_, WasiHttp>(linker, &LinkOptions::default().into(), view)
}

fn view(State { states, table, allowed, call, .. }: &mut State) -> WasiHttpCtxView<'_> {
    let http = states.or_insert_with(|| Http {
        context: WasiHttpCtx::new(),
        gate: Gate { allowed: Arc::clone(allowed), trail: call.trail.clone(), requests: 0 },
    });
    WasiHttpCtxView { hooks: &mut http.gate, table, ctx: &mut http.context }
}

impl WasiHttpHooks for Gate {
    fn send_request(
        &mut self,
        request: http::Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        let uri = request.uri();
        let (is_tls, host) = (uri.scheme() == Some(&Scheme::HTTPS), uri.host().unwrap_or_default());
        let origin = uri.port_u16().map_or_else(|| host.into(), |port| format!("{host}:{port}"));
        self.requests += 1;
        // With more in the authority, the connection might not go where this check thinks.
        let is_allowed = uri.authority().is_some_and(|authority| *authority == *origin)
            && self.allowed.may_connect(is_tls, host, uri.port_u16())
            && self.requests <= MAX_REQUESTS;
        let verdict = if is_allowed { Ok(()) } else { Err(Code::Denied.because("not granted")) };
        self.trail.note(&origin, Intent::Connect, &verdict);
        Box::new(async move {
            verdict.map_err(|_| Error::HttpRequestDenied)?;
            crate::client::use_ring();
            let (response, connection) = default_send_request(request, options).await?;
            Ok((response.map(BodyExt::boxed_unsync), Box::new(connection) as Pending<()>))
        })
    }
}
