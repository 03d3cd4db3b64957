//! Outgoing HTTP. It must be used within a Tokio runtime.
//!
//! A [`ResearchService`] is one address and its key, which never leaves this crate except in a request
//! to that address. [`Web`] is the capability. It implements `holdall:host/research` and `wasi:http`.

mod capability;
mod client;
mod download;
mod service;
mod wasi_http;
mod wit;

pub use capability::Web;
pub use client::{cause, client, client_within_one_origin, use_ring};
pub use download::download;
pub use service::{ResearchService, Response};
