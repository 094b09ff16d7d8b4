//! What the HTML report shows of a failure, as the JSON report stores it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    /// The lines around the record's first place.
    pub source: Excerpt,
    /// What FileCheck was given, if that place is a check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checked: Option<Excerpt>,
    /// The line of that at which the check failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mismatch: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transforms: Vec<Transform>,
}

/// What one `opt` made of one function, or of the module.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Transform {
    /// The line of the RUN.
    pub line: usize,
    pub function: Option<String>,
    pub before: Excerpt,
    pub after: Excerpt,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    /// Each with its number, from 1.
    pub lines: Vec<(usize, String)>,
    /// Whether lines are missing at the end.
    pub is_cut: bool,
}
