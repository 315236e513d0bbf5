//! Fills a page from the log. Channels are sealed with the payload, so a filter reads each event, and a page may stop
//! short, with an iterator from which to go on.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::{Duration, Instant};

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use pombo_access::Problem;
use pombo_access::extract::Query;
use pombo_core::{Invalid, Stamp, Time};
use pombo_store::log::{Among, EventDetails, Walk};
use serde::Deserialize;
use utoipa::IntoParams;

use crate::fields::check_word;
use crate::list::{Cursor, List, ListQuery, Order};
use crate::messages::Content;
use crate::scope::App;

const SCAN_FOR: Duration = Duration::from_millis(1500);
const PAGE_BYTES: usize = 8 << 20;
/// After a first step that did not fill the page.
const LATER_STEP_EVENTS: usize = 250;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LogQuery {
    channel: Option<String>,
    /// By when the message was accepted.
    #[param(inline)]
    before: Option<Time>,
    /// By when the message was accepted. Alone, it gives the page that starts there.
    #[param(inline)]
    after: Option<Time>,
}

/// The query that all the lists of the log take.
pub struct Selection {
    pub list: ListQuery,
    log: LogQuery,
    pub event_types: Option<Vec<String>>,
    pub content: Content,
}

impl<S: Sync> FromRequestParts<S> for Selection {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let Query::<LogQuery>(log) = Query::from_request_parts(parts, state).await?;
        let mut types = Vec::new();
        // Some SDKs write a list as `event_types[0]=`.
        for (name, value) in url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes()) {
            if name.split('[').next() == Some("event_types") {
                types.extend(value.split(',').map(str::to_owned));
            }
        }
        types.sort_unstable();
        types.dedup();
        types.iter().try_for_each(|name| check_word("event_types", name))?;
        Ok(Self {
            list: Query::from_request_parts(parts, state).await?.0,
            content: Query::from_request_parts(parts, state).await?.0,
            event_types: Some(types).filter(|types| !types.is_empty()),
            log,
        })
    }
}

impl Selection {
    /// Whether the event has the type and the channel that are asked for.
    pub fn takes(&self, event: &EventDetails) -> bool {
        self.event_types.as_ref().is_none_or(|types| types.contains(&event.summary.event_type))
            && self.log.channel.as_ref().is_none_or(|channel| event.channels.contains(channel))
    }

    /// The first and the last stamp of the time that is asked for. Times are shown to the millisecond, so `after` one
    /// that was shown leaves out all of that millisecond.
    pub fn stamps(&self) -> (Stamp, Stamp) {
        let first = self.log.after.map_or(Stamp(0), |after| Stamp::from(after + Duration::from_millis(1)));
        (
            first.max(Stamp(0)),
            self.log.before.map_or(Stamp::MAX, |before| Stamp(Stamp::from(before).0.saturating_sub(1))),
        )
    }

    pub fn cursor(&self) -> Result<Cursor<Position>, Invalid> {
        let mut cursor = self.list.cursor(Order::Descending)?;
        cursor.is_going_back |=
            cursor.beyond.is_none() && self.log.before.is_none() && self.log.after.is_some();
        Ok(cursor)
    }
}

/// An item's place in a list: its event, and among that event's items the time of its attempt.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(pub Stamp, pub i64);

impl Position {
    pub fn of(stamp: Stamp) -> Self {
        Self(stamp, 0)
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}_{:x}", self.0.0, self.1)
    }
}

impl FromStr for Position {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let number = |digits| i64::from_str_radix(digits, 16).map_err(drop);
        let (stamp, within) = text.split_once('_').ok_or(())?;
        Ok(Self(Stamp(number(stamp)?), number(within)?))
    }
}

pub struct Scan<'a, T> {
    app: &'a App,
    selection: &'a Selection,
    cursor: Cursor<Position>,
    /// What is left to read. `None` at the end of the log.
    rest: Option<Walk<'a>>,
    /// The last stamp that was read.
    reached: Option<Stamp>,
    found: Vec<(Position, T)>,
    bytes: usize,
    began: Instant,
}

impl<'a, T> Scan<'a, T> {
    pub fn new(app: &'a App, selection: &'a Selection, among: Among<'a>) -> Result<Self, Invalid> {
        let cursor = selection.cursor()?;
        let (mut first, mut last) = selection.stamps();
        match cursor.beyond {
            Some(Position(stamp, _)) if cursor.ascends() => first = first.max(stamp),
            Some(Position(stamp, _)) => last = last.min(stamp),
            None => {}
        }
        // The cursor's own event may have items left, and one more item tells whether the list goes on.
        let walk = Walk { among, first, last, is_forward: cursor.ascends(), most: cursor.limit as i64 + 2 };
        Ok(Self {
            app,
            selection,
            cursor,
            rest: Some(walk),
            reached: None,
            found: Vec::new(),
            bytes: 0,
            began: Instant::now(),
        })
    }

    /// The next events that the selection takes. `None` once the page is to be made.
    pub async fn step(&mut self) -> Result<Option<Vec<EventDetails>>, Problem> {
        let is_enough = self.is_full()
            || self.bytes > PAGE_BYTES
            || (self.reached.is_some() && self.began.elapsed() > SCAN_FOR);
        let Some(walk) = self.rest.filter(|_| !is_enough) else { return Ok(None) };
        let App { svix, who, tenant, .. } = self.app;
        let mut step = svix.api.walk_log(who, tenant, walk).await?;
        self.reached = step.reached;
        let walk = Walk { most: walk.most.max(LATER_STEP_EVENTS as i64), ..walk };
        self.rest = step.reached.map(|Stamp(reached)| match walk.is_forward {
            true => Walk { first: Stamp(reached + 1), ..walk },
            false => Walk { last: Stamp(reached - 1), ..walk },
        });
        step.events.retain(|event| self.selection.takes(event));
        Ok(Some(step.events))
    }

    pub fn is_full(&self) -> bool {
        self.found.len() > self.cursor.limit
    }

    /// `size` is that of the item's content, which counts if it is wanted.
    pub fn add(&mut self, position: Position, item: T, size: usize) {
        if self.cursor.is_before(&position) {
            self.bytes += if self.selection.content.is_wanted() { size } else { 0 };
            self.found.push((position, item));
        }
    }

    pub fn page(self) -> List<T> {
        let mut page = self.cursor.page_among(self.found);
        if let Some(reached) = self.reached.filter(|_| page.done) {
            page.done = false;
            match self.cursor.is_going_back {
                true => page.prev_iterator = Some(format!("-{}", Position(reached, i64::MAX))),
                false => page.iterator = Some(Position::of(reached).to_string()),
            }
        }
        page
    }
}
