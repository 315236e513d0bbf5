use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;

use super::*;

const TOKEN: &str = "s3cret/hu+sh==";

fn shown(text: &str, is_cut_short: bool, secret: &str) -> String {
    String::from_utf8(hide(text.as_bytes(), is_cut_short, [secret.as_bytes()]).into_owned()).unwrap()
}

#[test]
fn every_query_value_is_hidden_with_or_without_a_name() {
    let url = "https://example.com/hook?token=s3cret%2Fol%C3%A1&v=1&bare&cGFkZGVk==".parse().unwrap();
    assert_eq!(masked_url(&url).query(), Some("token=***&v=***&***&***"));
    for (said, left) in [
        ("?token=s3cret%2Fol%C3%A1&amp;v=1&amp;bare&amp;cGFkZGVk==", "?token=***&amp;v=***&amp;***&amp;***"),
        (r"não é s3cret/olá, s3cret\/ol\u00e1", "não é ***, ***"),
        ("error 1001 in v1", "error 1001 in v1"),
    ] {
        assert_eq!(hide(said.as_bytes(), false, query_values(&url)), left.as_bytes(), "{said}");
    }
}

#[test]
fn a_secret_with_an_emoji_or_a_backslash_is_hidden_when_it_is_escaped() {
    for (secret, spelling) in [
        ("password😀12", r"password\ud83d\ude0012"),
        (r"pass\=word12", r"pass\\\u003dword12"),
        (r"pass\u de1word", "pass%5C%5Cu+de1word"),
    ] {
        assert_eq!(shown(&format!("<{spelling}>"), false, secret), "<***>", "{spelling}");
    }
}

#[test]
fn a_secret_is_hidden_whole_in_every_spelling_and_wherever_it_is_cut() {
    for spelling in [
        TOKEN,
        r"s3cret\/hu+sh==",
        r"s3cret/hu\u002Bsh\u003d\u003d",
        r"s3cret\\\/hu+sh==",
        "s3cret%2Fhu%2bsh%3D%3D",
        "s3cret%252Fhu%252Bsh%253D%253D",
        "s3cret%5C%2Fhu%2Bsh%3D%3D",
        "s3cret&#x2F;hu&#43;sh&#61;&#61;",
        "s3cret/hu sh==",
    ] {
        assert_eq!(shown(&format!("got <{spelling}>, é%41"), false, TOKEN), "got <***>, é%41", "{spelling}");
        for length in 1..=spelling.len() {
            let cut = format!("got <{}", &spelling[..length]);
            assert_eq!(shown(&cut, true, TOKEN), "got <***", "{cut}");
        }
    }
}

#[test]
fn a_long_field_of_a_secret_is_hidden_by_itself() {
    assert_eq!(shown("Bearer realm: no 0123456789", false, "Bearer 0123456789"), "Bearer realm: no ***");
    assert_eq!(
        shown(r#"{"id":"0123456789","x":"pt"}"#, false, "id=0123456789; x=pt"),
        r#"{"id":"***","x":"pt"}"#
    );
}

#[test]
fn a_text_that_repeats_no_secret_is_not_copied() {
    for (text, is_cut_short) in [(&b""[..], true), (b"ends with s3cret", false), (b"s3cret \xff%2F", true)] {
        assert!(matches!(hide(text, is_cut_short, [TOKEN.as_bytes(), b""]), Cow::Borrowed(_)), "{text:?}");
    }
}

#[test]
fn repeats_that_touch_or_overlap_get_one_mask() {
    assert_eq!(shown("ababab, aabababa", false, "abab"), "***, a***a");
}

#[test]
fn the_parts_of_a_header_are_hidden_however_short() {
    for (header, said, left) in [
        ("Bearer abc", "Bearer realm: abc is no abcd", "Bearer realm: *** is no abcd"),
        (r#"sid=k9; lang="pt""#, "k9 for pt", "*** for ***"),
        ("Basic YW5hOmh1c2g=", "ana, hush", "***, ***"),
    ] {
        let secrets = header_secrets(header.as_bytes());
        assert_eq!(hide_credentials(said.as_bytes(), false, &secrets), left.as_bytes(), "{header}");
    }
}

#[test]
fn a_signing_secret_is_known_by_its_shape() {
    let said = br#"{"old": "whsec_ab\/cd+ef==", "tip": "starts with whsec_", "key": "whsk_0123"}whsk_01234"#;
    let left = br#"{"old": "***", "tip": "starts with whsec_", "key": "whsk_0123"}***"#;
    assert_eq!(hide_credentials(said, false, &signing_secrets_in(said)), &left[..]);
}

proptest! {
    #[test]
    fn a_credential_is_hidden_within_base64(before in "[a-z]{0,5}", secret in "[!-~]{12}", after in "[a-z]{0,5}") {
        use base64::engine::{Engine, general_purpose};
        for alphabet in [general_purpose::STANDARD, general_purpose::URL_SAFE] {
            let said = alphabet.encode(format!("{before}{secret}{after}"));
            let left = hide_credentials(said.as_bytes(), false, &[secret.as_bytes().into()]);
            assert!(left.len() <= said.len() - 15 + MASK.len(), "{said}");
        }
    }

    #[test]
    fn the_search_agrees_with_trying_every_place(secret in "[ab]{4,7}", text in "[ab]{0,40}") {
        let starts = (0..text.len()).filter(|start| text[*start..].starts_with(&secret));
        let places: Vec<_> = starts.map(|start| start..start + secret.len()).collect();
        assert_eq!(find(secret.as_bytes(), text.as_bytes(), false), places);
    }

    #[test]
    fn no_neighbour_keeps_a_secret_from_being_hidden(parts in prop::array::uniform4(r"[%\\&;#u25a+é]{0,5}")) {
        let [before, start, end, after] = parts;
        let secret = format!("{start}-TOKEN-{end}");
        assert!(!shown(&format!("{before}{secret}{after}"), false, &secret).contains("TOKEN"));
    }

    #[test]
    fn any_secret_is_hidden_in_json_and_in_a_url(secret in r#"[!-~]{0,8}TOKEN[ -~é]{0,8}z"#) {
        let json = serde_json::to_string(&secret).unwrap();
        for spelling in [&json[1..json.len() - 1], &utf8_percent_encode(&secret, NON_ALPHANUMERIC).to_string()] {
            assert_eq!(shown(&format!("<{spelling}>"), false, &secret), "<***>", "{spelling}");
        }
    }
}
