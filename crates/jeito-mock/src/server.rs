//! The listener, and the choice of an answer for each request.

use std::collections::VecDeque;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use serde_json::{Value, json};

use crate::{Api, MODEL, Received, Turn, http, rules};

/// A model server on a free port of 127.0.0.1. It serves connections in parallel, and stops when dropped.
pub struct Mock {
    address: SocketAddr,
    state: Arc<State>,
    listener: Option<JoinHandle<()>>,
}

struct State {
    answer: Box<dyn Fn(&Value) -> Turn + Send + Sync>,
    models: Mutex<Vec<String>>,
    requests: Mutex<Vec<Received>>,
    stopped: AtomicBool,
}

impl Mock {
    /// Gives a turn to each request in order, and a 400 once they are used up.
    pub fn new(script: impl IntoIterator<Item = Turn>) -> Self {
        let script = Mutex::new(VecDeque::from_iter(script));
        Self::answering(move |_| {
            lock(&script)
                .pop_front()
                .unwrap_or_else(|| Turn::error(400, "the mock's script has no turn left"))
        })
    }

    /// Chooses each turn from the body of the request.
    ///
    /// # Panics
    /// If no loopback port can be opened.
    pub fn answering(answer: impl Fn(&Value) -> Turn + Send + Sync + 'static) -> Self {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a free loopback port");
        let address = socket.local_addr().expect("a bound socket has an address");
        let state = Arc::new(State {
            answer: Box::new(answer),
            models: Mutex::new(vec![MODEL.to_owned()]),
            requests: Mutex::default(),
            stopped: AtomicBool::new(false),
        });
        let shared = Arc::clone(&state);
        let listener = thread::spawn(move || {
            for stream in socket.incoming().take_while(|_| !shared.stopped.load(Ordering::SeqCst)).flatten() {
                let state = Arc::clone(&shared);
                // A client may hang up at any point, so an I/O error here is no failure of the test.
                thread::spawn(move || state.serve(&stream).ok());
            }
        });
        Self { address, state, listener: Some(listener) }
    }

    /// Sets what `GET /v1/models` lists.
    #[must_use]
    pub fn listing(self, models: &[&str]) -> Self {
        *lock(&self.state.models) = models.iter().map(ToString::to_string).collect();
        self
    }

    /// `http://127.0.0.1:PORT`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The environment variables that point a client of `api` here: the base URL and [`Api::key`].
    pub fn variables(&self, api: Api) -> Vec<(String, String)> {
        let (prefix, url) = match api {
            Api::Claude => ("ANTHROPIC", self.url()),
            Api::OpenAi => ("OPENAI", format!("{}/v1", self.url())),
        };
        vec![(format!("{prefix}_BASE_URL"), url), (format!("{prefix}_API_KEY"), api.key().to_owned())]
    }

    /// The requests so far, in order of arrival. Those for the list of models are left out.
    pub fn requests(&self) -> Vec<Received> {
        lock(&self.state.requests).clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.state.stopped.store(true, Ordering::SeqCst);
        // Only a connection wakes the listener from `accept`.
        if let (Ok(_waker), Some(listener)) = (TcpStream::connect(self.address), self.listener.take()) {
            listener.join().ok();
        }
    }
}

impl State {
    fn serve(&self, stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let request = http::read(stream)?;
        if request.path == "/v1/models" {
            let models: Vec<Value> = lock(&self.models).iter().map(|id| json!({"id": id})).collect();
            let list = json!({"object": "list", "data": models}).to_string();
            return http::write(stream, &Turn::http(200, "application/json", list), Api::OpenAi, 0);
        }
        let number = {
            let mut requests = lock(&self.requests);
            requests.push(request.clone());
            requests.len()
        };
        let api = match request.path.as_str() {
            "/v1/messages" => Api::Claude,
            "/v1/chat/completions" => Api::OpenAi,
            _ => return http::write(stream, &Turn::error(404, "no such path"), Api::OpenAi, number),
        };
        let turn = match rules::check(api, &request.body) {
            Ok(()) => (self.answer)(&request.body),
            Err(fault) => Turn::error(400, &fault),
        };
        http::write(stream, &turn, api, number)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
