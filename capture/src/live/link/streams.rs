//! The event streams of a remote server: of one reply, of a session, and of the HTTP+SSE transport.

use std::{
    io::BufReader,
    sync::{Arc, atomic::Ordering},
    thread,
    time::Duration,
};

use countersign_schemas::limits::live::{LONGEST_RETRY, RESUMPTIONS};
use serde_json::Value;
use ureq::{BodyReader, http::Method};
use url::Url;

use super::{
    Event, Headers, LiveError, Purpose, lock,
    remote::{Remote, holds_reply},
};
use crate::{
    live::{
        http::{self, HttpError, Reply},
        protocol,
    },
    sse::{self, EventReader},
};

const DEFAULT_RETRY: Duration = Duration::from_secs(1);
const SHORTEST_RETRY: Duration = Duration::from_millis(10);
/// A stream that is read to its end leaves its connection for the next request, but a server need not end it.
const LINGERING_STREAMS: usize = 4;

struct Stream {
    reader: EventReader<BufReader<BodyReader<'static>>>,
    url: Url,
    last_id: Option<String>,
    retry: Duration,
}

impl Stream {
    fn new(reply: Reply, purpose: Purpose) -> Self {
        let url = reply.url.clone();
        Self {
            reader: EventReader::with_limit(reply.into_reader(), purpose.message_limit()),
            url,
            last_id: None,
            retry: DEFAULT_RETRY,
        }
    }

    /// The next event that has data. The end of the stream is an error, since something was always expected.
    fn next(&mut self) -> Result<sse::Event, LiveError> {
        loop {
            let event = self.reader.next_event().map_err(|error| http::read_failure(&self.url, error))?;
            let mut event = event.filter(|event| !event.cut_short).ok_or(LiveError::Cut)?;
            self.last_id = event.id.take().or(self.last_id.take());
            self.retry = event.retry_ms.map_or(self.retry, Duration::from_millis);
            if !event.data.is_empty() {
                return Ok(event);
            }
        }
    }

    fn next_message(&mut self) -> Result<Vec<u8>, LiveError> {
        loop {
            let event = self.next()?;
            if matches!(event.name.as_str(), "" | "message") {
                return Ok(event.data.into_bytes());
            }
        }
    }
}

impl Remote {
    fn open_stream(&self, last_id: Option<&str>) -> Result<Stream, LiveError> {
        let headers: Headers = last_id.iter().map(|&id| ("last-event-id".to_owned(), id.to_owned())).collect();
        let reply = self.request(Method::GET, &headers, &[], self.purpose.deadline())?.successful()?;
        if !reply.is_event_stream() {
            return Err(LiveError::Protocol("expected a stream of events".into()));
        }
        Ok(Stream::new(reply, self.purpose))
    }

    /// Waits as the server asked, then continues a stream that was cut.
    fn resume(&self, stream: &mut Stream) -> Result<(), LiveError> {
        thread::sleep(stream.retry.clamp(SHORTEST_RETRY, LONGEST_RETRY));
        if lock(&self.session).is_over {
            return Err(LiveError::Cut);
        }
        stream.reader = self.open_stream(stream.last_id.as_deref())?.reader;
        Ok(())
    }

    /// Delivers a stream's messages up to the reply to `id`, or until that is no longer wanted.
    pub(super) fn follow_reply(
        &self,
        id: &Value,
        reply: Reply,
        deliver: &dyn Fn(Vec<u8>) -> bool,
    ) -> Result<(), LiveError> {
        let mut stream = Stream::new(reply, self.purpose);
        let (mut resumed_at, mut fruitless) = (None, 0);
        while lock(&self.session).awaited.contains(&protocol::id_key(id)) {
            match stream.next_message() {
                Ok(message) => {
                    let is_reply = holds_reply(&message, id);
                    if !deliver(message) || is_reply {
                        break;
                    }
                }
                Err(cut) => {
                    fruitless = if stream.last_id == resumed_at { fruitless + 1 } else { 0 };
                    resumed_at.clone_from(&stream.last_id);
                    if resumed_at.is_none() || fruitless >= RESUMPTIONS || self.resume(&mut stream).is_err() {
                        return Err(cut);
                    }
                }
            }
        }
        if lock(&self.session).awaited.contains(&protocol::id_key(id)) {
            self.read_to_end_aside(stream);
        }
        Ok(())
    }

    fn read_to_end_aside(&self, mut stream: Stream) {
        let lingering = Arc::clone(&self.lingering_streams);
        if lingering.load(Ordering::Relaxed) < LINGERING_STREAMS {
            lingering.fetch_add(1, Ordering::Relaxed);
            thread::spawn(move || {
                let _ = stream.next();
                lingering.fetch_sub(1, Ordering::Relaxed);
            });
        }
    }

    /// Listens for what a legacy server sends unasked, such as `list_changed`, for as long as this session lasts.
    pub(super) fn listen(self: &Arc<Self>) {
        let session = lock(&self.session);
        if self.purpose != Purpose::Relay || session.endpoint.is_some() {
            return;
        }
        let (remote, session_id) = (Arc::clone(self), session.id.clone());
        thread::spawn(move || {
            // The stream is optional, and most refusals mean only that.
            let Ok(mut stream) = remote.open_stream(None) else { return };
            while lock(&remote.session).id == session_id {
                let goes_on = match stream.next_message() {
                    Ok(message) => remote.emit(Event::FromServer(message)),
                    Err(_) => remote.resume(&mut stream).is_ok(),
                };
                if !goes_on {
                    break;
                }
            }
        });
    }

    /// Switches to HTTP+SSE, if the URL offers that.
    pub(super) fn open_older_transport(self: &Arc<Self>) -> Result<bool, LiveError> {
        let mut stream = match self.open_stream(None) {
            Ok(stream) => stream,
            Err(LiveError::Protocol(_)) => return Ok(false),
            Err(error) if matches!(error.http_status(), Some(400 | 404..=406)) => return Ok(false),
            Err(error) => return Err(error),
        };
        let first = stream.next()?;
        let endpoint = stream.url.join(first.data.trim()).ok().filter(|_| first.name == "endpoint");
        let endpoint =
            endpoint.ok_or_else(|| LiveError::Protocol("the stream does not open with an endpoint".into()))?;
        if endpoint.origin() != stream.url.origin() {
            return Err(HttpError::OtherOrigin(http::origin(&endpoint)).into());
        }
        lock(&self.session).endpoint = Some(endpoint);
        let remote = Arc::clone(self);
        thread::spawn(move || {
            loop {
                match stream.next_message() {
                    Ok(message) if !lock(&remote.session).is_over => remote.emit(Event::FromServer(message)),
                    Ok(_) => break,
                    Err(error) => {
                        remote.emit(Event::Closed(error));
                        break;
                    }
                };
            }
        });
        Ok(true)
    }
}
