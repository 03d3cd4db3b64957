//! What a command reads: text, and a terminal.

use serde_json::{Value, json};

use super::under;
use crate::support::{Client, assert_has, eventually};

under_each! { text_of_any_length_is_read_to_its_end a_terminal_is_typed_into }

fn text_of_any_length_is_read_to_its_end(mechanism: &str) {
    let scratch = under(mechanism, "");
    let mut client = Client::ready(&scratch);
    let mut run = |command| {
        client.json(
            "shell",
            json!({"command": command, "stdin": "x".repeat(1_000_000), "wait_ms": 50_000}),
        )
    };
    assert_eq!(run("wc -c")["stdout"], "1000000\n");
    assert_eq!(run("head -c 3 /dev/stdin")["stdout"], "xxx");
}

fn a_terminal_is_typed_into(mechanism: &str) {
    for options in [&[][..], &["--deny", ".env"]] {
        let scratch = under(mechanism, "").with(options);
        let mut client = Client::ready(&scratch);
        let command = "read -p 'Name? ' name < /dev/tty; echo \"Hello, $name\"; python3 -q";
        let id =
            client.json("shell", json!({"command": command, "interactive": true}))["process_id"]
                .take();
        let mut types = |input: &str, shows: &str| {
            let mut report = client.json("shell_poll", json!({"process_id": id, "input": input}));
            eventually(|| {
                report = client.json("shell_poll", json!({"process_id": id, "wait_ms": 20}));
                report.to_string().contains(shows)
            });
            report
        };
        types("you\n", r"Name? you\nHello, you\n>>> ");
        types("print(6 * 7, flush=True); __import__('time').sleep(600)\n", r"\n42\n");
        types("\u{3}", r"KeyboardInterrupt\n>>> ");
        types("7 * 8\n", r"\n56\n");
        assert_eq!(types("\u{4}", "exited")["exit_code"], 0);

        let plain: Value =
            client.json("shell", json!({"command": "sleep 600", "background": true}));
        let refusal =
            client.call("shell_poll", json!({"process_id": plain["process_id"], "input": "x"}));
        assert_has(&refusal.unwrap_err(), "`interactive`");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_signal_that_the_host_ignores_still_ends_a_command() {
    let scratch = under("bubblewrap", "");
    let script = r#"trap '' INT; exec "$0" --config ../holdall.toml shell 'kill -INT $$'"#;
    let mut bash = scratch.program("bash");
    assert_eq!(
        bash.args(["-c", script, env!("CARGO_BIN_EXE_holdall")]).status().unwrap().code(),
        Some(130)
    );
}
