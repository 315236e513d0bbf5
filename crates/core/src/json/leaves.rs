//! Flattens a value, for the formats that have no nesting.

use std::borrow::Cow;
use std::ops::ControlFlow;

use super::{Kind, Node};

impl<'a> Node<'a> {
    /// Visits each string, number, boolean and null, in order, with the names and indexes that lead to it. It is given
    /// as text, in which a null is empty.
    pub(crate) fn visit_leaves(
        &self,
        mut visit: impl FnMut(&[Cow<'a, str>], &str) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        self.visit_from(&mut Vec::new(), &mut visit)
    }

    fn visit_from(
        &self,
        path: &mut Vec<Cow<'a, str>>,
        visit: &mut impl FnMut(&[Cow<'a, str>], &str) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        match self.kind() {
            Kind::Null => return visit(path, ""),
            Kind::String => return visit(path, &self.text().unwrap_or_default()),
            Kind::Boolean | Kind::Number => return visit(path, self.raw()),
            Kind::Object | Kind::Array => {}
        }
        let members = self.members().iter().map(|member| (member.name.clone(), &member.value));
        let items = self.items().iter().enumerate().map(|(index, item)| (index.to_string().into(), item));
        for (name, child) in members.chain(items) {
            path.push(name);
            child.visit_from(path, visit)?;
            path.pop();
        }
        ControlFlow::Continue(())
    }
}
