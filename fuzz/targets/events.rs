#![no_main]

#[path = "../../components/web/src/events.rs"]
mod events;

fn data(stream: &str) -> Vec<String> {
    events::data(stream.split('\n').map(|line| Ok::<_, ()>(line.into()))).flatten().collect()
}

libfuzzer_sys::fuzz_target!(|stream: &str| {
    let found = data(stream);
    let sent = found.iter().map(|it| format!("data: {}\n\n", it.replace('\n', "\ndata: ")));
    assert_eq!(data(&sent.collect::<String>()), found);
});
