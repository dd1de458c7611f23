//! Serves a page over HTTP from a thread of its own. Nothing that it accepts can change a run.

#![expect(clippy::disallowed_methods, reason = "it tells by the clock which pages are still open")]

use std::{
    collections::BTreeMap,
    io,
    net::{IpAddr, SocketAddr, TcpListener},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use axum::{
    Router,
    body::Bytes,
    extract::{Query, Request, State},
    http::{StatusCode, header, uri::Authority},
    middleware::{self, Next},
    response::{Html, IntoResponse, Response},
    routing::get,
};
use hyper::server::conn::http1;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use peakflock_core::AgentId;
use peakflock_net::serve_newest;
use serde::{Deserialize, Serialize};
use tokio::sync::{oneshot, watch};

use crate::{Facts, Page, Recorder, figure::Figure, recording::Entry};

/// A page that has not asked for news in this long is taken to be closed.
const ATTENTION: Duration = Duration::from_millis(1500);
/// The most agents whose maps are drawn afresh each tick.
const MOST_WATCHED: usize = 16;
/// A page asks one thing at a time, so this is one connection for each that can be watched.
const MOST_CONNECTIONS: usize = MOST_WATCHED;
const NO_STORE: (header::HeaderName, &str) = (header::CACHE_CONTROL, "no-store");
const JSON: (header::HeaderName, &str) = (header::CONTENT_TYPE, "application/json");

/// A run in progress, shared between whatever drives it and the server.
pub struct Live {
    pub recorder: Recorder,
    /// Set when the run ends.
    pub outcome: Option<Facts>,
    last_asked: BTreeMap<AgentId, Instant>,
    /// Whether a page has asked for news since then.
    pub outcome_seen: bool,
}

impl Live {
    pub fn new(recorder: Recorder) -> Arc<Mutex<Self>> {
        Arc::new(Mutex::new(Self {
            recorder,
            outcome: None,
            last_asked: BTreeMap::new(),
            outcome_seen: false,
        }))
    }

    /// A failed request must not take the run with it, so a poisoned lock is used as it is.
    pub fn lock(shared: &Mutex<Self>) -> MutexGuard<'_, Self> {
        shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The agents that open pages show. With none, nobody is waiting for news.
    pub fn watched(&mut self) -> Vec<AgentId> {
        self.last_asked.retain(|_, asked| asked.elapsed() < ATTENTION && !self.outcome_seen);
        self.last_asked.keys().copied().collect()
    }
}

/// Serves until it is dropped.
pub struct Server {
    address: SocketAddr,
    _stop: oneshot::Sender<()>,
}

impl Server {
    pub fn of_page(listener: TcpListener, page: &Page) -> io::Result<Self> {
        Self::start(listener, page_route(page))
    }

    pub fn of_run(listener: TcpListener, live: Arc<Mutex<Live>>) -> io::Result<Self> {
        let page = Live::lock(&live).recorder.live_page();
        Self::start(listener, page_route(&page).route("/news", get(news).with_state(live)))
    }

    /// Serves whichever page was sent last, and its data as news.
    pub fn of_latest(listener: TcpListener, pages: watch::Receiver<Page>) -> io::Result<Self> {
        type Latest = State<watch::Receiver<Page>>;
        let page = async |State(pages): Latest| ([NO_STORE], Html(pages.borrow().to_html()));
        let news = async |State(pages): Latest| ([JSON, NO_STORE], pages.borrow().json.clone());
        Self::start(listener, Router::new().route("/", get(page)).route("/news", get(news)).with_state(pages))
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    fn start(listener: TcpListener, routes: Router) -> io::Result<Self> {
        let address = listener.local_addr()?;
        listener.set_nonblocking(true)?;
        let (stop, stopped) = oneshot::channel();
        let service = TowerToHyperService::new(routes.layer(middleware::from_fn(check_host)));
        let answer = move |stream| {
            http1::Builder::new().keep_alive(false).serve_connection(TokioIo::new(stream), service.clone())
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = {
            let _context = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        runtime.spawn(serve_newest(listener, MOST_CONNECTIONS, answer));
        std::thread::Builder::new().name("viewer".into()).spawn(move || runtime.block_on(stopped))?;
        Ok(Self { address, _stop: stop })
    }
}

fn page_route(page: &Page) -> Router {
    let html = Bytes::from(page.to_html());
    Router::new().route("/", get(async move || ([NO_STORE], Html(html))))
}

#[derive(Deserialize)]
struct NewsQuery {
    /// How many kept entries the page already has.
    from: usize,
    agent: AgentId,
}

async fn news(State(shared): State<Arc<Mutex<Live>>>, Query(query): Query<NewsQuery>) -> Response {
    #[derive(Serialize)]
    struct News<'a> {
        kept: &'a [Entry],
        passing: &'a [Entry],
        outcome: &'a Option<Facts>,
        answer: &'a [Figure],
    }
    let mut live = Live::lock(&shared);
    if live.watched().len() < MOST_WATCHED || live.last_asked.contains_key(&query.agent) {
        live.last_asked.insert(query.agent, Instant::now());
    }
    live.outcome_seen = live.outcome.is_some();
    let kept = live.recorder.kept.get(query.from..).unwrap_or_default();
    let Recorder { passing, answer, .. } = &live.recorder;
    let news = News { kept, passing, outcome: &live.outcome, answer };
    ([JSON, NO_STORE], serde_json::to_vec(&news).expect("entries have a JSON form")).into_response()
}

/// Stops a web site from reading the page by pointing a name of its own at this address (DNS rebinding).
async fn check_host(request: Request, next: Next) -> Response {
    let host = request.headers().get(header::HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    if host.is_some_and(|host| is_outside_public_dns(host.host())) {
        next.run(request).await
    } else {
        let advice = "Open this page by its IP address, or by a name without dots such as localhost.\n";
        (StatusCode::FORBIDDEN, advice).into_response()
    }
}

fn is_outside_public_dns(host: &str) -> bool {
    !host.contains('.') || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}
