//! The links between the pages of a list.
//!
//! The API's cursors lead only to older items. So a page's query has its `page` number and a `trail` of the cursors that
//! led to it, by which the reader goes back.

use serde::Serialize;

use crate::form::Form;

/// Proxies refuse long addresses. Past this length, the trail loses its start.
const MAX_TRAIL_BYTES: usize = 3000;

#[derive(Serialize)]
pub struct Pager {
    number: usize,
    newest: String,
    newer: Option<String>,
    older: Option<String>,
}

impl Pager {
    /// `next` is the cursor of the page after the one that `query` asks for.
    pub fn new(query: &Form, next: Option<&str>) -> Self {
        let cursor = query.text("cursor");
        let trail = query.text("trail");
        let number = if cursor.is_empty() { 1 } else { query.text("page").parse().unwrap_or(2).max(2) };
        let link = |number: usize, trail: &str, cursor: &str| {
            let query = query.clone().with("trail", Some(trail)).with("cursor", Some(cursor));
            query.with("page", (number > 1).then_some(number)).link()
        };
        let (earlier, previous) = trail.rsplit_once(' ').unwrap_or(("", trail));
        Self {
            number,
            newest: link(1, "", ""),
            newer: (number == 2 || !previous.is_empty() && number > 2)
                .then(|| link(number - 1, earlier, previous)),
            older: next.map(|next| link(number.saturating_add(1), &extended(trail, cursor), next)),
        }
    }
}

fn extended(trail: &str, cursor: &str) -> String {
    let whole = format!("{trail} {cursor}");
    let mut kept = whole.trim();
    while kept.len() > MAX_TRAIL_BYTES {
        kept = kept.split_once(' ').map_or("", |(_, rest)| rest);
    }
    kept.to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn follow(link: &str) -> Form {
        Form::parse(&link.as_bytes()[1..])
    }

    /// The links to the first pages of a list, whose cursors have this length.
    fn walk(pages: usize, length: usize) -> Vec<String> {
        let mut links = vec!["?type=a".to_owned()];
        for at in 1..pages {
            links.extend(Pager::new(&follow(&links[at - 1]), Some(&format!("{at:0length$}"))).older);
        }
        links
    }

    #[test]
    fn the_way_back_is_the_way_that_was_taken() {
        let links = walk(80, 30);
        for (at, link) in links.iter().enumerate() {
            let pager = Pager::new(&follow(link), None);
            assert_eq!((pager.number, pager.newer.as_ref()), (at + 1, links[..at].last()));
            assert_eq!(pager.newest, links[0]);
        }
    }

    #[test]
    fn a_long_trail_keeps_its_end_and_never_leads_to_a_wrong_page() {
        let mut link = walk(500, 100).pop().unwrap();
        assert!(link.len() < 2 * MAX_TRAIL_BYTES);
        while let Some(newer) = Pager::new(&follow(&link), None).newer {
            link = newer;
        }
        assert_eq!(follow(&link).text("page"), "471");
        assert_eq!(follow(&link).text("cursor").parse(), Ok(470));
    }
}
