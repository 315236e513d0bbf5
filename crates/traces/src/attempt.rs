//! The span of one request to a receiver. The span holds no path, header or body, since those can hold secrets.

use std::time::SystemTime;

use opentelemetry::KeyValue;
use opentelemetry::trace::{Span, SpanBuilder, SpanKind, Status};
use pombo_core::delivery::Attempt;
use pombo_core::endpoint::{Destination, Endpoint};
use pombo_core::event::Event;
use pombo_core::{DeliveryKey, TenantId, Time};

use crate::{export, traceparent};

pub struct AttemptSpan<'a> {
    pub event: &'a Event,
    pub endpoint: &'a Endpoint,
    pub delivery: DeliveryKey,
    /// How many of the delivery's scheduled attempts failed before this one.
    pub failures: usize,
    pub attempt: &'a Attempt,
}

impl AttemptSpan<'_> {
    /// Records the span after the fact, so that nothing is held while the request is in flight.
    pub fn trace(self) {
        let (Some(tracer), Some(parent)) = (export::tracer(), self.event.traceparent.as_deref()) else {
            return;
        };
        let began = SystemTime::UNIX_EPOCH + self.attempt.at.since(Time::EPOCH);
        let span = SpanBuilder::from_name("attempt").with_kind(SpanKind::Client).with_start_time(began);
        let mut span = span.start_with_context(tracer, &traceparent::read(Some(parent)));
        span.set_attributes(about(&self.endpoint.record.tenant, self.event));
        span.set_attributes([
            KeyValue::new("pombo.endpoint.id", self.endpoint.record.id.clone()),
            KeyValue::new("pombo.delivery.id", self.delivery.to_string()),
            KeyValue::new("pombo.trigger", <&str>::from(self.attempt.trigger)),
            KeyValue::new("pombo.endpoint.kind", <&str>::from(self.endpoint.record.settings.kind)),
            KeyValue::new("server.address", self.endpoint.record.host().unwrap_or_default().to_owned()),
            KeyValue::new("http.request.resend_count", self.failures as i64),
        ]);
        if let Destination::Http(http) = &self.endpoint.destination {
            span.set_attribute(KeyValue::new("http.request.method", http.method.to_string()));
        }
        span.set_attributes(
            self.attempt.status_code.map(|code| KeyValue::new("http.response.status_code", i64::from(code))),
        );
        if let Some(cause) = self.attempt.cause().map(<&str>::from) {
            span.set_attribute(KeyValue::new("error.type", cause));
            span.set_status(Status::error(cause));
        }
        span.end_with_timestamp(began + self.attempt.duration);
    }
}

pub(crate) fn about(tenant: &TenantId, event: &Event) -> [KeyValue; 3] {
    [
        KeyValue::new("pombo.tenant", tenant.to_string()),
        KeyValue::new("pombo.event.id", event.id.clone()),
        KeyValue::new("pombo.event.type", event.event_type.clone()),
    ]
}
