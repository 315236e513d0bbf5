//! W3C trace context, as the text of its header.

use std::collections::HashMap;

use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{SpanContext, TraceContextExt};
use opentelemetry_sdk::propagation::TraceContextPropagator;

/// The header's name, over HTTP and AMQP alike.
pub const HEADER: &str = "traceparent";

/// A `traceparent` that is missing or malformed gives no parent, and so starts a new trace.
pub(crate) fn read(traceparent: Option<&str>) -> Context {
    let headers: HashMap<_, _> =
        traceparent.map(|text| (HEADER.to_owned(), text.to_owned())).into_iter().collect();
    TraceContextPropagator::new().extract_with_context(&Context::new(), &headers)
}

pub(crate) fn write(span: &SpanContext) -> Option<String> {
    let mut headers = HashMap::new();
    TraceContextPropagator::new()
        .inject_context(&Context::new().with_remote_span_context(span.clone()), &mut headers);
    headers.remove(HEADER)
}
