//! What Prometheus is told.

use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use axum::http::StatusCode;
use holdall::Code;
use prometheus_client::encoding::text::encode;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

use crate::open_tenant::OpenTenant;

type Labels<const N: usize> = [(&'static str, String); N];

/// A clone counts in the same places.
#[derive(Clone)]
pub(crate) struct Metrics {
    responses: Family<Labels<1>, Counter>,
    calls: Family<Labels<3>, Counter>,
    durations: Family<Labels<1>, Histogram>,
    pub(crate) under_way: Gauge,
    /// In seconds since 1970. Starting counts.
    pub(crate) last_active: Gauge,
}

/// A request is under way until this is dropped.
pub(crate) struct Busy(Metrics);

impl Metrics {
    pub(crate) fn new() -> Self {
        let metrics = Self {
            responses: Family::default(),
            calls: Family::default(),
            durations: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.000_25, 4.0, 10))
            }),
            under_way: Gauge::default(),
            last_active: Gauge::default(),
        };
        drop(metrics.busy());
        metrics
    }

    pub(crate) fn busy(&self) -> Busy {
        self.under_way.inc();
        Busy(self.clone())
    }

    pub(crate) fn note_response(&self, status: StatusCode) {
        self.responses.get_or_create(&[("status", status.as_str().into())]).inc();
    }

    pub(crate) fn note_call(
        &self,
        tenant: &str,
        tool: &str,
        failure: Option<Code>,
        duration: Duration,
    ) {
        // The encoder escapes nothing, and a token may name a tenant anything.
        let tenant = holdall::tenant_folder_name(tenant).unwrap_or_default();
        let outcome = failure.map_or("ok", Code::name).into();
        self.calls
            .get_or_create(&[("tenant", tenant), ("tool", tool.into()), ("outcome", outcome)])
            .inc();
        self.durations.get_or_create(&[("tool", tool.into())]).observe(duration.as_secs_f64());
    }

    /// In the OpenMetrics format.
    pub(crate) fn text(&self, tenants: &[Arc<OpenTenant>]) -> String {
        let mut registry = Registry::with_prefix("holdall");
        registry.register("responses", "Answers at /mcp, by HTTP status", self.responses.clone());
        registry.register("calls", "Tool calls that have ended", self.calls.clone());
        registry.register(
            "call_duration_seconds",
            "Time of a call, waiting included",
            self.durations.clone(),
        );
        registry.register(
            "requests_under_way",
            "Requests that are being answered",
            self.under_way.clone(),
        );
        registry.register(
            "last_active_timestamp_seconds",
            "When the last request ended",
            self.last_active.clone(),
        );
        for (name, help, count) in [
            ("tenants", "Tenants that are open here", tenants.len()),
            (
                "sessions",
                "Sessions used here in the last minute",
                tenants.iter().map(|it| it.session_count()).sum(),
            ),
            ("leases", "Commands that run here", tenants.iter().map(|it| it.leases().len()).sum()),
        ] {
            let gauge = <Gauge>::default();
            gauge.set(count as i64);
            registry.register(name, help, gauge);
        }
        let mut text = String::new();
        let _ = encode(&mut text, &registry);
        text
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.last_active.set(UNIX_EPOCH.elapsed().unwrap_or_default().as_secs().cast_signed());
        self.0.under_way.dec();
    }
}
