//! A web server on loopback that plays a script.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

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
