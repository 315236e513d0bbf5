//! The span of one request or message, until its events are stored.

use opentelemetry::KeyValue;
use opentelemetry::trace::{Span as _, SpanBuilder, SpanKind, Status};
use opentelemetry_sdk::trace::Span;
use pombo_core::event::NewEvent;

use crate::{export, traceparent};

#[derive(Clone, Copy)]
pub enum Via {
    Http,
    Broker,
}

/// The span ends as an error unless [`Accepting::stored`] is called. The cause is left out, since it can quote the
/// event.
pub struct Accepting(Option<Box<Span>>);

impl Accepting {
    /// If the trace is sampled, makes the span the parent of each event's attempts.
    pub fn start(via: Via, parent: Option<&str>, events: &mut [NewEvent]) -> Self {
        let Some(tracer) = export::tracer() else { return Self(None) };
        let kind = match via {
            Via::Http => SpanKind::Server,
            Via::Broker => SpanKind::Consumer,
        };
        let mut span = SpanBuilder::from_name("accept")
            .with_kind(kind)
            .start_with_context(tracer, &traceparent::read(parent));
        if !span.span_context().is_sampled() {
            return Self(None);
        }
        span.set_attribute(KeyValue::new("pombo.events", events.len() as i64));
        if let [new] = events {
            span.set_attributes(crate::attempt::about(&new.tenant, &new.event));
        }
        let own = traceparent::write(span.span_context());
        for new in events {
            new.event.traceparent.clone_from(&own);
        }
        Self(Some(Box::new(span)))
    }

    /// Ends the span as a success. `deliveries` gives how many deliveries each event made.
    pub fn stored(mut self, deliveries: impl Iterator<Item = usize>) {
        if let Some(mut span) = self.0.take() {
            span.set_attribute(KeyValue::new("pombo.deliveries", deliveries.sum::<usize>() as i64));
        }
    }
}

impl Drop for Accepting {
    fn drop(&mut self) {
        if let Some(span) = &mut self.0 {
            span.set_status(Status::error("not accepted"));
        }
    }
}
