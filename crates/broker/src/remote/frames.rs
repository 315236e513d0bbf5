//! Reads and writes one frame.

use amq_protocol::frame::{AMQPFrame, FRAME_HEADER_SIZE, frame_len, gen_frame, parse_frame};
use amq_protocol::protocol::{AMQPClass, channel, connection};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::Error;

/// The one channel that a connection has.
pub(super) const CHANNEL: u16 = 1;
/// RabbitMQ's default, and the most that is agreed to.
pub(super) const MAX_FRAME_BYTES: u32 = 128 << 10;

/// Fails also on a frame by which the broker closes the channel or the connection.
pub(super) async fn read_frame(reader: &mut (impl AsyncRead + Unpin)) -> Result<AMQPFrame, Error> {
    let mut bytes = vec![0; FRAME_HEADER_SIZE];
    reader.read_exact(&mut bytes).await?;
    let length = frame_len(bytes.as_slice()).ok();
    let length = length.filter(|length| *length <= MAX_FRAME_BYTES.into()).ok_or(Error::NotAmqp)?;
    bytes.resize(length as usize, 0);
    reader.read_exact(&mut bytes[FRAME_HEADER_SIZE..]).await?;
    match parse_frame(bytes.as_slice()).map_err(|_| Error::NotAmqp)?.1 {
        AMQPFrame::Method(_, AMQPClass::Connection(connection::AMQPMethod::Close(close))) => {
            Err(Error::Refused(close.reply_code, close.reply_text.to_string()))
        }
        AMQPFrame::Method(_, AMQPClass::Channel(channel::AMQPMethod::Close(close))) => {
            Err(Error::Refused(close.reply_code, close.reply_text.to_string()))
        }
        frame => Ok(frame),
    }
}

pub(super) async fn write_frame(
    writer: &mut (impl AsyncWrite + Unpin),
    frame: &AMQPFrame,
) -> Result<(), Error> {
    let bytes = gen_frame(frame)(Vec::new().into()).map_err(|_| Error::TooLong)?.write;
    Ok(writer.write_all(&bytes).await?)
}
