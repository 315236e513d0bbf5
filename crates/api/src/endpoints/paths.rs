//! Refuses a path of a filter or a template that no event could fill, since it would silently find nothing, and a
//! template that repeats a key, since a receiver would silently drop one of the values.

use std::collections::HashSet;

use pombo_core::endpoint::{Format, Settings};
use pombo_core::json::{Kind, Node};
use pombo_core::path::Path;
use pombo_core::profile::Profile;
use pombo_core::{Invalid, Json};

/// Judges only what this save changes, so that an endpoint that has such a path can still be edited or paused.
pub(super) fn check_paths(old: Option<&Settings>, new: &Settings, format: &Format) -> Result<(), Invalid> {
    if let Some(template) = &new.template {
        check_keys(old.and_then(|old| old.template.as_ref()), template)?;
    }
    let old = old.filter(|old| old.profile == new.profile);
    if let Some(filter) = &format.filter
        && !old.is_some_and(|old| is_same(&old.filter, &new.filter))
    {
        check_each("filter", filter.paths(), &format.profile)?;
    }
    if let Some(template) = &format.template
        && !old.is_some_and(|old| is_same(&old.template, &new.template))
    {
        check_each("template", template.paths().collect(), &format.profile)?;
    }
    Ok(())
}

/// Compares by value, since the portal sends filters and templates back with its own indentation.
fn is_same(old: &Option<Json>, new: &Option<Json>) -> bool {
    old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| old.same_as(new))
}

fn check_keys(old: Option<&Json>, new: &Json) -> Result<(), Invalid> {
    let Some(key) = repeated_key(&new.node()) else { return Ok(()) };
    // To `same_as`, only the last of a repeated key counts, so a template can gain a repeat and be the same.
    if old.is_some_and(|old| old.same_as(new) && repeated_key(&old.node()).as_ref() == Some(&key)) {
        return Ok(());
    }
    Err(Invalid::new("template", format!("has the key `{key:.255}` twice in one object")))
}

fn repeated_key(node: &Node<'_>) -> Option<String> {
    let mut names = HashSet::new();
    if let Some(member) = node.members().iter().find(|member| !names.insert(&member.name)) {
        return Some(member.name.to_string());
    }
    node.members().iter().map(|member| &member.value).chain(node.items()).find_map(repeated_key)
}

fn check_each(field: &str, paths: Vec<&Path>, profile: &Profile) -> Result<(), Invalid> {
    let source = Json::parse(profile.definition.body.as_bytes())?;
    let body = source.node();
    let Some(lost) = paths.iter().map(ToString::to_string).find(|path| !can_find(&body, path)) else {
        return Ok(());
    };
    let message = format!(
        "`{lost:.255}` is not in the body of the profile `{}`, whose paths start with: {}",
        profile.name,
        starts(&body).join(", ")
    );
    Err(Invalid::new(field, message))
}

/// `body` is the profile's template, whose own names are the same for every event.
fn can_find(body: &Node<'_>, path: &str) -> bool {
    let mut node = body;
    for name in path.split('.') {
        match node.child(name) {
            Some(child) => node = child,
            None => return may_hold_any_name(node),
        }
    }
    true
}

fn may_hold_any_name(node: &Node<'_>) -> bool {
    let is_payload = |text: &str| {
        let path = text.strip_prefix("{{").and_then(|rest| rest.strip_suffix("}}"));
        path.is_some_and(|path| matches!(path.trim().split('.').next(), Some("data" | "context")))
    };
    node.text().is_some_and(|text| is_payload(&text))
        || node.members().iter().any(|member| member.name.contains("{{"))
}

/// The path of each of the template's own values.
fn starts(node: &Node<'_>) -> Vec<String> {
    let members = node.members().iter().map(|member| (member.name.to_string(), &member.value));
    let items = node.items().iter().enumerate().map(|(index, item)| (index.to_string(), item));
    let of_child = |(name, child): (String, &Node<'_>)| match child.kind() {
        Kind::Object | Kind::Array => starts(child).iter().map(|rest| format!("{name}.{rest}")).collect(),
        _ => vec![name],
    };
    members.chain(items).flat_map(of_child).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_key_is_refused_at_any_depth_unless_it_was_stored_so() {
        let json = |text: &str| Json::parse(text.as_bytes()).unwrap();
        let repeating = json(r#"{"a": [{"b": 1, "\u0062": 2}]}"#);
        assert_eq!(check_keys(None, &repeating).unwrap_err().message, "has the key `b` twice in one object");
        assert!(check_keys(Some(&json(r#"{"a": [{"b": 2}]}"#)), &repeating).is_err());
        assert!(check_keys(Some(&json(r#"{"a": [{"b": 1, "b": 3}]}"#)), &repeating).is_err());
        assert_eq!(check_keys(Some(&json(r#"{"a":[{"b":1,"b":2}]}"#)), &repeating), Ok(()));
        assert_eq!(check_keys(None, &json(r#"{"a": {"a": 1}, "A": [{"b": 1}, {"b": 2}]}"#)), Ok(()));
    }

    #[test]
    fn a_path_goes_on_only_where_the_event_decides_the_names() {
        let source =
            br#"{"id": "{{id}}", "a": [{"b": "{{ data.x }}"}], "by": {"{{type}}": 1}, "c": "n={{data}}"}"#;
        let source = Json::parse(source).unwrap();
        for path in ["id", "a", "a.0.b", "a.0.b.any.1", "by.paid", "c"] {
            assert!(can_find(&source.node(), path), "{path}");
        }
        for path in ["total", "ID", "id.length", "a.1", "a.0.total", "c.total"] {
            assert!(!can_find(&source.node(), path), "{path}");
        }
        assert!(can_find(&Json::of("{{data}}").node(), "total"));
    }
}
