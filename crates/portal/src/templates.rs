//! The templates, and the functions and filters that they use. Whatever they print is escaped.

use std::collections::HashMap;
use std::sync::Arc;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Serde};
use minijinja::{Environment, Error, UndefinedBehavior, Value};
use rust_embed::Embed;

use crate::escape::{encoded, escaped};
use crate::form::Form;
use crate::language::{Language, Words};
use crate::pager::Pager;
use crate::{Brand, files, json};

#[derive(Embed)]
#[folder = "templates"]
struct Files;

/// What a template reads, by name: `data! { page, endpoints => list.data }`.
macro_rules! data {
    ($($name:ident $(=> $value:expr)?),* $(,)?) => {
        minijinja::context! { $($name => minijinja::value::Serde($crate::templates::data!(@ $name $($value)?))),* }
    };
    (@ $name:ident) => { &$name };
    (@ $name:ident $value:expr) => { &$value };
}

pub(crate) use data;

pub struct Templates(HashMap<Language, Environment<'static>>);

impl Templates {
    pub fn new(base: &str, assets: &str, brand: &Brand) -> Self {
        let mut shared = environment();
        shared.add_global("base", base);
        shared.add_global("assets", assets);
        shared.add_global("brand", &brand.name);
        Self(Language::ALL.map(|language| (language, with_language(language, shared.clone()))).into())
    }

    pub fn render(&self, language: Language, name: &str, data: Value) -> Result<String, Error> {
        self.0[&language].get_template(&format!("{name}.html"))?.render(data)
    }
}

fn environment() -> Environment<'static> {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the usual ones"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_formatter(|out, _, value| Ok(out.write_str(&escaped(value))?));
    environment.add_filter("encoded", encoded);
    environment.add_filter("json", |text: &str| Value::from_safe_string(json::highlighted(text)));
    environment.add_filter("with", |query: &Form, changes: Kwargs| query.link_with(&changes));
    environment
        .add_filter("pager", |query: &Form, next: Option<&str>| Value::from(Serde(Pager::new(query, next))));
    for name in Files::iter() {
        let source = files::text::<Files>(&name);
        environment.add_template_owned(name, source).expect("the templates parse");
    }
    environment
}

fn with_language(language: Language, mut environment: Environment<'static>) -> Environment<'static> {
    let words = Arc::new(Words::new(language));
    let known = words.clone();
    environment.add_global("language", language.tag());
    environment.add_function("t", move |key: &str, values: Kwargs| words.say(key, &values));
    environment.add_test("translated", move |key: &str| known.has(key));
    environment.add_filter("number", move |number: f64| language.number(number));
    environment
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_that_a_template_names_is_translated() {
        let words = Words::new(Language::English);
        let sources: String = Files::iter().map(|name| files::text::<Files>(&name)).collect();
        let calls = [" t(\"", "(t(\"", "=t(\""].into_iter().flat_map(|call| sources.split(call).skip(1));
        let keys = calls.filter_map(|rest| rest.split('"').next());
        // A key that ends with a dash is completed when the page is drawn.
        let missing: Vec<_> = keys.filter(|key| !key.ends_with('-') && !words.has(key)).collect();
        assert_eq!(missing, [""; 0]);
    }

    #[test]
    fn text_stays_text_also_inside_a_translation() {
        let environment = with_language(Language::English, environment());
        let source = r#"{{ text }} {{ t("event-not-found", id=text) }}"#;
        let html = environment.render_str(source, data! { text => "<b a='\"'>&" }).unwrap();
        assert_eq!(html.matches("&lt;b a=&#39;&quot;&#39;&gt;&amp;").count(), 2, "{html}");
    }
}
