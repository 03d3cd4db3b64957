//! A GET through `wasi:http`.

use wasip2::http::outgoing_handler;
use wasip2::http::types::{ErrorCode, Fields, OutgoingRequest, Scheme};

pub(crate) fn get(url: &str) -> Result<String, String> {
    let authority = url.strip_prefix("http://").ok_or("not plain HTTP")?;
    let request = OutgoingRequest::new(Fields::new());
    let addressed =
        request.set_scheme(Some(&Scheme::Http)).and(request.set_authority(Some(authority)));
    addressed.and(request.set_path_with_query(Some("/"))).map_err(|()| "malformed")?;
    let failed = |code: ErrorCode| format!("{code:?}");
    let pending = outgoing_handler::handle(request, None).map_err(failed)?;
    pending.subscribe().block();
    let response = pending.get().and_then(Result::ok).ok_or("no response")?.map_err(failed)?;
    if let Some(next) = response.headers().get("location").first() {
        return get(&String::from_utf8_lossy(next));
    }
    let body = response.consume().map_err(|()| "no body")?;
    std::io::read_to_string(body.stream().map_err(|()| "no body")?)
        .map_err(|error| error.to_string())
}
