//! Logs in, and opens a channel in confirm mode.

use amq_protocol::auth::{Credentials, SASLMechanism};
use amq_protocol::frame::{AMQPFrame, ProtocolVersion};
use amq_protocol::protocol::connection::{AMQPMethod, Open, StartOk, TuneOk};
use amq_protocol::protocol::constants::FRAME_MIN_SIZE;
use amq_protocol::protocol::{AMQPClass, channel, confirm};
use amq_protocol::types::{AMQPValue, FieldTable};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};

use super::frames::{CHANNEL, MAX_FRAME_BYTES, read_frame, write_frame};
use super::{Error, short};

pub struct Login<'a> {
    pub user: &'a str,
    pub password: &'a str,
    pub virtual_host: &'a str,
}

/// Returns the size of the largest frame that the broker takes.
pub(super) async fn run(
    reader: &mut (impl AsyncRead + Unpin),
    writer: &mut (impl AsyncWrite + Unpin),
    login: Login<'_>,
) -> Result<usize, Error> {
    let of_connection = |method| AMQPFrame::Method(0, AMQPClass::Connection(method));
    let greeting = AMQPFrame::ProtocolHeader(ProtocolVersion::amqp_0_9_1());
    let AMQPClass::Connection(AMQPMethod::Start(_)) = ask(reader, writer, greeting).await? else {
        return Err(Error::NotAmqp);
    };
    let start = of_connection(AMQPMethod::StartOk(start_ok(&login)));
    let AMQPClass::Connection(AMQPMethod::Tune(tune)) = ask(reader, writer, start).await? else {
        return Err(Error::NotAmqp);
    };
    // Zero means that the broker has no limit.
    let frame_max = Some(tune.frame_max).filter(|bytes| *bytes > 0).unwrap_or(MAX_FRAME_BYTES);
    let frame_max = frame_max.clamp(FRAME_MIN_SIZE, MAX_FRAME_BYTES);
    let tune = TuneOk { channel_max: CHANNEL, frame_max, heartbeat: 0 };
    write_frame(writer, &of_connection(AMQPMethod::TuneOk(tune))).await?;

    let open = Open { virtual_host: short(login.virtual_host.to_owned())? };
    ask(reader, writer, of_connection(AMQPMethod::Open(open))).await?;
    let open = AMQPClass::Channel(channel::AMQPMethod::Open(channel::Open {}));
    ask(reader, writer, AMQPFrame::Method(CHANNEL, open)).await?;
    let select = AMQPClass::Confirm(confirm::AMQPMethod::Select(confirm::Select { nowait: false }));
    match ask(reader, writer, AMQPFrame::Method(CHANNEL, select)).await? {
        AMQPClass::Confirm(confirm::AMQPMethod::SelectOk(_)) => Ok(frame_max as usize),
        _ => Err(Error::NotAmqp),
    }
}

/// Sends a frame, and returns the method that answers it.
async fn ask(
    reader: &mut (impl AsyncRead + Unpin),
    writer: &mut (impl AsyncWrite + Unpin),
    frame: AMQPFrame,
) -> Result<AMQPClass, Error> {
    write_frame(writer, &frame).await?;
    writer.flush().await?;
    loop {
        if let AMQPFrame::Method(_, method) = read_frame(reader).await? {
            return Ok(method);
        }
    }
}

fn start_ok(login: &Login<'_>) -> StartOk {
    // Without this, RabbitMQ answers a wrong password by hanging up.
    let mut capabilities = FieldTable::default();
    capabilities.insert("authentication_failure_close".into(), AMQPValue::Boolean(true));
    let mut client_properties = FieldTable::default();
    client_properties.insert("product".into(), AMQPValue::LongString("Pombo".into()));
    client_properties.insert("capabilities".into(), AMQPValue::FieldTable(capabilities));
    let credentials = Credentials::new(login.user.into(), login.password.into());
    StartOk {
        client_properties,
        mechanism: "PLAIN".into(),
        response: credentials.sasl_auth_string(SASLMechanism::Plain),
        locale: "en_US".into(),
    }
}
