//! A place in a JSON value, such as `contato.tags.0`.

use std::fmt::{self, Display};

use crate::Invalid;
use crate::invalid::excerpt;
use crate::json::{MAX_DEPTH, Node};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path(Vec<String>);

impl Path {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let segments: Vec<String> = text.trim().split('.').map(str::to_owned).collect();
        if segments.len() > MAX_DEPTH || !segments.iter().all(|name| Self::can_reach(name)) {
            return Err(format!(
                "`{}` is not a path: join names and indexes with dots, as in `a.b.0`",
                excerpt(text)
            ));
        }
        Ok(Self(segments))
    }

    /// Whether a path can go through a member of this name.
    pub fn can_reach(name: &str) -> bool {
        !name.is_empty() && name.trim() == name && !name.contains(['.', '{', '}', '[', ']'])
    }

    pub fn find<'n, 'a>(&self, root: &'n Node<'a>) -> Option<&'n Node<'a>> {
        self.0.iter().try_fold(root, |node, name| node.child(name))
    }

    /// The path's names, with the spellings of an index, such as `1` and `01`, made alike.
    pub(crate) fn canonical(&self) -> Vec<String> {
        self.0
            .iter()
            .map(|name| name.parse::<usize>().map_or_else(|_| name.clone(), |index| index.to_string()))
            .collect()
    }

    /// Refuses a path that starts with none of the names on offer, since it could never find anything.
    pub(crate) fn check_root(&self, roots: &[&str]) -> Result<(), Invalid> {
        if roots.contains(&self.root()) {
            return Ok(());
        }
        Err(Invalid::new("", format!("`{self}` must start with one of: {}", roots.join(", "))))
    }

    pub(crate) fn start_at(&mut self, root: &str) {
        if self.root() != root {
            self.0.insert(0, root.to_owned());
        }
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::samples::json;

    #[test]
    fn a_path_goes_through_names_and_indexes() {
        let body = json(r#"{"tags": ["a", {"0": "b"}], "full name": null}"#);
        let find = |path| Path::parse(path).unwrap().find(&body.node()).map(|found| found.raw().to_owned());
        assert_eq!(
            [" tags.0 ", "tags.1.0", "full name"].map(|path| find(path).unwrap()),
            ["\"a\"", "\"b\"", "null"]
        );
        for missing in
            ["Tags", "tags.2", "tags.-1", "tags.length", "tags.0.0", "tags.99999999999999999999999"]
        {
            assert_eq!(find(missing), None, "{missing}");
        }
    }

    #[test]
    fn other_notations_are_refused() {
        for text in ["", ".a", "a.", "a..b", "a[0]", "a. b", "{a}", &["a"; MAX_DEPTH + 1].join(".")] {
            assert!(Path::parse(text).unwrap_err().contains("is not a path"), "{text}");
        }
    }
}
