//! Content filters: conditions on paths of the profile's body, all of which must hold.

use std::cmp::Ordering;

use crate::invalid::excerpt;
use crate::json::{Kind, Node, check_depth};
use crate::path::Path;
use crate::{Invalid, Json};

pub const MAX_FILTER_BYTES: usize = 16 << 10;
pub const MAX_CONDITIONS: usize = 100;
const OPERATORS: &str = "$eq $ne $gt $gte $lt $lte $in $contains $exists";

#[derive(Clone, Debug)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    At(Path, Test),
}

#[derive(Clone, Debug)]
pub enum Test {
    OneOf(Vec<Json>),
    Not(Json),
    Ordered(Json, fn(Ordering) -> bool),
    Contains(Json),
    Exists(bool),
}

impl Filter {
    pub fn compile(source: &Json) -> Result<Self, Invalid> {
        if source.as_str().len() > MAX_FILTER_BYTES {
            return Err(Invalid::new("", format!("is larger than {} KiB", MAX_FILTER_BYTES >> 10)));
        }
        check_depth("", source.as_str())?;
        let filter = Self::of_paths(&source.node())?;
        if filter.paths().len() > MAX_CONDITIONS {
            return Err(Invalid::new("", format!("has more than {MAX_CONDITIONS} conditions")));
        }
        Ok(filter)
    }

    fn of_paths(node: &Node<'_>) -> Result<Self, Invalid> {
        if node.kind() != Kind::Object {
            return Err(Invalid::new("", "must be an object that maps paths to values or operators"));
        }
        Self::all(node, |name, value| match name {
            "$or" => Self::any(value, Self::of_paths),
            _ if name.starts_with('$') => Err(Invalid::new("", "only `$or` may stand in place of a path")),
            _ => Self::of_value(&Path::parse(name).map_err(|cause| Invalid::new("", cause))?, value),
        })
    }

    fn of_value(path: &Path, node: &Node<'_>) -> Result<Self, Invalid> {
        if !node.members().iter().any(|member| member.name.starts_with('$')) {
            return Ok(Self::At(path.clone(), Test::OneOf(vec![node.to_json()])));
        }
        Self::all(node, |name, operand| match name {
            "$or" => Self::any(operand, |choice| Self::of_value(path, choice)),
            _ => Ok(Self::At(path.clone(), Test::new(name, operand)?)),
        })
    }

    fn all(
        object: &Node<'_>,
        part: impl Fn(&str, &Node<'_>) -> Result<Self, Invalid>,
    ) -> Result<Self, Invalid> {
        (object.members().iter())
            .map(|member| {
                part(&member.name, &member.value).map_err(|error| error.within(excerpt(&member.name)))
            })
            .collect::<Result<_, _>>()
            .map(Self::All)
    }

    fn any(list: &Node<'_>, choice: impl Fn(&Node<'_>) -> Result<Self, Invalid>) -> Result<Self, Invalid> {
        if list.items().is_empty() {
            return Err(Invalid::new("", "must be a list that is not empty"));
        }
        (list.items().iter().enumerate())
            .map(|(index, item)| choice(item).map_err(|error| error.within(format!("[{index}]"))))
            .collect::<Result<_, _>>()
            .map(Self::Any)
    }

    pub fn matches(&self, body: &Node<'_>) -> bool {
        match self {
            Self::All(filters) => filters.iter().all(|filter| filter.matches(body)),
            Self::Any(filters) => filters.iter().any(|filter| filter.matches(body)),
            Self::At(path, test) => test.holds(path.find(body)),
        }
    }

    /// How many values the filter may compare an event with, and how many of those it searches the event for.
    pub(crate) fn count_work(&self) -> (u64, u64) {
        // An object or a list holds about one more value than it has commas.
        let values = |operand: &Json| 1 + operand.as_str().matches(',').count() as u64;
        match self {
            Self::All(filters) | Self::Any(filters) => (filters.iter().map(Self::count_work))
                .fold((1, 0), |(values, searches), more| (values + more.0, searches + more.1)),
            Self::At(_, Test::OneOf(choices)) => (choices.iter().map(values).sum(), 0),
            Self::At(_, Test::Not(operand)) => (values(operand), 0),
            Self::At(_, Test::Contains(operand)) => (values(operand), 1),
            Self::At(_, Test::Ordered(..) | Test::Exists(_)) => (1, 0),
        }
    }

    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::All(filters) | Self::Any(filters) => filters.iter().flat_map(Self::paths).collect(),
            Self::At(path, _) => vec![path],
        }
    }
}

impl Test {
    fn new(operator: &str, operand: &Node<'_>) -> Result<Self, Invalid> {
        let ordered = |holds| match operand.kind() {
            Kind::Number | Kind::String => Ok(Self::Ordered(operand.to_json(), holds)),
            _ => Err(Invalid::new("", "must be a number or a string")),
        };
        match (operator, operand.kind()) {
            ("$eq", _) => Ok(Self::OneOf(vec![operand.to_json()])),
            ("$ne", _) => Ok(Self::Not(operand.to_json())),
            ("$gt", _) => ordered(Ordering::is_gt),
            ("$gte", _) => ordered(Ordering::is_ge),
            ("$lt", _) => ordered(Ordering::is_lt),
            ("$lte", _) => ordered(Ordering::is_le),
            ("$in", Kind::Array) => Ok(Self::OneOf(operand.items().iter().map(Node::to_json).collect())),
            ("$in", _) => Err(Invalid::new("", "must be a list")),
            ("$contains", _) => Ok(Self::Contains(operand.to_json())),
            ("$exists", Kind::Boolean) => Ok(Self::Exists(operand.raw() == "true")),
            ("$exists", _) => Err(Invalid::new("", "must be true or false")),
            _ => Err(Invalid::new("", format!("is not an operator; use one of {OPERATORS} $or"))),
        }
    }

    /// A missing value is `null`, as in a template, to every test but `$exists`.
    fn holds(&self, found: Option<&Node<'_>>) -> bool {
        let equals = |expected: &Json| match found {
            Some(value) => value.same_as(&expected.node()),
            None => expected.node().kind() == Kind::Null,
        };
        match self {
            Self::OneOf(choices) => choices.iter().any(equals),
            Self::Not(value) => !equals(value),
            Self::Ordered(bound, holds) => {
                found.and_then(|value| value.compare(&bound.node())).is_some_and(holds)
            }
            Self::Contains(part) => found.is_some_and(|whole| whole.contains(&part.node())),
            Self::Exists(expected) => found.is_some() == *expected,
        }
    }
}

#[cfg(test)]
mod tests;
