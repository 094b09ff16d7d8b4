//! Invalid text gets a place and a cause.

use rir_ir::MAX_NESTING;

use crate::read;

#[track_caller]
fn assert_error(text: impl AsRef<[u8]>, place: (usize, usize), cause: &str) {
    let error = read(text).err().expect("the text is refused");
    assert!(error.message.contains(cause), "{error}");
    assert_eq!((error.line, error.column), place, "{error}");
}

/// The body starts on line 2.
fn function(body: &str) -> String {
    format!("define i32 @f(i32 %x, ptr %p) {{\n{body}\n}}")
}

#[test]
fn syntax_and_types() {
    assert_error(function("%y = frob i32 %x"), (2, 6), "expected instruction opcode");
    assert_error(function("ret i32 %nope"), (2, 9), "use of undefined value '%nope'");
    assert_error(function("%y = add i64 %x, 1"), (2, 14), "'%x' defined with type 'i32' but expected 'i64'");
    assert_error(function("%y = fadd i32 %x, 1"), (2, 6), "invalid operands for fadd");
    assert_error(function("%y = zext i32 %x to i8"), (2, 6), "invalid cast");
    assert_error(function("%x = add i32 1, 1"), (2, 1), "multiple definition");
    assert_error(function("store i32 0, ptr %p, align 3"), (2, 28), "not a power of two");
    assert_error("@g = global float 0.1", (1, 19), "floating point constant invalid");
    assert_error("@g = global %missing zeroinitializer", (1, 13), "undefined type '%missing'");
    assert_error("!0 = !DILocation(line: 1)", (1, 6), "missing required field 'scope'");
    assert_error("target datalayout = \"i64:7\"", (1, 21), "invalid data layout");
}

#[test]
fn the_verifier_points_at_the_instruction() {
    assert_error(function("%a = add i32 %b, 1\n%b = add i32 %x, 1\nret i32 %a"), (2, 1), "does not dominate");
    assert_error(function("br label %b\nb:\n%y = phi i32 [0, %b]\nret i32 %y"), (4, 1), "do not match predecessors");
    assert_error(function("%y = load i32, ptr %p, !range !{i8 0, i8 1}\nret i32 %y"), (2, 1), "!range");
    assert_error(
        function("%c = icmp eq i32 %x, 0\n%y = call i32 @llvm.abs(i32 %x, i1 %c)\nret i32 %y"),
        (3, 1),
        "immarg",
    );
    assert_error(function("resume i32 0"), (2, 1), "personality");
    assert_error("declare void @g(i32 nonnull)", (1, 14), "'nonnull' applied to incompatible type");
    assert_error("@a = alias i8, ptr @b\n@b = alias i8, ptr @a", (1, 1), "cycle");
}

#[test]
fn other_kinds_of_file_are_named() {
    assert_error(b"BC\xc0\xde\x35\x14", (1, 1), "bitcode");
    assert_error("\u{feff}@g = global i8 0", (1, 1), "byte order mark");
}

#[test]
fn an_endless_literal_is_refused_by_its_limit() {
    let error = read(format!("@g = global i64 {}", "9".repeat(131_073))).err().unwrap();
    assert!(error.message.contains("more than 131072 digits"), "{}", error.message);
}

#[test]
fn deep_nesting_is_refused() {
    let depth = MAX_NESTING as usize * 100;
    let named: String = (0..depth).map(|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)).collect();
    let texts = [
        format!("@g = external global {}", "[1 x ".repeat(depth)),
        format!("@g = global i64 {}", "add (i64 1, i64 ".repeat(depth)),
        format!("!0 = {}", "!{".repeat(depth)),
        format!("{named}%t{depth} = type {{}}"),
        "%t = type { %t }".to_owned(),
    ];
    for text in texts {
        let error = std::thread::Builder::new().stack_size(8 << 20).spawn(|| read(text).err()).unwrap().join().unwrap();
        assert!(error.unwrap().message.contains("deeper than the limit"));
    }
}
