use std::net::{Ipv4Addr, Ipv6Addr};

use proptest::prelude::*;

use super::*;
use crate::samples::refusal;

const PRIVATE_V4: &str = "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 168.63.129.16/32 169.254.0.0/16
    172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24
    203.0.113.0/24 224.0.0.0/4 240.0.0.0/4";
const PRIVATE_V6: &str =
    "::/128 ::1/128 100::/64 2001::/23 2001:db8::/32 3fff::/20 fc00::/7 fe80::/10 fec0::/10
    ff00::/8 ::/96 ::ffff:0:0:0/96 64:ff9b::/96 64:ff9b:1::/48 2002::/16";

fn networks(list: &str) -> Vec<IpNet> {
    list.split_whitespace().map(|block| block.parse().unwrap()).collect()
}

fn is_public(address: impl Into<IpAddr>) -> bool {
    AddressRules::default().check_address(Owner::Customer, address.into(), true).is_ok()
}

fn check(rules: &AddressRules, owner: Owner, url: &str) -> Result<(), Blocked> {
    rules.check_url(owner, &parse_url("url", url).unwrap())
}

#[test]
fn each_special_block_is_refused_from_end_to_end() {
    for block in [PRIVATE_V4, PRIVATE_V6].into_iter().flat_map(networks) {
        assert!(!is_public(block.network()) && !is_public(block.broadcast()), "{block}");
    }
}

#[test]
fn the_public_neighbours_of_those_blocks_are_allowed() {
    let blocks = networks(PRIVATE_V4);
    for block in &blocks {
        let IpNet::V4(block) = block else { unreachable!() };
        for bits in [block.network().to_bits().wrapping_sub(1), block.broadcast().to_bits().wrapping_add(1)] {
            let neighbour = IpAddr::from(Ipv4Addr::from(bits));
            assert_eq!(is_public(neighbour), !blocks.iter().any(|it| it.contains(&neighbour)), "{neighbour}");
        }
    }
    for address in ["2000::", "2001:200::", "2001:db7:ffff::", "2001:db9::", "2003::", "2c0f::1"] {
        assert!(is_public(address.parse::<IpAddr>().unwrap()), "{address}");
    }
}

#[test]
fn every_spelling_of_loopback_is_refused_when_it_is_saved() {
    let hosts =
        "127.0.0.1 127.1 2130706433 0x7f.0.0.1 0177.0.0.1 %31%32%37.0.0.1 １２７.０.０.１ 127.0.0.1. 0 [::1]
        [::ffff:127.0.0.1] localhost LOCALHOST. app.localhost example.com@127.0.0.1";
    for host in hosts.split_whitespace() {
        let verdict = check(&AddressRules::default(), Owner::Customer, &format!("https://{host}:8443/"));
        assert_eq!(verdict, Err(Blocked::NotPublic), "{host}");
    }
}

#[test]
fn plain_http_and_private_networks_are_allowed_separately() {
    let http = AddressRules { allow_http: true, ..AddressRules::default() };
    let private = AddressRules { allow_networks: networks("10.1.0.0/16"), ..AddressRules::default() };
    assert_eq!(check(&http, Owner::Customer, "http://example.com"), Ok(()));
    assert_eq!(check(&http, Owner::Customer, "http://10.1.0.1"), Err(Blocked::NotPublic));
    assert_eq!(check(&private, Owner::Customer, "https://10.1.0.1"), Ok(()));
    assert_eq!(check(&private, Owner::Customer, "https://10.2.0.1"), Err(Blocked::NotPublic));
    assert_eq!(check(&private, Owner::Customer, "http://10.1.0.1"), Err(Blocked::NotHttps));
    assert_eq!(check(&private, Owner::Customer, "http://example.com"), Err(Blocked::NotHttps));
}

