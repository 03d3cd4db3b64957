wit_bindgen::generate!({ world: "plugin" });

struct Plugin;

export!(Plugin);

impl Guest for Plugin {
    fn count_words(request: Request) -> Result<u32, String> {
        if request.text.trim().is_empty() {
            // An error starts with a code, then gives the cause and the next step.
            return Err("invalid-argument: `text` is empty. Give some words.".into());
        }
        let least = request.min_length.unwrap_or(1) as usize;
        let words = request.text.split_whitespace();
        Ok(words.filter(|word| word.chars().count() >= least).count() as u32)
    }
}
