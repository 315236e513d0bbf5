use super::*;
use crate::samples::keyring;

#[test]
fn a_sealed_value_is_unreadable_never_repeats_and_opens_only_for_its_owner() {
    let keyring = keyring();
    let long = "a secret ".repeat(1000);
    for compression in [Compression::None, Compression::Quick, Compression::Thorough] {
        for plain in ["", "a secret", &long] {
            let sealed = keyring.seal("acme", plain.as_bytes(), compression);

            assert_eq!(keyring.open("acme", &sealed).unwrap(), plain.as_bytes());
            assert!(is_sealed(&sealed) && !String::from_utf8_lossy(&sealed).contains("secret"));
            assert_ne!(sealed, keyring.seal("acme", plain.as_bytes(), compression));
            assert_eq!(keyring.open("other", &sealed), Err(Unreadable));
        }
    }
    assert!(keyring.seal("acme", long.as_bytes(), Compression::Quick).len() < 100);
}

#[test]
fn a_value_that_was_changed_or_cut_does_not_open() {
    let keyring = keyring();
    let sealed = keyring.seal("acme", b"a secret", Compression::None);
    for place in 0..sealed.len() {
        let mut changed = sealed.clone();
        changed[place] ^= 3;
        assert_eq!(keyring.open("acme", &changed), Err(Unreadable), "{place}");
        assert_eq!(keyring.open("acme", &sealed[..place]), Err(Unreadable), "{place}");
    }
}

#[test]
fn a_new_key_seals_while_the_old_one_still_opens_and_hashes_stay() {
    let keyring = keyring();
    let by_old = keyring.seal("acme", b"a", Compression::None);
    let hash = keyring.hash("acme", "ana");

    keyring.add(2, &DataKey::random());
    keyring.set_current(2);

    let by_new = keyring.seal("acme", b"a", Compression::None);
    assert_eq!([key_of(&by_old), key_of(&by_new)], [Ok(1), Ok(2)]);
    assert!(keyring.open("acme", &by_old).is_ok() && keyring.open("acme", &by_new).is_ok());
    assert_eq!(keyring.hash("acme", "ana"), hash);
    assert_ne!(keyring.hash("acm", "eana"), hash);
}

/// The values were worked out apart from this code. If this fails, what is stored could no longer be read.
#[test]
fn the_format_is_pinned() {
    let sealed =
        hex::decode("01000107070707070707070707070707070707ceaff4ae4f60bd9df0880dce6f4e1b0c149fe3edd93a6249")
            .unwrap();
    assert_eq!(keyring().open("acme", &sealed).unwrap(), b"a secret");
    assert_eq!(keyring().hash("acme", "ana"), 3023497745665643093);
}
