//! From format version 6, the variable for a `!tbaa` tag is named after the type that it accesses.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use crate::output::Definition;
use crate::syntax::{is_number, split_while};

/// For each node that reads like an access tag, the name of its type: `!3` -> `int`.
pub fn access_types<'a>(nodes: &'a [Definition]) -> FxHashMap<&'a str, String> {
    let operands: FxHashMap<&str, &str> =
        nodes.iter().filter_map(|node| Some((node.name, node.text.split_once("!{")?.1))).collect();
    let access_type = |tag: &str| {
        let descriptor = operands.get(tag.split(", ").nth(1)?)?;
        // In the new format of tags the name comes last, and the script does not use it.
        descriptor.strip_prefix("!\"")?.split('"').next().map(type_name)
    };
    operands.iter().filter_map(|(name, tag)| Some((*name, access_type(tag)?))).collect()
}

/// Clang calls `char **` "p2 omnipotent char".
fn type_name(description: &str) -> String {
    if description.starts_with("any ") && description.ends_with("pointer") {
        return "anyptr".into();
    }
    let (pointee, suffix) = match description.split_once(' ') {
        Some((depth, pointee)) if depth.strip_prefix('p').is_some_and(is_number) => (pointee, "ptr"),
        _ => (description, ""),
    };
    format!("{}{suffix}", pointee.trim_start_matches("omnipotent "))
}

/// The tag variables that a function's old checks define, by the instruction that they are on.
pub struct OldTags<'a>(FxHashMap<String, VecDeque<&'a str>>);

impl<'a> OldTags<'a> {
    pub fn new(patterns: &[&'a str]) -> Self {
        let mut tags: FxHashMap<String, VecDeque<&str>> = FxHashMap::default();
        for pattern in patterns {
            let Some((instruction, variable)) = pattern.split_once("!tbaa [[") else { continue };
            let (name, rest) = split_while(variable, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
            if !name.is_empty() && rest.starts_with(':') {
                tags.entry(operation(instruction)).or_default().push_back(name);
            }
        }
        Self(tags)
    }

    /// The name that the next such instruction gave its tag.
    pub fn take(&mut self, line: &str) -> Option<&'a str> {
        self.0.get_mut(&operation(line))?.pop_front()
    }
}

/// The opcode and type, as in `load i32`, which read the same in a check and in output.
fn operation(instruction: &str) -> String {
    let right = instruction.split_once(" = ").map_or(instruction, |(_, right)| right);
    right.split([' ', ',']).filter(|word| !word.is_empty()).take(2).collect()
}
