//! Reading and printing. `tour.printed.ll` is what LLVM 22 prints for `tour.ll`.

use proptest::prelude::*;

use crate::{print, read, reprint, seeded};

const TOUR: &str = include_str!("tour.ll");
const PRINTED: &str = include_str!("tour.printed.ll");

#[test]
fn prints_every_construct_as_llvm_does() {
    assert_eq!(reprint(TOUR), PRINTED);
    assert_eq!(reprint(PRINTED), PRINTED);
}

#[test]
fn line_endings_tabs_and_stray_bytes_change_nothing() {
    assert_eq!(reprint(TOUR.replace('\n', "\r\n")), PRINTED);
    assert_eq!(reprint(TOUR.replace("\n  ", "\n\t").trim_end()), PRINTED);
    assert_eq!(reprint([b"; caf\xe9\n", TOUR.as_bytes()].concat()), PRINTED);
}

#[test]
fn equal_nodes_are_merged_also_through_forward_references() {
    let text = "!a = !{!0, !1, !4}\n!0 = !{!2}\n!1 = !{!3}\n!2 = !{i8 1}\n!3 = !{i8 1}\n!4 = distinct !{!3}";
    assert_eq!(reprint(text), "\n!a = !{!0, !0, !2}\n\n!0 = !{!1}\n!1 = !{i8 1}\n!2 = distinct !{!1}\n");
}

#[test]
fn a_long_chain_of_nodes_needs_no_deep_stack() {
    let chain: String = (0..30_000).map(|n| format!("!{n} = !{{!{}}}\n", n + 1)).collect();
    let text = format!("\n!a = !{{!0}}\n\n{chain}!30000 = !{{}}\n");
    assert_eq!(reprint(&text), text);
}

#[test]
fn the_triple_implies_a_data_layout() {
    let printed =
        reprint("target triple = \"aarch64-unknown-linux-gnu\"\ndefine void @f() {\n%a = alloca i8\nret void\n}");
    assert!(printed.contains("%a = alloca i8, align 4"), "{printed}");
}

proptest! {
    #![proptest_config(seeded())]

    /// Words of the tour are dropped, repeated or put in each other's place.
    #[test]
    fn mangled_text_is_refused_or_prints_stably(edits in prop::collection::vec(any::<(u8, usize, usize)>(), 1..4)) {
        let mut words: Vec<&str> = TOUR.split_inclusive([' ', '\n', '(', ',']).collect();
        for (kind, at, other) in edits {
            let (at, other) = (at % words.len(), words[other % words.len()]);
            match kind % 3 {
                0 => _ = words.remove(at),
                1 => words.insert(at, other),
                _ => words[at] = other,
            }
        }
        if let Ok(module) = read(words.concat()) {
            let printed = reprint(print(&module));
            prop_assert_eq!(reprint(&printed), printed);
        }
    }
}
