//! Which addresses a customer may give, and the one spelling by which they are compared.

use pombo_core::Invalid;
use url::Host;

/// RFC 5321's limit on a path, less its brackets.
const MAX_BYTES: usize = 254;

/// The address in lower case, with its domain in ASCII. It is a plain one: no name, no quotes, no IP address, and no
/// route through another host.
pub fn canonical_address(text: &str) -> Result<String, Invalid> {
    let refuse = |why: &str| Invalid::new("", why);
    let malformed = || refuse("must be one mail address, such as ana@example.com");
    let (user, domain) = text.trim().split_once('@').ok_or_else(malformed)?;
    if !user.is_ascii() {
        return Err(refuse("must have only ASCII before the @, since many mail servers take nothing else"));
    }
    // The parser of hosts would decode a `%`.
    let is_plain = !text.contains(['"', '%', '!']);
    let domain = match Host::parse(domain) {
        Ok(Host::Domain(domain)) if is_plain && is_host_name(&domain) => domain,
        _ => return Err(malformed()),
    };
    let address =
        lettre::Address::new(user.to_ascii_lowercase(), domain).map_err(|_| malformed())?.to_string();
    if address.len() > MAX_BYTES {
        return Err(refuse(&format!("must be at most {MAX_BYTES} characters")));
    }
    Ok(address)
}

fn is_host_name(domain: &str) -> bool {
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    domain.contains('.') && domain.split('.').all(is_label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_an_address_comes_to_one() {
        for (typed, canonical) in [
            (" Ana.Souza+ops@Example.COM ", "ana.souza+ops@example.com"),
            ("o'neil@example.com", "o'neil@example.com"),
            ("ana@AÇAÍ.com.br", "ana@xn--aa-4iaz.com.br"),
        ] {
            assert_eq!(canonical_address(typed).unwrap(), canonical);
        }
    }

    #[test]
    fn nothing_but_one_plain_address_passes() {
        let long = format!("{}@{}.com", "a".repeat(64), ["b".repeat(60).as_str(); 4].join("."));
        for text in [
            "",
            "ana",
            "ana@",
            "@example.com",
            "ana@example",
            "ana@example..com",
            "ana@example.com.",
            "ana@example.com,",
            "ana@example.com;",
            "ana souza@example.com",
            "ana..souza@example.com",
            "joão@example.com",
            "Ana <ana@example.com>",
            "mailto:ana@example.com",
            "ana@example.com, bia@example.com",
            "ana@example.com\r\nBcc: bia@example.com",
            "ana\r\n@example.com",
            "ana\0@example.com",
            "\"ana\"@example.com",
            "ana%example.org@example.com",
            "ana@127.0.0.1",
            "ana@[::1]",
            &long,
        ] {
            assert!(canonical_address(text).is_err(), "{text}");
        }
    }
}
