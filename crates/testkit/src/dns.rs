//! A resolver on loopback, for `POMBO_DNS_SERVERS`, that can be made to fail.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::sync::{Arc, Mutex};

use hickory_resolver::proto::op::{Message, OpCode, Query, ResponseCode};
use hickory_resolver::proto::rr::rdata::SOA;
use hickory_resolver::proto::rr::{Name, RData, Record, RecordType};
use tokio::net::UdpSocket;
use tokio_util::task::AbortOnDropHandle;

/// How long "no such name" may be remembered, as in a real zone.
const NEGATIVE_TTL: u32 = 86_400;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DnsMode {
    /// Answers with the records that were added, and with NXDOMAIN for any other name.
    #[default]
    Answer,
    Silent,
    Refuse,
    ServFail,
    /// Silent to AAAA queries alone.
    IgnoreAaaa,
}

/// The resolver speaks UDP only. Its records have a TTL of zero, so a change shows at the next connection.
pub struct Dns {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
    _task: AbortOnDropHandle<()>,
}

#[derive(Default)]
struct State {
    mode: DnsMode,
    modes_by_name: HashMap<String, DnsMode>,
    records: HashMap<String, Vec<IpAddr>>,
    asked: Vec<String>,
}

impl Dns {
    pub async fn start() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
        let state = Arc::<Mutex<State>>::default();
        Self {
            address: socket.local_addr().unwrap(),
            _task: AbortOnDropHandle::new(tokio::spawn(serve(socket, state.clone()))),
            state,
        }
    }

    /// The resolver's address, such as `127.0.0.1:41234`.
    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// Adds an A or AAAA record. Names here are in lower case, with no dot at the end.
    pub fn add(&self, name: &str, address: &str) {
        self.state.lock().unwrap().records.entry(name.into()).or_default().push(address.parse().unwrap());
    }

    /// Changes how every query is treated.
    pub fn set(&self, mode: DnsMode) {
        self.state.lock().unwrap().mode = mode;
    }

    /// Changes how one name is treated, as when its own name servers are dead.
    pub fn set_for(&self, name: &str, mode: DnsMode) {
        self.state.lock().unwrap().modes_by_name.insert(name.into(), mode);
    }

    /// The name in each query so far.
    pub fn asked(&self) -> Vec<String> {
        self.state.lock().unwrap().asked.clone()
    }
}

async fn serve(socket: UdpSocket, state: Arc<Mutex<State>>) {
    let mut packet = [0; 1500];
    loop {
        let Ok((length, client)) = socket.recv_from(&mut packet).await else { continue };
        let Ok(request) = Message::from_vec(&packet[..length]) else { continue };
        let response = state.lock().unwrap().respond(request.id, &request.queries[0]);
        if let Some(response) = response {
            socket.send_to(&response.to_vec().unwrap(), client).await.ok();
        }
    }
}

impl State {
    fn respond(&mut self, id: u16, query: &Query) -> Option<Message> {
        let labels: Vec<_> = query.name().iter().map(String::from_utf8_lossy).collect();
        let name = labels.join(".").to_lowercase();
        self.asked.push(name.clone());
        let mut response = Message::response(id, OpCode::Query);
        response.add_query(query.clone());
        response.metadata.recursion_available = true;
        response.metadata.response_code = match self.modes_by_name.get(&name).unwrap_or(&self.mode) {
            DnsMode::Silent => return None,
            DnsMode::IgnoreAaaa if query.query_type() == RecordType::AAAA => return None,
            DnsMode::Refuse => ResponseCode::Refused,
            DnsMode::ServFail => ResponseCode::ServFail,
            DnsMode::Answer | DnsMode::IgnoreAaaa => self.answer(&name, query, &mut response),
        };
        Some(response)
    }

    fn answer(&self, name: &str, query: &Query, response: &mut Message) -> ResponseCode {
        let addresses = self.records.get(name);
        for data in addresses.into_iter().flatten().map(|address| RData::from(*address)) {
            if data.record_type() == query.query_type() {
                response.add_answer(Record::from_rdata(query.name().clone(), 0, data));
            }
        }
        if response.answers.is_empty() {
            let soa = SOA::new(Name::root(), Name::root(), 1, 0, 0, 0, NEGATIVE_TTL);
            response.add_authority(Record::from_rdata(Name::root(), NEGATIVE_TTL, RData::SOA(soa)));
        }
        if addresses.is_some() { ResponseCode::NoError } else { ResponseCode::NXDomain }
    }
}
