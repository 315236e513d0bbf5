//! Finds what a document says is sent: OpenAPI's webhooks, or AsyncAPI's messages.

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::document::Document;

pub struct Message<'a> {
    pub description: Option<String>,
    /// The schema and an example of the whole body.
    pub body: Option<&'a Value>,
    pub example: Option<&'a Value>,
    pub deprecated: Option<bool>,
    pub notes: Vec<String>,
}

/// Each message with its name.
type Found<'a> = Vec<(String, Result<Message<'a>>)>;

pub fn find(document: &Document) -> Result<Found<'_>> {
    let root = &document.0;
    if let Some(version) = root.get("asyncapi") {
        return match version.to_string().trim_matches('"').split('.').next() {
            Some("2") => asyncapi_2(document),
            Some("3") => asyncapi_3(document),
            _ => bail!("it is AsyncAPI {version}, and only 2 and 3 are known"),
        };
    }
    if root.get("openapi").is_none() {
        bail!("it has neither `openapi` nor `asyncapi` at its top");
    }
    let webhooks = ["webhooks", "x-webhooks"].into_iter().flat_map(|key| members(&root[key]));
    Ok(webhooks.map(|(name, item)| (name.clone(), webhook(document, item))).collect())
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn present(value: &Value) -> Option<&Value> {
    Some(value).filter(|value| !value.is_null())
}

fn webhook<'a>(document: &'a Document, item: &'a Value) -> Result<Message<'a>> {
    let operations = ["post", "put", "patch"].map(|method| document.field(item, method));
    let operations = operations.into_iter().collect::<Result<Vec<_>>>()?;
    let operation = operations.into_iter().find_map(present).context("it has no `post`, `put` or `patch`")?;
    let request = &operation["requestBody"];
    let content = document.field(request, "content")?;
    let media = members(content).find(|(media_type, _)| media_type.contains("json")).map(|(_, media)| media);
    let mut notes = Vec::new();
    if media.is_none() && !content.is_null() {
        notes.push("its body is not JSON, so it has no schema".to_owned());
    }
    let media = media.unwrap_or(&Value::Null);
    let named_example =
        members(&media["examples"]).next().map(|(_, example)| document.field(example, "value"));
    let about = [operation, item, request, &media["schema"]];
    Ok(Message {
        description: description(document, &about)?,
        body: present(&media["schema"]),
        example: present(&media["example"]).or(named_example.transpose()?.and_then(present)),
        deprecated: deprecated(document, &about)?,
        notes,
    })
}

/// In version 2, `subscribe` is what the application sends. A document with none is taken to mean that by `publish`.
fn asyncapi_2(document: &Document) -> Result<Found<'_>> {
    let mut found = Vec::new();
    for direction in ["subscribe", "publish"] {
        for (address, channel) in members(&document.0["channels"]) {
            let operation = document.field(channel, direction)?;
            let Some(message) = present(&operation["message"]) else { continue };
            match document.field(message, "oneOf").ok().and_then(Value::as_array) {
                Some(choices) => found.extend(
                    choices
                        .iter()
                        .map(|each| named(document, each, operation, last_segment(each).unwrap_or(address))),
                ),
                None => found.push(named(document, message, operation, address)),
            }
        }
        if !found.is_empty() {
            break;
        }
    }
    Ok(found)
}

/// The messages of the operations that send. A document with none gives those of every channel.
fn asyncapi_3(document: &Document) -> Result<Found<'_>> {
    let of_channel = |channel, operation| -> Result<Found<'_>> {
        let messages = members(document.field(channel, "messages")?);
        Ok(messages.map(|(key, message)| named(document, message, operation, key)).collect())
    };
    let mut found = Vec::new();
    for (key, operation) in members(&document.0["operations"]) {
        if document.field(operation, "action")? != "send" {
            continue;
        }
        match document.field(operation, "messages")?.as_array() {
            Some(messages) => found.extend(
                messages
                    .iter()
                    .map(|each| named(document, each, operation, last_segment(each).unwrap_or(key))),
            ),
            None => found.extend(of_channel(document.field(operation, "channel")?, operation)?),
        }
    }
    if found.is_empty() {
        for (_, channel) in members(&document.0["channels"]) {
            found.extend(of_channel(channel, &Value::Null)?);
        }
    }
    Ok(found)
}

fn last_segment(reference: &Value) -> Option<&str> {
    reference["$ref"].as_str()?.rsplit('/').next()
}

fn named<'a>(
    document: &'a Document,
    message: &'a Value,
    operation: &'a Value,
    fallback: &str,
) -> (String, Result<Message<'a>>) {
    let own = ["name", "messageId"].into_iter().find_map(|key| document.field(message, key).ok()?.as_str());
    (own.unwrap_or(fallback).to_owned(), asyncapi_message(document, message, operation))
}

fn asyncapi_message<'a>(
    document: &'a Document,
    message: &'a Value,
    operation: &'a Value,
) -> Result<Message<'a>> {
    let payload = document.field(message, "payload")?;
    // Version 3 names the format beside the schema, and version 2 in the message.
    let (format, mut schema) = match document.field(payload, "schemaFormat")?.as_str() {
        Some(format) => (Some(format), document.field(payload, "schema")?),
        None => (document.field(message, "schemaFormat")?.as_str(), payload),
    };
    let mut notes = Vec::new();
    let is_json_schema =
        |format: &str| ["asyncapi", "openapi", "schema+"].iter().any(|word| format.contains(word));
    if let Some(format) = format.filter(|format| !is_json_schema(format)) {
        notes.push(format!("its schema is in {format}, and was left out"));
        schema = &Value::Null;
    }
    let about = [message, operation, schema];
    Ok(Message {
        description: description(document, &about)?,
        body: present(schema),
        example: present(&document.field(message, "examples")?[0]["payload"]),
        deprecated: deprecated(document, &about)?,
        notes,
    })
}

/// The summary and the description of the first of these objects that has either.
fn description(document: &Document, objects: &[&Value]) -> Result<Option<String>> {
    for object in objects {
        let texts = [document.field(object, "summary")?, document.field(object, "description")?];
        let mut texts: Vec<_> = texts.into_iter().filter_map(Value::as_str).map(str::trim).collect();
        texts.retain(|text| !text.is_empty());
        texts.dedup();
        if !texts.is_empty() {
            return Ok(Some(texts.join("\n\n")));
        }
    }
    Ok(None)
}

/// AsyncAPI has no such field outside a schema, so documents use either name.
fn deprecated(document: &Document, objects: &[&Value]) -> Result<Option<bool>> {
    for object in objects {
        let said = document.field(object, "deprecated")?.as_bool();
        if let Some(said) = said.or(document.field(object, "x-deprecated")?.as_bool()) {
            return Ok(Some(said));
        }
    }
    Ok(None)
}
