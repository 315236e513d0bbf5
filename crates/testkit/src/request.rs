//! A request as it came off the wire. The request is parsed here, as an HTTP library would hide the headers' case.

use std::io;
use std::time::Instant;

use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};

#[derive(Clone, Debug)]
pub struct Request {
    /// The request's place among the receiver's requests, from 1.
    pub number: usize,
    pub at: Instant,
    pub method: String,
    /// The path with its query.
    pub target: String,
    /// The headers, in their order and letter case.
    pub headers: Vec<(String, String)>,
    /// Pombo sends only UTF-8, so these are the exact bytes.
    pub body: String,
}

impl Request {
    /// The value of a header, in any letter case. Panics if it was sent twice.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut values = self.headers.iter().filter(|(sent, _)| sent.eq_ignore_ascii_case(name));
        let first = values.next();
        assert!(values.next().is_none(), "{name} was sent twice: {:?}", self.headers);
        first.map(|(_, value)| value.as_str())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_else(|error| panic!("{error} in {}", self.body))
    }

    pub(crate) async fn read(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Self> {
        let start = line(stream).await?;
        let mut words = start.split(' ').map(str::to_owned);
        let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
        let mut headers = Vec::new();
        while let Some((name, value)) = line(stream).await?.split_once(':') {
            headers.push((name.to_owned(), value.trim().to_owned()));
        }
        let head = Self { number: 0, at: Instant::now(), method, target, headers, body: String::new() };
        let mut body = vec![0; head.header("content-length").map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body).await?;
        Ok(Self { body: String::from_utf8(body).unwrap(), ..head })
    }
}

async fn line(stream: &mut (impl AsyncBufRead + Unpin)) -> io::Result<String> {
    stream.lines().next_line().await?.ok_or(io::ErrorKind::UnexpectedEof.into())
}
