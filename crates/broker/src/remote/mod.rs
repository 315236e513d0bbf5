//! Publishes, with confirms, to a broker that is a customer's.
//!
//! This has only the frames of lapin's protocol library, and not lapin itself. Lapin gives each connection a thread, and
//! buffers whatever the server sends, which a stranger's server must not be able to use up.

mod frames;
mod handshake;

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::time::Duration;

use amq_protocol::frame::{AMQPContentHeader, AMQPFrame, FRAME_OVERHEAD};
use amq_protocol::protocol::{AMQPClass, BasicProperties, basic, connection, constants};
use amq_protocol::types::{AMQPValue, FieldTable, ShortString};
use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader, BufWriter};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use tokio_util::task::AbortOnDropHandle;

use crate::publish::PERSISTENT;
use frames::{CHANNEL, read_frame, write_frame};

pub use handshake::Login;

/// An idle connection is closed before a firewall would forget it, so it needs no heartbeats.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Message {
    pub exchange: String,
    pub routing_key: String,
    pub id: String,
    pub event_type: String,
    pub content_type: String,
    pub headers: BTreeMap<String, String>,
    pub body: Bytes,
}

/// Why a message was not confirmed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The broker closed the channel or the connection, with this reply code and text.
    Refused(u16, String),
    /// No queue is bound to take the message.
    Unroutable,
    /// The broker could not keep the message, as when a queue is full.
    Nacked,
    /// A routing key or a name is over the protocol's 255 bytes.
    TooLong,
    NotAmqp,
    Lost,
}

impl From<io::Error> for Error {
    fn from(_: io::Error) -> Self {
        Self::Lost
    }
}

/// One connection, which any number of publishes share. Dropping it closes the socket.
pub struct Connection {
    publishes: mpsc::UnboundedSender<Publish>,
    _task: AbortOnDropHandle<()>,
}

type Verdict = oneshot::Sender<Result<(), Error>>;

struct Publish {
    method: basic::Publish,
    properties: BasicProperties,
    body: Bytes,
    verdict: Verdict,
}

struct Unconfirmed {
    id: Option<ShortString>,
    is_returned: bool,
    verdict: Verdict,
}

/// By the number of each publish on its channel.
type Pending = Mutex<BTreeMap<u64, Unconfirmed>>;

impl Connection {
    /// Has no timeout of its own, and nor has [`Self::publish`].
    pub async fn open(
        stream: impl AsyncRead + AsyncWrite + Send + 'static,
        login: Login<'_>,
    ) -> Result<Self, Error> {
        let (reader, writer) = tokio::io::split(stream);
        let (mut reader, mut writer) = (BufReader::new(reader), BufWriter::new(writer));
        let frame_bytes = handshake::run(&mut reader, &mut writer, login).await?;

        // The callers bound the queue.
        let (publishes, mut queue) = mpsc::unbounded_channel();
        let task = tokio::spawn(async move {
            let pending = Pending::default();
            let Err(error) = tokio::select! {
                ended = write_publishes(&mut writer, &mut queue, &pending, frame_bytes) => ended,
                ended = read_confirms(&mut reader, &pending) => ended,
            };
            queue.close();
            let unsent = std::iter::from_fn(|| queue.try_recv().ok()).map(|publish| publish.verdict);
            for verdict in pending.into_inner().into_values().map(|each| each.verdict).chain(unsent) {
                verdict.send(Err(error.clone())).ok();
            }
        });
        Ok(Self { publishes, _task: AbortOnDropHandle::new(task) })
    }

    pub fn is_closed(&self) -> bool {
        self.publishes.is_closed()
    }

