//! `wit/conformance.wit` says what each function does.

use holdall_sdk::host::call::{log, progress};
use wasip2::clocks::monotonic_clock::subscribe_duration;

wit_bindgen::generate!({ world: "conformance" });

holdall_sdk::guest!(Fixture);

const RED_PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
const SILENCE: &str = "UklGRiYAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQIAAACAgA==";

impl Guest for Fixture {
    fn test_simple_text() -> String {
        "This is a simple text response for testing.".into()
    }

    fn test_image_content() -> Vec<Content> {
        vec![Content::Image(Media { mime_type: "image/png".into(), base64: RED_PIXEL.into() })]
    }

    fn test_audio_content() -> Vec<Content> {
        vec![Content::Audio(Media { mime_type: "audio/wav".into(), base64: SILENCE.into() })]
    }

    fn test_embedded_resource() -> Vec<Content> {
        let [uri, mime_type, text] = ["test://note", "text/plain", "A note."].map(Into::into);
        vec![Content::Resource(NamedText { uri, mime_type, text })]
    }

    fn test_multiple_content_types() -> Vec<Content> {
        [
            vec![Content::Text("Three kinds:".into())],
            Self::test_image_content(),
            Self::test_embedded_resource(),
        ]
        .concat()
    }

    fn test_error_handling() -> Result<String, String> {
        Err("unsupported: this tool always fails.".into())
    }

    fn test_logging_tool() -> String {
        log("For the host's log alone.");
        "Done.".into()
    }

    fn test_streaming_elicitation() -> String {
        progress(1, None, "Working");
        "Done.".into()
    }

    fn test_tool_with_progress() -> String {
        for done in [0, 50, 100] {
            progress(done, Some(100), "Working");
            // The server passes on only the latest report, so each must have time to go.
            subscribe_duration(300_000_000).block();
        }
        "Done.".into()
    }
}
