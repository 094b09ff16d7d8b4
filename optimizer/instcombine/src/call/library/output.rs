//! `printf` and its kin, where a simpler function writes the same.

use super::*;

/// What a format and its arguments come to.
enum Output {
    /// A constant string, and where it is.
    Text(Vec<u8>, Value),
    Letter(Value),
    String(Value),
    Line(Value),
}

/// For a call whose format is argument number `format`.
fn output(c: &Combiner, call: Inst, format: usize) -> Option<Output> {
    let (&pointer, rest) = c.f.call_args(c.ctx, call)[format..].split_first()?;
    let text = text::string(c, pointer)?;
    Some(match (&text[..], rest) {
        _ if !text.contains(&b'%') => Output::Text(text, pointer),
        (b"%c", &[letter, ..]) if c.is_int(letter) && !c.is_vector(letter) => Output::Letter(letter),
        (b"%s", &[s, ..]) if c.ty(s) == Type::PTR => {
            text::string(c, s).map_or(Output::String(s), |it| Output::Text(it, s))
        }
        (b"%s\n", &[s, ..]) if c.ty(s) == Type::PTR => Output::Line(s),
        _ => return None,
    })
}

/// The simpler functions return other things, so the result must not be used.
fn if_unused(c: &Combiner, call: Inst) -> Option<()> {
    (!c.f.has_uses(call)).then_some(())
}

fn int(c: &mut Combiner, letter: Value) -> Value {
    c.cast(ZExt, letter, declare::int_type(c))
}

fn byte(c: &Combiner, byte: u8) -> Value {
    c.ctx.small_int(Type::I8, byte.into()).into()
}

fn putchar(c: &mut Combiner, letter: Value) -> Option<Value> {
    let letter = int(c, letter);
    call_function(c, "putchar", &[letter])
}

pub fn printf(c: &mut Combiner, call: Inst) -> Option<Value> {
    let output = output(c, call, 0)?;
    let text = if let Output::Text(text, _) = &output { Some(&text[..]) } else { None };
    rules! { c, call:
        _ if let Some([]) = text => 0;
    }
    if_unused(c, call)?;
    rules! { c, call:
        _ if let Some(&[only]) = text => { putchar(c, byte(c, only))? };
        _ if let Some([line @ .., b'\n']) = text && declare::is_there(c, "puts")
            => { call_function(c, "puts", &[declare::constant(c, &[line, &[0]].concat())])? };
        _ if let Output::Letter(letter) = output => { putchar(c, letter)? };
        _ if let Output::Line(s) = output => { call_function(c, "puts", &[s])? };
    }
    None
}

pub fn puts(c: &mut Combiner, call: Inst) -> Option<Value> {
    if_unused(c, call)?;
    text::is_empty(c, c.f.operand(call, 0)).then(|| putchar(c, byte(c, b'\n')))?
}

fn fputc(c: &mut Combiner, letter: Value, file: Value) -> Option<Value> {
    let letter = int(c, letter);
    call_function(c, "fputc", &[letter, file])
}

fn write(c: &mut Combiner, s: Value, length: u64, file: Value) -> Option<Value> {
    call_function(c, "fwrite", &[s, size(c, length), size(c, 1), file])
}

pub fn fprintf(c: &mut Combiner, call: Inst) -> Option<Value> {
    let ([file], output) = (c.operands(call), if_unused(c, call).and(output(c, call, 1))?);
    rules! { c, call:
        _ if let Output::Text(text, s) = &output => { write(c, *s, text.len() as u64, file)? };
        _ if let Output::Letter(letter) = output => { fputc(c, letter, file)? };
        _ if let Output::String(s) = output => { call_function(c, "fputs", &[s, file])? };
    }
    None
}

pub fn fputs(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, file] = c.operands(call);
    let length = if_unused(c, call).and(text::length(c, s)).filter(|_| !is_for_size(c))?;
    write(c, s, length, file)
}

pub fn fwrite(c: &mut Combiner, call: Inst) -> Option<Value> {
    let [s, each, items, file] = c.operands(call);
    rules! { c, each, items:
        x, y if c.is(x, 0) || c.is(y, 0) => 0;
        1, 1 if !c.f.has_uses(call) && let letter = first_byte(c, s) && let letter = c.cast(SExt, letter, declare::int_type(c))
            => { fputc(c, letter, file)? };
    }
    None
}

pub fn sprintf(c: &mut Combiner, call: Inst) -> Option<Value> {
    let ([to], output) = (c.operands(call), output(c, call, 1)?);
    rules! { c, call:
        try fill(c, to, u64::MAX, &output);
        _ if let Output::String(s) = output && !c.f.has_uses(call) => { call_function(c, "strcpy", &[to, s])? };
        _ if let Output::String(s) = output && let Some(end) = call_function(c, "stpcpy", &[to, s]) && let ty = size_type(c)
            => ZExt(PtrToInt(end, ty) - PtrToInt(to, ty));
    }
    None
}

pub fn snprintf(c: &mut Combiner, call: Inst) -> Option<Value> {
    let ([to, room], output) = (c.operands(call), output(c, call, 2)?);
    // POSIX has the call fail for a size that no `int` holds.
    fill(c, to, count(c, room).filter(|&room| room >> (c.width(call) - 1) == 0)?, &output)
}

/// Writes as much as there is room for, with a zero after it, and returns the whole length.
fn fill(c: &mut Combiner, to: Value, room: u64, output: &Output) -> Option<Value> {
    let length = match output {
        Output::Text(text, _) => text.len() as u64,
        Output::Letter(_) => 1,
        _ => return None,
    };
    let kept = length.min(room.saturating_sub(1));
    match *output {
        Output::Text(_, s) if length < room => _ = copy::whole(c, to, s, length),
        Output::Text(_, s) if kept > 0 => _ = copy::transfer(c, Intrinsic::Memcpy, [to, s, size(c, kept)]),
        Output::Letter(letter) if kept > 0 => {
            let letter = c.cast(ZExt, letter, Type::I8);
            store(c, letter, to);
        }
        _ => {}
    }
    if room > 0 && (length >= room || matches!(output, Output::Letter(_))) {
        let end = at(c, to, kept as usize);
        store(c, byte(c, 0), end);
    }
    Some(build!(c, { length as i64 }))
}
