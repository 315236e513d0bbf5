use std::time::Duration;

use proptest::prelude::*;

use super::*;

const SCHEMES: [Scheme; 3] = [Scheme::Timestamped, Scheme::Standard, Scheme::Body];
const NOW: i64 = 1_792_765_800;
const MESSAGE: Message<'_> = Message { id: "evt_1", timestamp: NOW, body: r#"{"nome":"João"}"#.as_bytes() };

/// The bytes 0 to 31.
const SECRET: &str = "whsec_AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";
const PUBLIC_KEY: &str = "whpk_A6EHv/POEL4dcN0Y50vAmWfk1jCbpQ1fHdyGZBJVMbg=";

fn key(scheme: Scheme, secret: &str) -> Key {
    Key::new(scheme, secret).unwrap()
}

fn private_key() -> Key {
    key(Scheme::Standard, &SECRET.replace("whsec", "whsk"))
}

fn signed(scheme: Scheme) -> String {
    scheme.sign(&[&key(scheme, SECRET)], MESSAGE)
}

fn received(signature: &str) -> Received<'_> {
    Received { signature, id: Some(MESSAGE.id), timestamp: Some("1792765800"), body: MESSAGE.body }
}

fn verify_with(scheme: Scheme, key: &Key, received: Received<'_>, now: i64) -> Result<(), VerifyError> {
    scheme.verify(key, received, now, Duration::from_secs(300)).map(drop)
}

fn verify(scheme: Scheme, received: Received<'_>) -> Result<(), VerifyError> {
    verify_with(scheme, &key(scheme, SECRET), received, NOW)
}

#[test]
fn signatures_are_those_that_nodes_crypto_module_makes() {
    assert_eq!(
        SCHEMES.map(signed),
        [
            "t=1792765800,v1=f052a09d24485845b2bd2f2131331df148dae15fce60cd07960ee7f1f8777b67",
            "v1,MPF2ebEvluVStckBw3eRzehHOidUjysoD2AX14bBrrY=",
            "sha256=c97e40117c516936bf86f309464cc8a663bab43ebb839d6574d7f57bae0c7cf0",
        ]
    );
    assert_eq!(
        Scheme::Standard.sign(&[&private_key()], MESSAGE),
        "v1a,EqUjNzirqPpTFNSNehZ8yq0HgMXHKbcnpIA3K/S2pNbguGR4xuKA8nm5ijgk1VoVJfaMeiZpf6DOEitQXL9/Dg=="
    );
}

#[test]
fn a_digest_is_written_in_its_own_form_and_read_in_no_other() {
    let key = key(Scheme::Body, SECRET);
    let forms = [
        ("", Encoding::Hex, "c97e40117c516936bf86f309464cc8a663bab43ebb839d6574d7f57bae0c7cf0"),
        ("", Encoding::Base64, "yX5AEXxRaTa/hvMJRkzIpmO6tD67g51ldNf1e64MfPA="),
        ("v1,", Encoding::Base64, "v1,yX5AEXxRaTa/hvMJRkzIpmO6tD67g51ldNf1e64MfPA="),
    ];
    for (prefix, encoding, header) in forms {
        let form = DigestForm { prefix, encoding };
        assert_eq!(form.sign(&[&key], MESSAGE.body), header);
        assert!(form.verify(&key, header, MESSAGE.body).is_ok());
        assert_eq!(form.verify(&key, header, b"{}").err(), Some(VerifyError::Mismatch));
        let expected = VerifyError::NoSignature(format!("{prefix}<{}>", encoding.name()));
        assert_eq!(form.verify(&key, &signed(Scheme::Body), MESSAGE.body).err(), Some(expected));
    }
}

#[test]
fn nothing_verifies_where_nothing_is_signed() {
    assert_eq!(signed(Scheme::Unsigned), "");
    for header in [String::new(), signed(Scheme::Body)] {
        assert_eq!(verify(Scheme::Unsigned, received(&header)), Err(VerifyError::Unsigned));
    }
}

#[test]
fn a_public_key_verifies_and_cannot_sign() {
    let public = key(Scheme::Standard, PUBLIC_KEY);
    let signature = Scheme::Standard.sign(&[&private_key()], MESSAGE);
    let check = |received| verify_with(Scheme::Standard, &public, received, NOW);
    assert_eq!(private_key().public_key().unwrap(), PUBLIC_KEY);
    assert_eq!(check(received(&signature)), Ok(()));
    assert_eq!(check(Received { body: b"{}", ..received(&signature) }), Err(VerifyError::Mismatch));
    assert!(!public.can_sign());
}

