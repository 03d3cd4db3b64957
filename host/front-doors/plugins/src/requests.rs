//! What a plugin asks for, in words.

use holdall::Capabilities;

/// What each interface lets a plugin do.
const IMPORTS: &[(&str, &str)] = &[
    ("finder", "search the folders that it reads"),
    ("ranker", "rank the files in the folders that it reads"),
    ("history", "read and revert earlier changes in its folders"),
    ("seen", "read and add to the session's record of what was read"),
    ("records", "see what the session and the person have read, and the files as they were then"),
    ("processes", "RUN SHELL COMMANDS across the whole workspace, where the shell is granted"),
    ("research", "send text to your web research service"),
    ("syntax", "parse text with the host's grammars"),
    ("checkers", "run compilers, which can read the whole workspace, where checkers are granted"),
    (
        "addresses",
        "use addresses: the conversation, memory, skills, artifacts and other servers' resources",
    ),
    ("render", "convert the images and documents that it can read"),
    ("state", "keep state from one call to the next"),
];

pub(crate) fn requests(asks: &Capabilities) -> Vec<String> {
    let folder = |name: &String| {
        if name == "." { "the whole workspace".into() } else { format!("the folder {name}") }
    };
    let import = |name: &String| {
        let known = IMPORTS.iter().find(|(it, _)| it == name);
        known.map_or_else(|| format!("import `{name}`"), |&(_, meaning)| meaning.into())
    };
    let mut all: Vec<_> = asks.read.iter().map(|it| format!("read {}", folder(it))).collect();
    all.extend(asks.change.iter().map(|it| format!("read and change {}", folder(it))));
    all.extend(asks.private.then(|| "keep files in a folder of its own".into()));
    all.extend(asks.imports.iter().map(import));
    all.extend(asks.http.iter().map(|host| format!("send HTTP requests to {host}")));
    all.extend(asks.env.iter().map(|name| format!("see the variable {name}")));
    all.extend(asks.memory_mib.map(|mib| format!("use {mib} MiB of memory")));
    all.extend(asks.timeout_ms.map(|millis| format!("run for {millis} ms a call")));
    all
}
