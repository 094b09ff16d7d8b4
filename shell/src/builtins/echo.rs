//! `echo` outside a pipeline.

use std::iter::Peekable;

use super::{Context, Reply};
use crate::prefix::literal;
use crate::redirect::Output;
use crate::state::Abort;

pub(super) fn echo(context: Context<'_>) -> Result<Reply, Abort> {
    let redirections = context.redirections;
    if redirections.stdin.is_some() || !matches!(redirections.stderr, Output::Stderr) {
        return Err(Abort::Refused(format!("stdin and stderr redirects not supported for {}", context.name)));
    }
    let args = context.args.iter().map(literal).collect::<Result<Vec<_>, _>>()?;
    let (flags, words) = args.split_at(args.iter().take_while(|arg| matches!(**arg, "-e" | "-n")).count());
    let mut text = if flags.contains(&"-e") {
        let bad = |word| Abort::Unresolved(format!("echo -e: bad escape in '{word}'"));
        words.iter().map(|word| unescape(word).ok_or_else(|| bad(word))).collect::<Result<Vec<_>, _>>()?.join(" ")
    } else {
        words.join(" ")
    };
    if !flags.contains(&"-n") {
        text.push('\n');
    }
    Ok(Reply { output: text, errors: String::new() })
}

/// Python's `unicode_escape`: each byte and each numeric escape is a character, not a byte.
fn unescape(word: &str) -> Option<String> {
    let mut text = String::new();
    let mut chars = word.bytes().map(char::from).peekable();
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
        } else if chars.peek()?.is_digit(8) {
            text.push(number(&mut chars, 8, 1, 3)?);
        } else {
            match chars.next()? {
                '\n' => {}
                'x' => text.push(number(&mut chars, 16, 2, 2)?),
                'u' => text.push(number(&mut chars, 16, 4, 4)?),
                'U' => text.push(number(&mut chars, 16, 8, 8)?),
                'N' => return None,
                other => match "abfnrtv\\'\"".find(other) {
                    Some(at) => text.push(b"\x07\x08\x0c\n\r\t\x0b\\'\""[at].into()),
                    None => text.extend(['\\', other]),
                },
            }
        }
    }
    Some(text)
}

fn number(chars: &mut Peekable<impl Iterator<Item = char>>, radix: u32, least: usize, most: usize) -> Option<char> {
    let digits: String = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))).take(most).collect();
    char::from_u32(u32::from_str_radix(&digits, radix).ok().filter(|_| digits.len() >= least)?)
}
