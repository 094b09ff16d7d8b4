//! Bracket expressions such as `[^a-z[:digit:]]`.

use bstr::ByteSlice;

use super::Parsed;
use super::set::ByteSet;
use crate::text::Consume;

const UNBALANCED: &str = "brackets ([ ]) not balanced";
const BAD_RANGE: &str = "invalid character range";
const BAD_CLASS: &str = "invalid character class";
const BAD_ELEMENT: &str = "invalid collating element";

/// Parses from just after the opening bracket to just after the closing one.
pub fn parse(rest: &mut &[u8], ignore_case: bool) -> Parsed<ByteSet> {
    let negated = rest.eat("^");
    let mut set = ByteSet::default();
    if let Some(&first @ (b']' | b'-')) = rest.first() {
        set.insert(first);
        rest.advance(1);
    }
    while !matches!(rest, [] | [b']', ..] | [b'-', b']', ..]) {
        term(rest, &mut set)?;
    }
    if rest.eat("-") {
        set.insert(b'-');
    }
    if !rest.eat("]") {
        return Err(UNBALANCED);
    }
    let set = if ignore_case { set.with_both_cases() } else { set };
    Ok(if negated { set.negated() } else { set })
}

fn term(rest: &mut &[u8], set: &mut ByteSet) -> Parsed<()> {
    if rest.starts_with(b"-") {
        return Err(BAD_RANGE);
    }
    if rest.eat("[:") {
        if rest.is_empty() {
            return Err(UNBALANCED);
        }
        let is_member = class(rest.take_while(|byte| byte.is_ascii_alphabetic())).ok_or(BAD_CLASS)?;
        set.extend((1..128).filter(is_member));
        return if rest.eat(":]") { Ok(()) } else { Err(if rest.is_empty() { UNBALANCED } else { BAD_CLASS }) };
    }
    if rest.eat("[=") {
        if matches!(rest.first(), Some(b'-' | b']')) {
            return Err(BAD_ELEMENT);
        }
        set.insert(named_element(rest, "=]")?);
        return Ok(());
    }
    let first = element(rest)?;
    let is_range = matches!(rest, [b'-', next, ..] if *next != b']');
    let last = if is_range && rest.eat("-") { element(rest)? } else { first };
    // LLVM orders the ends of a range as signed characters.
    let range = first.cast_signed()..=last.cast_signed();
    if range.is_empty() {
        return Err(BAD_RANGE);
    }
    set.extend(range.map(i8::cast_unsigned));
    Ok(())
}

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}

fn element(rest: &mut &[u8]) -> Parsed<u8> {
    if rest.eat("[.") { named_element(rest, ".]") } else { rest.next_byte().ok_or(UNBALANCED) }
}

/// POSIX's names for characters: runs of consecutive codes, with `/` between synonyms.
const NAMES: [(u8, &str); 4] = [
    (
        0,
        "NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab FF/form-feed \
         CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US space \
         exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis \
         right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two \
         three four five six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign \
         question-mark commercial-at",
    ),
    (b'[', "left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent"),
    (b'_', "underscore/low-line grave-accent"),
    (b'{', "left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL"),
];

fn named_element(rest: &mut &[u8], closer: &str) -> Parsed<u8> {
    let name = rest.advance(rest.find(closer).ok_or(UNBALANCED)?);
    rest.eat(closer);
    if let [byte] = name {
        return Ok(*byte);
    }
    NAMES
        .iter()
        .flat_map(|&(first, names)| names.split(' ').zip(first..))
        .find(|(synonyms, _)| synonyms.split('/').any(|synonym| synonym.as_bytes() == name))
        .map(|(_, code)| code)
        .ok_or(BAD_ELEMENT)
}
