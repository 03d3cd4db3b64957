//! What each sign of a match counts for. docs/performance.md has the sets that these were tuned on.

/// In a passage's score, beside a word in its text.
pub(crate) mod passage {
    pub(crate) const TITLE: f32 = 0.8;
    pub(crate) const FILE_NAME: f32 = 0.5;
    /// Two words that are neighbours in the question too.
    pub(crate) const PAIR: f32 = 0.2;
    pub(crate) const DEFINITION: f32 = 0.5;
}

/// In a file's score, beside the best passage of all, which counts 1.
pub(crate) mod file {
    /// Its text as a whole. A report's many words are spread over a file.
    pub(crate) const WHOLE: f32 = 0.35;
    pub(crate) const WHOLE_FOR_A_REPORT: f32 = 0.7;
    pub(crate) const DEFINITION: f32 = 0.5;
    pub(crate) const MESSAGE: f32 = 0.3;
    pub(crate) const PATH: f32 = 0.6;
    /// The question has the words of its name. A report has many by chance.
    pub(crate) const NAME: f32 = 0.8;
    pub(crate) const NAME_FOR_A_REPORT: f32 = 0.6;
    pub(crate) const FOLDER_NAME: f32 = 0.15;
    /// Added to the share of a name whose words the question has in a row.
    pub(crate) const IN_A_ROW: f32 = 0.6;
    /// Times the logarithm of its number of passages. A large source file is more often where things happen.
    pub(crate) const SIZE: f32 = 0.12;
}

/// What a file's score is multiplied by, among source files.
pub(crate) mod factor {
    /// A test, an example, or a vendored or generated file.
    pub(crate) const ASIDE: f32 = 0.4;
    /// Such a file, if the question asks for its kind.
    pub(crate) const ASKED_FOR: f32 = 1.3;
    /// Prose, data, or an older version.
    pub(crate) const NOT_CURRENT_CODE: f32 = 0.5;
    pub(crate) const PROSE_ASKED_FOR: f32 = 0.9;
    pub(crate) const FOREIGN: f32 = 0.8;
    /// A C header only declares what another file does.
    pub(crate) const HEADER: f32 = 0.85;
}
