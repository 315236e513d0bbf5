//! The instruments themselves: a test that trusts a broken one proves nothing.

use reqwest::{Certificate, Client, Identity};

use crate::{Answer, Authority, Gate, Proxy, Receiver, Reply, http};

#[tokio::test]
async fn a_receiver_records_requests_and_follows_its_script() {
    let gate = Gate::default();
    let receiver = Receiver::start().await.scripted([Reply::status(500).behind(&gate), Reply::status(204)]);
    let post = || Answer::to(http().post(receiver.url()).header("x-note", "hi").body("olá"));

    let (first, ()) = tokio::join!(post(), async {
        receiver.wait_for(1).await;
        assert_eq!(receiver.bytes_sent(), 0);
        gate.open();
    });

    assert_eq!([first.status, post().await.status, post().await.status], [500, 204, 204]);
    let request = &receiver.requests()[0];
    assert_eq!((request.header("X-Note"), request.body.as_str()), (Some("hi"), "olá"));
    assert_eq!(receiver.accepts(), 3);
}

#[tokio::test]
async fn a_mutual_tls_receiver_wants_a_certificate_from_its_clients_authority() {
    let (servers, clients) = (Authority::generate(), Authority::generate());
    let receiver = Receiver::mutual_tls(&servers, &clients).await;

    for (authority, admitted) in [(&clients, true), (&servers, false)] {
        let identity = authority.issue();
        let client = Client::builder()
            .no_proxy()
            .tls_certs_only([Certificate::from_pem(servers.pem().as_bytes()).unwrap()])
            .identity(Identity::from_pem((identity.key + &identity.certificate).as_bytes()).unwrap());
        assert_eq!(client.build().unwrap().post(receiver.url()).send().await.is_ok(), admitted);
    }
}

#[tokio::test]
async fn a_cut_proxy_passes_nothing_until_it_is_restored() {
    let receiver = Receiver::start().await;
    let (proxy, client) = (Proxy::before(&receiver.url()).await, http());
    let passes = async || client.post(proxy.url()).send().await.is_ok();

    assert!(passes().await);
    proxy.cut();
    assert!(!passes().await);
    proxy.restore();
    assert!(passes().await);
    assert_eq!(receiver.count(), 2);
}
