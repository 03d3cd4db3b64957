//! Giving each passage a vector.

#[cfg_attr(not(feature = "embeddings"), path = "no_model.rs")]
mod model;
mod vectors;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use holdall_base::locked;

pub use self::model::Model;
pub(crate) use self::vectors::Vectors;
use crate::fault::Fault;
use crate::view::Chosen;
use crate::{Effort, Pace, Ranker, Stage};

const BATCH: usize = 8;
/// After this long, the rate is known well enough to tell whether the work will finish.
const TRIAL: Duration = Duration::from_secs(1);

impl Ranker {
    /// Returns how many passages are still without a vector.
    pub(crate) fn embed_missing(
        &self,
        chosen: &Chosen,
        model: &Model,
        effort: Effort<'_>,
    ) -> Result<u64, Fault> {
        let (path, hash_of) = (self.folder.join("vectors").join(model.id()), chosen.view.hashes()?);
        let failed = |error: std::io::Error| self.failed(&error);
        let mut vectors = locked(&self.vectors);
        vectors.load(&path, model.dimensions());
        let mut seen = HashSet::new();
        let all = chosen.passages.iter().map(|&(address, _)| (hash_of(address), address));
        let mut missing: Vec<_> =
            all.filter(|it| !vectors.has(it.0) && seen.insert(it.0)).collect();
        drop(vectors);
        // Whoever works in the background starts from the other end, so that little is done twice.
        if effort.pace != Pace::Background {
            missing.reverse();
        }

        let (started, total, mut done) = (Instant::now(), chosen.passages.len(), 0);
        while !missing.is_empty() && Instant::now() < effort.deadline {
            let spent = started.elapsed();
            let end = || Instant::now() + spent.mul_f64(missing.len() as f64 / done.max(1) as f64);
            if effort.pace == Pace::Brisk && spent > TRIAL && end() > effort.deadline {
                break;
            }
            (effort.interrupt)()?;
            (effort.progress)(Stage::Meaning, (total - missing.len()) as u64, total as u64);
            let mut batch = missing.split_off(missing.len().saturating_sub(BATCH));
            done += batch.len();
            let mut vectors = locked(&self.vectors);
            vectors.load(&path, model.dimensions());
            batch.retain(|it| !vectors.has(it.0));
            drop(vectors);
            let texts = batch.iter().map(|it| Ok(chosen.view.stored(it.1)?.0));
            let texts = texts.collect::<Result<Vec<_>, Fault>>()?;
            let made = batch.iter().map(|it| it.0).zip(model.embed(&texts)?);
            let _turn = holdall_tree::lock_file(&path.with_file_name("lock"), effort.interrupt)?;
            locked(&self.vectors).append(&path, made).map_err(failed)?;
        }

        let indexed = chosen.view.searcher.as_ref().map_or(0, tantivy::Searcher::num_docs);
        if done > 0 && locked(&self.vectors).len() as u64 > 2 * indexed + 1000 {
            let documents = chosen.view.records.values().flat_map(|it| &it.documents);
            let _turn = holdall_tree::lock_file(&path.with_file_name("lock"), effort.interrupt)?;
            locked(&self.vectors)
                .keep_only(&path, documents.map(|it| hash_of(*it)).collect())
                .map_err(failed)?;
        }
        Ok(missing.len() as u64)
    }
}
