//! JSON Merge Patch (RFC 7396) that keeps key order and number spelling.

use super::{Json, Kind, Node, check_depth};
use crate::Invalid;

pub fn merge_patch(target: &Json, patch: &Json) -> Result<Json, Invalid> {
    check_depth("", patch.as_str())?;
    Ok(Json::trusted(merge(&target.node(), &patch.node())))
}

fn merge(target: &Node<'_>, patch: &Node<'_>) -> String {
    if patch.kind() != Kind::Object {
        return patch.raw().to_owned();
    }
    let (present, changes) = (target.by_name(), patch.by_name());
    let kept = target.members().iter().filter_map(|member| match changes.get(member.name.as_ref()) {
        None => Some((member.raw_name, member.value.raw().to_owned())),
        Some(change) if change.kind() == Kind::Null => None,
        Some(change) => Some((member.raw_name, merge(&member.value, change))),
    });
    let added = (patch.members().iter())
        .filter(|member| !present.contains_key(member.name.as_ref()) && member.value.kind() != Kind::Null)
        .map(|member| (member.raw_name, merge(&Node::new("null"), &member.value)));
    let members: Vec<_> = kept.chain(added).map(|(name, value)| format!("{name}:{value}")).collect();
    format!("{{{}}}", members.join(","))
}
