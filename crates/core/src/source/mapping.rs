//! A source's template, which maps a message to an event.

use crate::event::field_index;
use crate::json::{Kind, Node};
use crate::path::Path;
use crate::template::Template;
use crate::{Invalid, Json};

#[derive(Clone, Debug)]
pub(super) struct Mapping(Vec<(String, Field)>);

/// One member of a source's template. The kinds differ in what a path that finds nothing does to them.
#[derive(Clone, Debug)]
enum Field {
    /// `tenant`, `type` and `id`: the message is rejected.
    Identity(Template),
    /// The message is rejected only if no path finds anything, since then nothing of it would be delivered.
    Data(Template),
    /// The path is null, as in any template.
    Context(Template),
    /// The field is left out, where it would otherwise be half a key, shared by unrelated events.
    Optional(Template),
    /// A list of `subjects`: that item is left out.
    List(Vec<Template>),
}

impl Field {
    fn compile(name: &str, value: &Node<'_>) -> Result<Self, Invalid> {
        let compile = |value: &Node<'_>| Template::compile(&value.to_json());
        Ok(match name {
            "tenant" | "type" | "id" => Self::Identity(compile(value)?),
            "data" => Self::Data(compile(value)?),
            "context" => Self::Context(compile(value)?),
            _ if value.kind() == Kind::Array => {
                Self::List(value.items().iter().map(compile).collect::<Result<_, _>>()?)
            }
            _ => Self::Optional(compile(value)?),
        })
    }

    /// The field's value, as JSON text. A null is a field that is left out.
    fn render(&self, scope: &Node<'_>) -> Result<String, Invalid> {
        let is_absent = |path: &&Path| path.find(scope).is_none_or(|found| found.kind() == Kind::Null);
        let is_blank = |path: &Path| path.find(scope).is_some_and(|found| found.raw() == r#""""#);
        let is_whole =
            |template: &&Template| !template.paths().any(|path| is_absent(&path) || is_blank(path));
        let render = |template: &Template| template.render(scope).map(Json::into_string);
        let (template, lacking) = match self {
            Self::Identity(template) => (template, template.paths().find(is_absent)),
            Self::Data(template) => {
                let finds_nothing = template.paths().all(|path| path.find(scope).is_none());
                (template, template.paths().next().filter(|_| finds_nothing))
            }
            Self::Optional(template) if !is_whole(&template) => return Ok("null".to_owned()),
            Self::Optional(template) | Self::Context(template) => (template, None),
            Self::List(items) => {
                let items: Vec<_> = items.iter().filter(is_whole).map(render).collect::<Result<_, _>>()?;
                return Ok(format!("[{}]", items.join(",")));
            }
        };
        match lacking {
            Some(path) => Err(Invalid::new("", format!("the message has no `{path}`"))),
            None => render(template),
        }
    }
}

impl Mapping {
    pub fn compile(source: &str, roots: &[&str], generate_ids: bool) -> Result<Self, Invalid> {
        let json = Json::parse(source.as_bytes())?;
        Template::compile(&json)?.check_roots(roots)?;

        let node = json.node();
        for member in node.members() {
            field_index(&member.name)?;
        }
        if let Some(field) = ["tenant", "type", "data"].into_iter().find(|field| node.child(field).is_none())
        {
            return Err(Invalid::new(field, "is required"));
        }
        if node.child("id").is_some() == generate_ids {
            return Err(Invalid::new("id", "give either this or `generate_ids = true`"));
        }
        let fields: Vec<_> = (node.members().iter())
            .map(|member| Ok((member.name.to_string(), Field::compile(&member.name, &member.value)?)))
            .collect::<Result<_, Invalid>>()?;
        for (name, field) in &fields {
            let Field::Identity(template) = field else { continue };
            // With one id for all, every message after the first would be dropped as a duplicate.
            let wants_path = name == "id" || node.child(name).is_some_and(|value| value.raw().contains('{'));
            if wants_path && template.paths().next().is_none() {
                return Err(Invalid::new(
                    name,
                    "has no path; write one in double braces, as `{{message_id}}`",
                ));
            }
        }
        Ok(Self(fields))
    }

    /// The event as JSON. `judge` decides what becomes of a field that could not be made.
    pub fn document(
        &self,
        scope: &Node<'_>,
        judge: impl Fn(&str, Result<String, Invalid>) -> Result<String, Invalid>,
    ) -> Result<Json, Invalid> {
        let members: Vec<_> = (self.0.iter())
            .map(|(name, field)| Ok(format!("\"{name}\":{}", judge(name, field.render(scope))?)))
            .collect::<Result<_, Invalid>>()?;
        Ok(Json::trusted(format!("{{{}}}", members.join(","))))
    }
}
