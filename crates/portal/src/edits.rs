//! Saves only the settings that the reader has edited, so that a form that has long been open undoes nobody's work.
//!
//! A form carries a digest of each setting as it was drawn, in its field `drawn`. That tells who has changed a setting
//! since: the reader, someone else, or both.

use pombo_core::{Fault, Invalid};
use sha2::{Digest, Sha256};

use crate::form::Form;

const DRAWN: &str = "drawn";
const DIGEST_BYTES: usize = 8;

/// The fields that make one setting. The first names it, and is marked in a conflict.
pub type Setting = &'static [&'static str];

/// The settings of one form.
pub struct Edits(pub &'static [Setting]);

impl Edits {
    /// The form to draw for what is stored.
    pub fn begin(&self, stored: Form) -> Form {
        let digests = (self.0.iter())
            .fold(Form::default(), |all, setting| all.with(setting[0], Some(digest(&stored, setting))));
        stored.with(DRAWN, Some(digests.encoded()))
    }

    /// The form to save: `typed`, with each setting that the reader left alone as it is stored now.
    ///
    /// A setting that both have changed is refused once. `typed` notes that, so that its next save replaces the setting.
    pub fn merge(&self, typed: &mut Form, stored: &Form) -> Result<Form, Invalid> {
        let drawn = Form::parse(typed.text(DRAWN).as_bytes());
        let mut merged = typed.clone();
        for setting in self.0 {
            let name = setting[0];
            let Some(then) = drawn.optional(name) else { continue };
            let [ours, theirs] = [digest(typed, setting), digest(stored, setting)];
            if ours == then {
                merged = setting.iter().fold(merged, |form, field| form.with(field, stored.optional(field)));
            } else if theirs != then && theirs != ours {
                *typed = typed.clone().with(DRAWN, Some(drawn.with(name, Some(theirs)).encoded()));
                let message = "was changed elsewhere since the page was opened";
                return Err(Invalid::new(name, message).because(Fault::Conflict));
            }
        }
        Ok(merged)
    }
}

/// Leaves out what a browser and [`Form::parse`] change in a text that nobody has touched.
fn digest(form: &Form, setting: Setting) -> String {
    let texts = setting.iter().map(|field| form.text(field).trim().replace('\r', ""));
    let digest = texts.fold(Sha256::new(), |digest, text| digest.chain_update(text).chain_update([0]));
    hex::encode(&digest.finalize()[..DIGEST_BYTES])
}

#[cfg(test)]
mod tests {
    use super::*;

    const EDITS: Edits = Edits(&[&["a"], &["b", "c"]]);

    fn form(fields: &str) -> Form {
        Form::parse(fields.as_bytes())
    }

    #[test]
    fn a_setting_that_was_left_alone_follows_what_is_stored() {
        let drawn = EDITS.begin(form("a=1").with("b", Some("x\r\ny\n")));
        let mut typed = form(&drawn.with("a", Some("mine")).encoded());
        let merged = EDITS.merge(&mut typed, &form("a=1&c=theirs")).unwrap();
        assert_eq!(["a", "b", "c"].map(|name| merged.text(name)), ["mine", "", "theirs"]);
    }

    #[test]
    fn each_conflict_is_refused_once_and_the_same_change_is_none() {
        let mut typed = EDITS.begin(form("a=1&b=1")).with("a", Some("mine")).with("c", Some("mine"));
        assert!(EDITS.merge(&mut typed, &form("a=mine&b=1")).is_ok());

        let stored = form("a=theirs&b=theirs");
        assert_eq!(EDITS.merge(&mut typed, &stored).unwrap_err().field, "a");
        assert_eq!(EDITS.merge(&mut typed, &stored).unwrap_err().field, "b");
        assert_eq!(EDITS.merge(&mut typed, &stored).unwrap().text("a"), "mine");
    }
}
