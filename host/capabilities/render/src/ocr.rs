//! Reading text from pixels, with tesseract. It sees only a plain grey image that a worker made.

use std::fs;
use std::sync::Arc;

use holdall_base::{Code, Error, Patience, Result};
use holdall_processes::{Errand, Runner};

/// Out of 100. Text that is read the wrong way up scores about 40.
const SURE: f32 = 70.0;

pub(crate) struct Ocr {
    pub(crate) runner: Arc<Runner>,
    pub(crate) languages: String,
}

#[derive(Default)]
struct Reading {
    text: String,
    letters: usize,
    /// In words that tesseract was sure of.
    sure_letters: usize,
}

impl Ocr {
    /// `scan` gives the image after so many quarter turns. Tesseract's own test of which way is up
    /// needs a page of text and a further model, so each way is tried until one reads well.
    pub(crate) fn read(
        &self,
        scan: impl Fn(u8) -> Result<Vec<u8>>,
        patience: Patience<'_>,
    ) -> Result<String> {
        let program = self.runner.find_program("tesseract").map_err(|missing| {
            Code::Unsupported.because(format!("OCR needs tesseract, which {missing}. Ask the user to install it, as with `apt install tesseract-ocr` or `brew install tesseract`."))
        })?;
        let (folder, mut best) = (self.runner.errand_folder()?, Reading::default());
        for turns in [0, 1, 3, 2] {
            fs::write(folder.path().join("scan.pgm"), scan(turns)?)
                .map_err(|error| Error::io("cannot write a scan", &error))?;
            let arguments =
                ["scan.pgm", "stdout", "-l", &self.languages, "-c", "tessedit_create_tsv=1"];
            let errand = Errand {
                owner: "ocr",
                program: &program,
                arguments: arguments.map(Into::into).into(),
                // Its threads cost more than they save.
                variables: &["OMP_THREAD_LIMIT=1"],
                folder: folder.path(),
                cwd: folder.path(),
                reads_roots: false,
                deadline: patience.deadline,
            };
            let finished = self.runner.run(errand, patience.interrupt)?;
            if !finished.succeeded {
                let cause = finished
                    .stderr
                    .lines()
                    .find(|it| it.contains("Failed"))
                    .or(finished.stderr.lines().next());
                return Err(Code::Unsupported.because(format!(
                    "tesseract failed ({:.200}). Ask the user to check `ocr_languages`.",
                    cause.unwrap_or_default()
                )));
            }
            let reading = Reading::of(&finished.stdout);
            let is_good = reading.sure_letters * 2 > reading.letters;
            if is_good || reading.sure_letters > best.sure_letters {
                best = reading;
            }
            if is_good {
                break;
            }
        }
        Ok(best.text)
    }
}

impl Reading {
    fn of(table: &str) -> Self {
        let (mut reading, mut last) = (Self::default(), None);
        for row in table.lines() {
            let columns: Vec<_> = row.split('\t').collect();
            let ["5", _, block, paragraph, line, .., confidence, word] = columns[..] else {
                continue;
            };
            if word.trim().is_empty() {
                continue;
            }
            reading.text += match last.replace(((block, paragraph), line)) {
                None => "",
                Some((before, _)) if before != (block, paragraph) => "\n\n",
                Some((_, before)) if before != line => "\n",
                Some(_) => " ",
            };
            reading.text += word;
            let letters = word.chars().filter(|it| it.is_alphanumeric()).count();
            reading.letters += letters;
            reading.sure_letters +=
                if confidence.parse().is_ok_and(|it: f32| it >= SURE) { letters } else { 0 };
        }
        reading
    }
}