#[test]
fn a_standard_secret_needs_neither_prefix_nor_padding_but_must_decode() {
    let bare = key(Scheme::Standard, SECRET.trim_start_matches("whsec_").trim_end_matches('='));
    assert_eq!(Scheme::Standard.sign(&[&bare], MESSAGE), signed(Scheme::Standard));
    let error = |scheme, secret| Key::new(scheme, secret).err();
    assert_eq!(error(Scheme::Standard, "any old words"), Some(SecretError::NotBase64));
    assert_eq!(error(Scheme::Standard, "whsk_AAAA"), Some(SecretError::NotEd25519));
    assert_eq!(error(Scheme::Standard, "whsec_"), Some(SecretError::Empty));
    assert_eq!(error(Scheme::Timestamped, ""), Some(SecretError::Empty));
}

#[test]
fn either_of_two_keys_verifies_except_where_there_is_room_only_for_the_last() {
    for scheme in SCHEMES {
        let ours = key(scheme, SECRET);
        let other = key(scheme, "whsec_b3RoZXI=");
        let accepts = |keys: &[&Key]| verify(scheme, received(&scheme.sign(keys, MESSAGE))).is_ok();
        assert!(accepts(&[&other, &ours]) && !accepts(&[&other]));
        assert_eq!(accepts(&[&ours, &other]), scheme != Scheme::Body);
    }
}

#[test]
fn the_tolerance_holds_in_both_directions() {
    for scheme in [Scheme::Timestamped, Scheme::Standard] {
        let at = |now| verify_with(scheme, &key(scheme, SECRET), received(&signed(scheme)), now);
        assert_eq!([NOW - 300, NOW + 300].map(at), [Ok(()), Ok(())]);
        assert_eq!([NOW - 301, NOW + 301].map(at), [301, 301].map(|drift| Err(VerifyError::Stale(drift))));
    }
}

#[test]
fn a_refusal_says_what_is_missing_or_wrong() {
    let timestamped = signed(Scheme::Timestamped);
    let standard = signed(Scheme::Standard);
    let (time, signature) = timestamped.split_once(',').unwrap();
    let check = |header: &str| verify(Scheme::Timestamped, received(header));
    assert_eq!(check(&format!(" v0=ab, {signature} , {time}")), Ok(()));
    assert_eq!(check(signature), Err(VerifyError::NoTimestamp));
    assert_eq!(check(time), Err(VerifyError::NoSignature("t=<unix>,v1=<hex>".into())));
    assert_eq!(check(&format!("t={},{signature}", NOW + 1)), Err(VerifyError::Mismatch));
    assert_eq!(check(&timestamped[..timestamped.len() - 2]), Err(VerifyError::Mismatch));
    let with_id = |id| verify(Scheme::Standard, Received { id, ..received(&standard) });
    assert_eq!([None, Some("evt_2")].map(with_id), [Err(VerifyError::NoId), Err(VerifyError::Mismatch)]);
}

#[test]
fn only_the_first_eight_signatures_are_tried() {
    let after =
        |decoys| verify(Scheme::Standard, received(&("v1,AAAA ".repeat(decoys) + &signed(Scheme::Standard))));
    assert_eq!([7, 8].map(after), [Ok(()), Err(VerifyError::Mismatch)]);
}

proptest! {
    #[test]
    fn a_signature_vouches_for_every_bit_of_the_body(
        body in prop::collection::vec(any::<u8>(), 1..200),
        place: prop::sample::Index,
        bit in 0..8_u32,
    ) {
        let mut changed = body.clone();
        changed[place.index(body.len())] ^= 1_u8 << bit;
        for scheme in SCHEMES {
            let signature = scheme.sign(&[&key(scheme, SECRET)], Message { body: &body, ..MESSAGE });
            let check = |body| verify(scheme, Received { body, ..received(&signature) });
            assert_eq!([check(&body), check(&changed)], [Ok(()), Err(VerifyError::Mismatch)]);
        }
    }

    #[test]
    fn no_made_up_header_is_accepted(
        header in r"(t=|v1=|v1,|v1a,|sha256=|[, =]|-?[0-9]{1,20}|[0-9a-f]{64}|[A-Za-z0-9+/]{43}=|[A-Z]{85}A==|\PC){0,12}",
        timestamp in r"-?[0-9]{1,20}|\PC{0,3}",
        now: i64,
    ) {
        let keys = SCHEMES.map(|scheme| (scheme, key(scheme, SECRET)));
        for (scheme, key) in keys.into_iter().chain([(Scheme::Standard, key(Scheme::Standard, PUBLIC_KEY))]) {
            let verdict = verify_with(scheme, &key, Received { timestamp: Some(&timestamp), ..received(&header) }, now);
            assert!(!matches!(verdict, Ok(()) | Err(VerifyError::Stale(_))));
        }
    }
}
