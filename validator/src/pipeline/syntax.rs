//! The passes in the text of a pipeline. Whether the text is well formed is for `opt` to say.

use rir_tool::pipeline::{Leaf, leaves};

use super::passes::{Promise, name_of};

const FUNCTION_ADAPTORS: [&str; 3] = ["function", "loop", "loop-mssa"];

#[derive(Clone, Debug)]
pub struct Pass {
    /// With its parameters.
    pub text: String,
    /// What it stands inside of, outermost first: `function`, `loop-mssa`.
    pub adaptors: Vec<String>,
    pub promise: Promise,
}

impl Pass {
    pub fn name(&self) -> &str {
        name_of(&self.text)
    }

    /// A pipeline of this pass alone.
    pub fn alone(&self) -> String {
        let is_needed = |name: &&str| FUNCTION_ADAPTORS.contains(name) || *name == "cgscc" && !self.is_in_function();
        let adaptors = self.adaptors.iter().map(|adaptor| name_of(adaptor)).filter(is_needed);
        adaptors.rev().fold(self.text.clone(), |inner, adaptor| format!("{adaptor}({inner})"))
    }

    /// Whether it is given one function at a time, as far as the text says.
    pub fn is_in_function(&self) -> bool {
        self.adaptors.iter().any(|adaptor| FUNCTION_ADAPTORS.contains(&name_of(adaptor)))
    }
}

/// The value of `-passes`.
#[derive(Clone, Debug)]
pub struct Pipeline {
    pub text: String,
    pub passes: Vec<Pass>,
    /// The names of the passes that the user exempts.
    pub exempt: Vec<String>,
}

impl Pipeline {
    pub fn new(text: &str, exempt: &[String]) -> Self {
        let pass = |Leaf { text, adaptors }: Leaf<'_>| Pass {
            text: text.to_owned(),
            adaptors: adaptors.into_iter().map(String::from).collect(),
            promise: Promise::of(text, exempt),
        };
        Self { text: text.to_owned(), passes: leaves(text).into_iter().map(pass).collect(), exempt: exempt.to_vec() }
    }

    /// The passes that can change code.
    pub fn active(&self) -> impl Iterator<Item = &Pass> {
        self.passes.iter().filter(|pass| pass.promise != Promise::Inert)
    }

    pub fn only_pass(&self) -> Option<&Pass> {
        self.active().next().filter(|pass| pass.promise != Promise::Composite && self.active().count() == 1)
    }

    pub fn is_local(&self) -> bool {
        self.active().all(|pass| pass.promise == Promise::Local)
    }

    /// Whether running its passes one after the other, each on the whole module, is likely to give the same.
    pub fn is_plain(&self) -> bool {
        // Any other adaptor walks the call graph, repeats its passes, or runs them on a condition.
        let is_simple =
            |adaptor: &String| name_of(adaptor) == "module" || FUNCTION_ADAPTORS.contains(&name_of(adaptor));
        self.only_pass().is_some()
            || self.active().all(|pass| pass.promise != Promise::Composite && pass.adaptors.iter().all(is_simple))
    }

    /// Whether its function passes may be told by an alias analysis what other functions do.
    pub fn reads_other_functions(&self) -> bool {
        self.text.contains("globals-aa") || self.passes.iter().any(|pass| pass.promise == Promise::Composite)
    }
}
