//! Publishes what other AMQP clients can and ours cannot.

use lapin::protocol::constants::{FRAME_BODY, FRAME_END, FRAME_HEADER, FRAME_METHOD};
use reqwest::Url;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const FRAME_MAX: u32 = 128 << 10;

#[derive(Clone, Default)]
pub struct RawMessage {
    pub routing_key: Vec<u8>,
    /// Each name, with its value's type and bytes as they go on the wire.
    pub headers: Vec<(Vec<u8>, Vec<u8>)>,
    pub correlation_id: Vec<u8>,
    pub message_id: Vec<u8>,
    pub body: String,
}

impl RawMessage {
    /// A header's value of a type that has a length: `S`, `x`, `A` or `F`.
    pub fn sized(kind: u8, content: &[u8]) -> Vec<u8> {
        [vec![kind], long(content)].concat()
    }
}

pub struct RawPublisher(TcpStream);

impl RawPublisher {
    /// Connects to the default virtual host of a broker on loopback.
    pub async fn connect(url: &str) -> Self {
        let url = Url::parse(url).unwrap();
        let mut this = Self(TcpStream::connect(("127.0.0.1", url.port().unwrap())).await.unwrap());
        this.0.write_all(b"AMQP\0\0\x09\x01").await.unwrap();
        this.expect([10, 10]).await; // connection.start
        let login = format!("\0{}\0{}", url.username(), url.password().unwrap());
        this.call(0, [10, 11], &[&long(b""), &short(b"PLAIN"), &long(login.as_bytes()), &short(b"en_US")])
            .await;
        this.expect([10, 30]).await; // connection.tune
        this.call(0, [10, 31], &[&[0, 1], &FRAME_MAX.to_be_bytes(), &[0, 0]]).await;
        this.call(0, [10, 40], &[&short(b"/"), &[0, 0]]).await;
        this.expect([10, 41]).await; // connection.open-ok
        this.call(1, [20, 10], &[&[0]]).await;
        this.expect([20, 11]).await; // channel.open-ok
        this.call(1, [85, 10], &[&[0]]).await;
        this.expect([85, 11]).await; // confirm.select-ok
        this
    }

    /// Waits for the broker's confirmation.
    pub async fn publish(&mut self, exchange: &str, message: &RawMessage) {
        const HEADERS_AND_BOTH_IDS: [u8; 2] = [0x24, 0x80];
        self.call(1, [60, 40], &[&[0, 0], &short(exchange.as_bytes()), &short(&message.routing_key), &[0]])
            .await;
        let headers = message.headers.iter().flat_map(|(name, value)| [short(name), value.clone()].concat());
        let content_header: [&[u8]; _] = [
            &[0, 60, 0, 0],
            &(message.body.len() as u64).to_be_bytes(),
            &HEADERS_AND_BOTH_IDS,
            &long(&headers.collect::<Vec<_>>()),
            &short(&message.correlation_id),
            &short(&message.message_id),
        ];
        self.send(FRAME_HEADER, 1, &content_header.concat()).await;
        self.send(FRAME_BODY, 1, message.body.as_bytes()).await;
        self.expect([60, 80]).await; // basic.ack
    }

    async fn call(&mut self, channel: u8, [class, method]: [u8; 2], arguments: &[&[u8]]) {
        self.send(FRAME_METHOD, channel, &[vec![0, class, 0, method], arguments.concat()].concat()).await;
    }

    async fn send(&mut self, frame_type: u8, channel: u8, payload: &[u8]) {
        let frame = [vec![frame_type, 0, channel], long(payload), vec![FRAME_END]].concat();
        self.0.write_all(&frame).await.unwrap();
    }

    async fn expect(&mut self, [class, method]: [u8; 2]) {
        self.0.read_exact(&mut [0; 3]).await.unwrap();
        let mut rest = vec![0; self.0.read_u32().await.unwrap() as usize + 1];
        self.0.read_exact(&mut rest).await.unwrap();
        assert!(rest.starts_with(&[0, class, 0, method]), "the broker said {}", rest.escape_ascii());
    }
}

fn short(bytes: &[u8]) -> Vec<u8> {
    [&[u8::try_from(bytes.len()).unwrap()], bytes].concat()
}

fn long(bytes: &[u8]) -> Vec<u8> {
    [&u32::try_from(bytes.len()).unwrap().to_be_bytes(), bytes].concat()
}
