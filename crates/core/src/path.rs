//! A place in a JSON value, such as `contato.tags.0`.

use std::fmt::{self, Display};

use crate::invalid::excerpt;
use crate::json::{MAX_DEPTH, Node};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path(Vec<String>);

impl Path {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let segments: Vec<String> = text.trim().split('.').map(str::to_owned).collect();
        let is_name =
            |name: &String| !name.is_empty() && name.trim() == name && !name.contains(['{', '}', '[', ']']);
        if segments.len() > MAX_DEPTH || !segments.iter().all(is_name) {
            return Err(format!(
                "`{}` is not a path: join names and indexes with dots, as in `a.b.0`",
                excerpt(text)
            ));
        }
        Ok(Self(segments))
    }

    pub fn find<'n, 'a>(&self, root: &'n Node<'a>) -> Option<&'n Node<'a>> {
        self.0.iter().try_fold(root, |node, name| node.child(name))
    }

    /// The first name.
    pub fn root(&self) -> &str {
        &self.0[0]
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}
