//! Any feature expression is refused, or has a value that negation turns over.
#![no_main]

use rir_lit::script::Features;

libfuzzer_sys::fuzz_target!(|expression: &str| {
    let features: Features = ["a", "system-linux", "target=x86_64-pc-linux-gnu"].into_iter().collect();
    if let (Ok(value), Ok(negated)) = (features.evaluate(expression), features.evaluate(&format!("!({expression})"))) {
        assert_ne!(value, negated);
    }
});
