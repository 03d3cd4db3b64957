//! A web server on loopback that plays a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::Value;

pub(crate) struct StandIn {
    pub(crate) url: String,
    /// Each request, head and body.
    pub(crate) requests: Receiver<String>,
}

impl StandIn {
    /// `answer` gets each request, and writes the whole response.
    pub(crate) fn start(mut answer: impl FnMut(&str, &mut TcpStream) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (heard, requests) = mpsc::channel();
        thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let request = read_request(&stream);
                let _ = heard.send(request.clone());
                answer(&request, &mut stream);
            }
        });
        Self { url, requests }
    }

    /// Gives every request the same answer. `head` is the status, and any headers after it.
    pub(crate) fn answering(head: &str, body: &str) -> Self {
        let (head, body) = (head.to_owned(), body.to_owned());
        Self::start(move |_, stream| respond(stream, &head, &body))
    }
}

/// The body ends when the stream is closed.
pub(crate) fn respond(stream: &mut TcpStream, head: &str, body: &str) {
    // The client may rightly stop reading.
    let _ = write!(stream, "HTTP/1.1 {head}\r\nConnection: close\r\n\r\n{body}");
}

fn read_request(stream: &TcpStream) -> String {
    let (mut reader, mut request) = (BufReader::new(stream), String::new());
    while reader.read_line(&mut request).unwrap() > 2 {}
    let length =
        request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    reader.take(length.unwrap_or(0)).read_to_string(&mut request).unwrap();
    request
}

pub(crate) struct Reply {
    pub(crate) status: u16,
    /// With its headers' names in lower case.
    pub(crate) head: String,
    pub(crate) body: String,
}

/// One request, with whatever headers a test wants.
pub(crate) fn exchange(method: &str, url: &str, headers: &[&str], body: Option<Value>) -> Reply {
    let (authority, path) = url.trim_start_matches("http://").split_once('/').unwrap();
    let body = body.map(|it| it.to_string()).unwrap_or_default();
    let (host, length) = (format!("Host: {authority}"), format!("Content-Length: {}", body.len()));
    let is_unset =
        |usual: &&str| !headers.iter().any(|it| it.split(':').next() == usual.split(':').next());
    let usual = [
        &*host,
        &length,
        "Content-Type: application/json",
        "Accept: application/json, text/event-stream",
    ];
    let headers: Vec<_> =
        usual.into_iter().filter(is_unset).chain(headers.iter().copied()).collect();
    let (mut stream, mut reply) = (TcpStream::connect(authority).unwrap(), Vec::new());
    // HTTP 1.0, so that the body comes in one piece. A server may answer before it has read it all.
    let _ = stream.write_all(
        format!("{method} /{path} HTTP/1.0\r\n{}\r\n\r\n{body}", headers.join("\r\n")).as_bytes(),
    );
    let _ = stream.read_to_end(&mut reply);
    let reply = String::from_utf8_lossy(&reply);
    let (head, body) = reply.split_once("\r\n\r\n").unwrap_or(("HTTP/1.0 0", ""));
    Reply {
        status: head.split(' ').nth(1).unwrap().parse().unwrap(),
        head: head.into(),
        body: body.into(),
    }
}
