//! A sentence-embedding model in ONNX, run by rten.

use std::error::Error;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::{fs, thread};

use holdall_base::{Code, Result};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use rten_text::Tokenizer;
use rten_text::tokenizer::EncodeOptions;

/// The most that models of the BERT family take.
const MAX_TOKENS: usize = 512;

/// Four times the longest query, and far more than that many tokens of ordinary text.
const MAX_TEXT_BYTES: usize = 16 << 10;
/// rten-text counts the `##` of each piece of a word towards that piece's offset, and panics if the
/// offset is past the end of the text. This many spaces, which make no token, keep it within.
const PADDING: usize = 1024;

type Any<T> = std::result::Result<T, Box<dyn Error>>;

/// A text, and where to send its vector.
type Request = (String, Sender<Result<Vec<f32>>>);

/// It runs on a thread of its own, since the tokenizer cannot be shared. Callers take turns, one
/// text at a time.
pub struct Model {
    requests: Sender<Request>,
    id: String,
    dimensions: usize,
}

struct Network {
    graph: rten::Model,
    tokenizer: Tokenizer,
}

impl Model {
    /// The folder has `tokenizer.json`, and `model.onnx` in it or under `onnx/`.
    pub fn load(folder: &Path) -> Result<Self> {
        Self::try_load(folder).map_err(|cause| {
            Code::Damaged.because(format!(
                "{} is not a usable sentence-embedding model: {cause}. It needs tokenizer.json and model.onnx; `holdall model pull` fetches one.",
                folder.display()
            ))
        })
    }

    /// Tells it from other models, whose vectors mean something else.
    pub(crate) fn id(&self) -> &str {
        &self.id
    }

    pub(crate) fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// For each text, the mean of its tokens' vectors, with a length of 1.
    pub(crate) fn embed(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Vec<f32>>> {
        let ask = |text: &str| {
            let (reply, answer) = mpsc::channel();
            let _ = self.requests.send((text.into(), reply));
            answer.recv().unwrap_or_else(|error| Err(failed(&error)))
        };
        texts.iter().map(|text| ask(text.as_ref())).collect()
    }

    fn try_load(folder: &Path) -> Any<Self> {
        let weights = fs::read(folder.join("model.onnx"))
            .or_else(|_| fs::read(folder.join("onnx/model.onnx")))?;
        let id = format!("1-{}", &blake3::hash(&weights).to_hex()[..32]);
        let vocabulary = fs::read_to_string(folder.join("tokenizer.json"))?;
        let ((requests, queue), (report, outcome)) = (mpsc::channel::<Request>(), mpsc::channel());
        thread::Builder::new().name("holdall-model".into()).spawn(move || {
            let tried = Network::new(weights, &vocabulary)
                .and_then(|it| Ok((it.run(it.tokens("a trial")?)?.len(), it)));
            let _ = report.send(tried.as_ref().map(|it| it.0).map_err(ToString::to_string));
            let Ok((_, network)) = tried else { return };
            for (text, reply) in queue {
                let _ = reply.send(network.embed(&text).map_err(|cause| failed(&cause)));
            }
        })?;
        Ok(Self { requests, id, dimensions: outcome.recv()?? })
    }
}

fn failed(cause: &dyn Display) -> holdall_base::Error {
    Code::Internal.because(format!("the embedding model failed: {cause}."))
}

/// The model's thread serves every tenant, and must outlive any one text.
fn without_panic<T>(work: impl FnOnce() -> Any<T>) -> Any<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it panicked".into()))
}

impl Network {
    fn new(weights: Vec<u8>, vocabulary: &str) -> Any<Self> {
        let graph = rten::ModelOptions::with_all_ops().prepack_weights(true).load(weights)?;
        Ok(Self { graph, tokenizer: Tokenizer::from_json(vocabulary)? })
    }

    /// A text that the tokenizer cannot take gets the vector of no text, and is found by its words.
    fn embed(&self, text: &str) -> Any<Vec<f32>> {
        let ids = without_panic(|| self.tokens(text)).or_else(|_| self.tokens(""))?;
        without_panic(|| self.run(ids))
    }

    fn tokens(&self, text: &str) -> Any<Vec<i32>> {
        let padded =
            format!("{}{:PADDING$}", &text[..text.floor_char_boundary(MAX_TEXT_BYTES)], "");
        let options = EncodeOptions { max_chunk_len: Some(MAX_TOKENS), overlap: 0 };
        let encoded = self.tokenizer.encode(&*padded, Some(options))?;
        Ok(encoded.token_ids().iter().map(|id| id.cast_signed()).collect())
    }

    /// One text at a time, since a batch would be padded to its longest.
    fn run(&self, ids: Vec<i32>) -> Any<Vec<f32>> {
        let shape = [1, ids.len()];
        let inputs = [
            ("input_ids", NdTensor::from_data(shape, ids)),
            ("attention_mask", NdTensor::full(shape, 1)),
            ("token_type_ids", NdTensor::zeros(shape)),
        ];
        let inputs = inputs
            .into_iter()
            .filter_map(|(name, it)| Some((self.graph.find_node(name)?, it.into())));
        let output = *self.graph.output_ids().first().ok_or("it has no output")?;
        let [tokens] = self.graph.run_n(inputs.collect(), [output], None)?;
        let tokens: NdTensor<f32, 3> = tokens.try_into()?;
        let mut sum = vec![0.0; tokens.size(2)];
        for token in tokens.to_vec().chunks(sum.len().max(1)) {
            sum.iter_mut().zip(token).for_each(|(sum, it)| *sum += it);
        }
        let length = sum.iter().map(|it| it * it).sum::<f32>().sqrt().max(f32::MIN_POSITIVE);
        Ok(sum.into_iter().map(|it| it / length).collect())
    }
}
