//! JSON Merge Patch (RFC 7396) that keeps key order and number spelling.

use super::{Json, Kind, Member, Node, check_depth};
use crate::Invalid;

pub fn merge_patch(target: &Json, patch: &Json) -> Result<Json, Invalid> {
    check_depth("", patch.as_str())?;
    Ok(Json::trusted(merge(&target.node(), &patch.node())))
}

fn merge(target: &Node<'_>, patch: &Node<'_>) -> String {
    match (target.kind(), patch.kind()) {
        (Kind::Object, Kind::Object) => {}
        (_, Kind::Object) => return merge(&Node::new("{}"), patch),
        _ => return patch.raw().to_owned(),
    }
    let kept = target.members().iter().filter_map(|member| match patch.child(&member.name) {
        None => Some((member.raw_name, member.value.raw().to_owned())),
        Some(change) if change.kind() == Kind::Null || is_repeated_later(member, target) => None,
        Some(change) => Some((member.raw_name, merge(&member.value, change))),
    });
    let added = (patch.members().iter())
        .filter(|member| member.value.kind() != Kind::Null && !is_repeated_later(member, patch))
        .filter(|member| target.child(&member.name).is_none())
        .map(|member| (member.raw_name, merge(&Node::new("{}"), &member.value)));
    let members: Vec<_> = kept.chain(added).map(|(name, value)| format!("{name}:{value}")).collect();
    format!("{{{}}}", members.join(","))
}

/// Whether a later member has the same name. A change is written only at the last, or a name that stands a thousand
/// times would copy the change as often.
fn is_repeated_later<'a>(member: &Member<'a>, object: &Node<'a>) -> bool {
    object.child(&member.name).is_some_and(|last| !std::ptr::eq(last, &member.value))
}