    /// Succeeds once the message is in a queue, and on its disk if the queue is durable.
    pub async fn publish(&self, message: Message) -> Result<(), Error> {
        let mut headers = FieldTable::default();
        for (name, value) in message.headers {
            headers.insert(short(name)?, AMQPValue::LongString(value.into()));
        }
        let method = basic::Publish {
            exchange: short(message.exchange)?,
            routing_key: short(message.routing_key)?,
            mandatory: true,
            immediate: false,
        };
        let properties = BasicProperties::default()
            .with_delivery_mode(PERSISTENT)
            .with_message_id(short(message.id)?)
            .with_type(short(message.event_type)?)
            .with_content_type(short(message.content_type)?)
            .with_headers(headers);
        let (verdict, answer) = oneshot::channel();
        self.publishes.send(Publish { method, properties, body: message.body, verdict }).ok();
        answer.await.unwrap_or(Err(Error::Lost))
    }
}

fn short(text: String) -> Result<ShortString, Error> {
    ShortString::try_new(text).map_err(|_| Error::TooLong)
}

async fn write_publishes(
    writer: &mut (impl AsyncWrite + Unpin),
    queue: &mut mpsc::UnboundedReceiver<Publish>,
    pending: &Pending,
    frame_bytes: usize,
) -> Result<Infallible, Error> {
    let mut number = 0;
    loop {
        let Publish { method, properties, body, verdict } = match timeout(IDLE_TIMEOUT, queue.recv()).await {
            Ok(Some(publish)) => publish,
            Err(_) if !pending.lock().is_empty() => continue,
            Ok(None) | Err(_) => return say_goodbye(writer).await,
        };
        number += 1;
        let id = properties.message_id().clone();
        pending.lock().insert(number, Unconfirmed { id, is_returned: false, verdict });

        let method = AMQPClass::Basic(basic::AMQPMethod::Publish(method));
        write_frame(writer, &AMQPFrame::Method(CHANNEL, method)).await?;
        let header =
            AMQPContentHeader { class_id: basic::CLASS_ID, body_size: body.len() as u64, properties };
        write_frame(writer, &AMQPFrame::Header(CHANNEL, header)).await?;
        for part in body.chunks(frame_bytes - FRAME_OVERHEAD) {
            write_frame(writer, &AMQPFrame::Body(CHANNEL, part.to_vec())).await?;
        }
        if queue.is_empty() {
            writer.flush().await?;
        }
    }
}

/// Spares the broker's log a warning.
async fn say_goodbye(writer: &mut (impl AsyncWrite + Unpin)) -> Result<Infallible, Error> {
    let close = connection::Close { reply_code: constants::REPLY_SUCCESS, ..Default::default() };
    write_frame(writer, &AMQPFrame::Method(0, AMQPClass::Connection(connection::AMQPMethod::Close(close))))
        .await?;
    writer.flush().await?;
    Err(Error::Lost)
}

async fn read_confirms(
    reader: &mut (impl AsyncRead + Unpin),
    pending: &Pending,
) -> Result<Infallible, Error> {
    loop {
        match read_frame(reader).await? {
            // The only message that a publisher gets is one of its own that no queue took. Its ack follows.
            AMQPFrame::Header(_, returned) => {
                let mut pending = pending.lock();
                for each in pending.values_mut().filter(|each| each.id == *returned.properties.message_id()) {
                    each.is_returned = true;
                }
            }
            AMQPFrame::Method(_, AMQPClass::Basic(basic::AMQPMethod::Ack(ack))) => {
                settle(pending, ack.delivery_tag, ack.multiple, &Ok(()));
            }
            AMQPFrame::Method(_, AMQPClass::Basic(basic::AMQPMethod::Nack(nack))) => {
                settle(pending, nack.delivery_tag, nack.multiple, &Err(Error::Nacked));
            }
            _ => {}
        }
    }
}

fn settle(pending: &Pending, number: u64, and_earlier: bool, verdict: &Result<(), Error>) {
    let first = if and_earlier { 0 } else { number };
    for (_, each) in pending.lock().extract_if(first..=number, |_, _| true) {
        each.verdict.send(if each.is_returned { Err(Error::Unroutable) } else { verdict.clone() }).ok();
    }
}
