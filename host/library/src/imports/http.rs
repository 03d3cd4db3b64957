//! `wasi:http`, to the hosts that a plugin has been granted.
//!
//! The host follows no redirect. A guest that follows one makes a new request, which is checked
//! like the first.

use std::sync::Arc;

use holdall_manifest::Capabilities;
use http::uri::Scheme;
use http_body_util::BodyExt;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
    default_send_request,
};

use super::State;
use crate::Code;
use crate::audit::{Intent, Trail};

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

/// Each may hold a connection open.
const MAX_REQUESTS: u32 = 200;

pub(super) struct Http {
    context: WasiHttpCtx,
    gate: Gate,
}

struct Gate {
    allowed: Arc<Capabilities>,
    trail: Trail,
    requests: u32,
}

impl Http {
    pub(super) fn new(allowed: Arc<Capabilities>, trail: Trail) -> Self {
        Self { context: WasiHttpCtx::new(), gate: Gate { allowed, trail, requests: 0 } }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView {
            hooks: &mut self.http.gate,
            table: &mut self.table,
            ctx: &mut self.http.context,
        }
    }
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
            holdall_web::use_ring();
            let (response, connection) = default_send_request(request, options).await?;
            Ok((response.map(BodyExt::boxed_unsync), Box::new(connection) as Pending<()>))
        })
    }
}