#[test]
fn the_platforms_networks_are_for_the_platform_alone() {
    let rules = AddressRules { platform_networks: networks("10.1.0.0/16"), ..AddressRules::default() };
    assert_eq!(check(&rules, Owner::Platform, "http://10.1.0.1"), Ok(()));
    assert_eq!(check(&rules, Owner::Platform, "http://billing.internal"), Ok(()));
    assert_eq!(check(&rules, Owner::Platform, "https://10.2.0.1"), Err(Blocked::NotPublic));
    assert_eq!(check(&rules, Owner::Platform, "http://11.0.0.1"), Err(Blocked::NotHttps));
    assert_eq!(check(&rules, Owner::Customer, "https://10.1.0.1"), Err(Blocked::NotPublic));
}

#[test]
fn the_demo_opens_one_port_and_no_other() {
    let rules =
        AddressRules { demo_receiver: Some(([127, 0, 0, 1], 9000).into()), ..AddressRules::default() };
    assert_eq!(check(&rules, Owner::Customer, "http://127.0.0.1:9000"), Ok(()));
    assert_eq!(check(&rules, Owner::Customer, "http://127.0.0.1:9001"), Err(Blocked::NotPublic));
}

#[test]
fn a_url_is_read_as_it_was_pasted_or_refused_with_the_cause() {
    let url = parse_url("url", " HTTPS://Ação.example/a b?x=é#top\r\n").unwrap();
    assert_eq!(url.as_str(), "https://xn--ao-siap.example/a%20b?x=%C3%A9");
    refusal(parse_url("url", "example.com/hook"), "url", "such as https://");
    refusal(parse_url("url", "ftp://example.com"), "url", "must start with https://");
    refusal(parse_url("url", "https://exam\nple.com"), "url", "line break");
    refusal(parse_url("url", &format!("https://example.com/{}", "x".repeat(2048))), "url", "2048");
}

#[test]
fn a_password_that_would_end_the_host_is_refused_and_not_repeated() {
    for start in
        ["ana:2024", "ana:", "ana:pass", "ana", "ana:p@ss", "12345:2024", "ana.silva:2024", "a@b.com:x"]
    {
        for mark in ['#', '/', '?', '\\'] {
            let text = format!("https://{start}{mark}Winter@example.com/hook");
            let error = parse_new_url(Protocol::Http, "url", &text, None).expect_err(&text);
            assert!(error.message.contains("percent-encode") && !error.message.contains("Winter"), "{text}");
        }
    }
}

#[test]
fn an_at_sign_in_a_path_or_a_query_is_no_password() {
    for text in [
        "https://ana:2024%23Winter@example.com/hook",
        "https://example.com/a1@b2/hook",
        "https://example.com?to=ana@example.com",
        "https://ana:pass@example.com/hook?to=ana@example.com",
        "https://example.com:8443/@ana",
        "https://example.com:8443/users/ana@example.com",
        "https://example.com:8443/hook?to=ana@example.com",
        "http://127.0.0.1:9000/ana@example.com",
        "http://[::1]:9000/ana@example.com",
        "http://localhost:9000?to=ana@example.com",
    ] {
        assert_eq!(parse_new_url(Protocol::Http, "url", text, None), parse_url("url", text), "{text}");
    }
    let stored = parse_url("url", "http://billing:8080/ana@example.com").unwrap();
    assert!(
        parse_new_url(Protocol::Http, "url", "http://***@billing:8080/ana@example.com", Some(&stored))
            .is_ok()
    );
}

proptest! {
    #[test]
    fn no_private_address_gets_through_inside_an_ipv6_one(
        block in prop::sample::select(networks(PRIVATE_V4)),
        host: u32,
    ) {
        let IpNet::V4(block) = block else { unreachable!() };
        let address = block.network() | (Ipv4Addr::from(host) & block.hostmask());
        assert!(!is_public(address));
        let wrappers = [("::ffff:0:0", 0), ("::", 0), ("::ffff:0:0:0", 0), ("64:ff9b::", 0), ("2002::", 80)];
        for (prefix, shift) in wrappers {
            let inner = Ipv6Addr::from(u128::from(address.to_bits()) << shift);
            assert!(!is_public(prefix.parse::<Ipv6Addr>().unwrap() | inner), "{address} in {prefix}");
        }
    }
}
