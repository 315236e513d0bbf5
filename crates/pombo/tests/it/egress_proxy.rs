//! Deliveries through the operator's proxy.

use std::sync::{Arc, Mutex};

use pombo_testkit::{Authority, Receiver};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};

use crate::support::{Scene, deployment, event, of_attempts};

/// Records the first line of each request, and tunnels to one receiver whatever that line says.
struct Tunnel {
    url: String,
    lines: Arc<Mutex<Vec<String>>>,
}

impl Tunnel {
    async fn to(receiver: &Receiver) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let tunnel =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), lines: Arc::default() };
        let (port, lines) = (receiver.port(), tunnel.lines.clone());
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(relay(BufReader::new(client), port, lines.clone()));
            }
        });
        tunnel
    }

    fn lines(&self) -> Vec<String> {
        self.lines.lock().unwrap().clone()
    }
}

async fn relay(mut client: BufReader<TcpStream>, port: u16, lines: Arc<Mutex<Vec<String>>>) {
    let mut head = (&mut client).lines();
    let first = head.next_line().await.unwrap().unwrap();
    lines.lock().unwrap().push(first);
    while !head.next_line().await.unwrap().unwrap().is_empty() {}
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
    copy_bidirectional(&mut client, &mut TcpStream::connect(("127.0.0.1", port)).await.unwrap()).await.ok();
}

#[tokio::test]
async fn the_proxy_is_asked_for_the_vetted_address_and_never_for_the_name() {
    let authority = Authority::generate();
    let receiver = Receiver::https(&authority).await;
    let tunnel = Tunnel::to(&receiver).await;
    let scene = Scene::on(deployment().await.with(|all| all.env("POMBO_EGRESS_PROXY", &tunnel.url))).await;
    let host = format!("localhost:{}", receiver.port());

    let endpoint = json!({"url": format!("https://{host}/"), "ca_certificate": authority.pem()});
    let delivery = scene.first_attempt("tunnelled", endpoint).await;

    assert_eq!(delivery["status"], "delivered");
    assert_eq!(tunnel.lines(), [format!("CONNECT 127.0.0.1:{} HTTP/1.1", receiver.port())]);
    assert_eq!((receiver.accepts(), receiver.requests()[0].header("Host")), (1, Some(&*host)));
}

#[tokio::test]
async fn the_proxy_is_not_asked_for_an_address_that_the_rules_refuse() {
    let (deployment, receiver) = (deployment().await, Receiver::start().await);
    let tunnel = Tunnel::to(&receiver).await;
    let url = format!("http://localhost:{}/", receiver.port());
    deployment.start("api").await.api().create_endpoint("acme", json!({"url": url})).await;
    let launch = deployment.launch("serve").without("POMBO_ALLOW_NETWORKS");
    let pombo = launch.env("POMBO_EGRESS_PROXY", &tunnel.url).start().await;

    pombo.api().send(event("e1")).await;

    let delivery = pombo.api().wait_for_attempts("acme", "e1", 1).await;
    assert_eq!(of_attempts(&delivery, "cause")[0], "blocked");
    assert_eq!((tunnel.lines().len(), receiver.accepts()), (0, 0));
}
