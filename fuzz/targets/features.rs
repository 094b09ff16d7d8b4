//! Any feature expression is refused, or has a value that negation turns over.
#![no_main]

// The two modules are compiled in alone: instrumenting the whole runner takes minutes.
#[path = "../../runner/src/script/features.rs"]
pub mod features;
#[path = "../../runner/src/script/pattern.rs"]
pub mod pattern;

use features::Features;

libfuzzer_sys::fuzz_target!(|expression: &str| {
    let features: Features = ["a", "system-linux", "target=x86_64-pc-linux-gnu"].into_iter().collect();
    if let (Ok(value), Ok(negated)) = (features.evaluate(expression), features.evaluate(&format!("!({expression})"))) {
        assert_ne!(value, negated);
    }
});
