//! A message as its publisher sent it.

use lapin::BasicProperties;
use lapin::message::Delivery;
use lapin::protocol::basic::{gen_properties, parse_properties};
use lapin::types::{AMQPValue, FieldTable, ShortString};
use pombo_core::Time;
use pombo_core::source::Published;

/// Release 0.1.0 moved a message between queues by their names, and kept its routing key in this header.
const ORIGINAL_ROUTING_KEY: &str = "x-pombo-routing-key";

pub struct Message {
    pub routing_key: String,
    pub(crate) properties: BasicProperties,
    pub body: Vec<u8>,
}

impl Message {
    pub(crate) fn take_from(delivery: &mut Delivery) -> Self {
        let mut message = Self {
            routing_key: delivery.routing_key.to_string(),
            properties: std::mem::take(&mut delivery.properties),
            body: std::mem::take(&mut delivery.data),
        };
        if delivery.exchange.as_str().is_empty()
            && let Some(original) = message.header(ORIGINAL_ROUTING_KEY).and_then(header_text)
        {
            message.routing_key = original;
        }
        message
    }

    /// A message of another system, in AMQP's shape. An id or a header's name that is too long for that is left out.
    pub fn foreign(
        id: String,
        headers: Vec<(String, String)>,
        timestamp: Option<u64>,
        body: Vec<u8>,
    ) -> Self {
        let mut table = FieldTable::default();
        for (name, value) in headers {
            if let Ok(name) = ShortString::try_new(name) {
                table.insert(name, AMQPValue::LongString(value.into()));
            }
        }
        let mut properties =
            BasicProperties::default().with_headers(table).with_timestamp(timestamp.unwrap_or(0));
        if let Ok(id) = ShortString::try_new(id) {
            properties = properties.with_message_id(id);
        }
        Self { routing_key: String::new(), properties, body }
    }

    /// `properties` are from [`Self::encoded_properties`].
    pub fn from_parts(routing_key: String, properties: &[u8], body: Vec<u8>) -> Self {
        let properties = parse_properties(properties).map(|(_, properties)| properties).unwrap_or_default();
        Self { routing_key, properties, body }
    }

    /// Every property and header, as AMQP 0-9-1 encodes them.
    pub fn encoded_properties(&self) -> Vec<u8> {
        gen_properties(&self.properties)(Vec::new().into()).map(|written| written.write).unwrap_or_default()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&AMQPValue> {
        self.properties.headers().as_ref()?.inner().get(name)
    }

    pub fn published(&self) -> Published<'_> {
        let headers = self.properties.headers().iter().flat_map(|headers| headers.inner());
        Published {
            body: &self.body,
            content_encoding: self.properties.content_encoding().as_ref().map(ToString::to_string),
            routing_key: self.routing_key.clone(),
            message_id: self.properties.message_id().as_ref().map(ToString::to_string),
            headers: headers
                .filter_map(|(name, value)| Some((name.to_string(), header_text(value)?)))
                .collect(),
            // Some clients send a zero for no timestamp.
            timestamp: self.properties.timestamp().filter(|count| *count > 0).map(timestamp_text),
        }
    }
}

/// The protocol says seconds, and many publishers write milliseconds. A count that is no plausible time stays a number,
/// which every time field refuses.
fn timestamp_text(count: u64) -> String {
    Time::from_unix(count).map_or_else(|| count.to_string(), |time| time.to_string())
}

/// A header's value as text. Clients differ in the type that they pick for a string or a number.
pub(crate) fn header_text(value: &AMQPValue) -> Option<String> {
    Some(match value {
        AMQPValue::LongString(text) => String::from_utf8_lossy(text.as_bytes()).into_owned(),
        AMQPValue::ByteArray(bytes) => String::from_utf8_lossy(bytes.as_slice()).into_owned(),
        AMQPValue::ShortString(text) => text.to_string(),
        AMQPValue::Boolean(value) => value.to_string(),
        AMQPValue::ShortShortInt(number) => number.to_string(),
        AMQPValue::ShortShortUInt(number) => number.to_string(),
        AMQPValue::ShortInt(number) => number.to_string(),
        AMQPValue::ShortUInt(number) => number.to_string(),
        AMQPValue::LongInt(number) => number.to_string(),
        AMQPValue::LongUInt(number) => number.to_string(),
        AMQPValue::LongLongInt(number) => number.to_string(),
        AMQPValue::Float(number) => number.to_string(),
        AMQPValue::Double(number) => number.to_string(),
        AMQPValue::DecimalValue(decimal) => {
            (f64::from(decimal.value) / 10_f64.powi(decimal.scale.into())).to_string()
        }
        AMQPValue::Timestamp(count) => timestamp_text(*count),
        AMQPValue::FieldArray(_) | AMQPValue::FieldTable(_) | AMQPValue::Void => return None,
    })
}
