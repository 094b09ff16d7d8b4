//! Calls of the C library.
//!
//! [`FUNCTIONS`] gives each function that is known a prototype and a fold. A call that fits the prototype first has its
//! pointer arguments marked as accessed, and is then handed to the fold, which returns what replaces it.

mod compare;
mod copy;
mod declare;
mod fortified;
pub mod math;
mod numbers;
mod output;
mod search;
mod text;

use rir_analysis::effects::{function_is, library_callee};
use rir_ir::{AttrKind, CallConv};

use self::declare::{call_function, copy_tail};
use super::{mark_accessed, mark_dereferenceable};
use crate::prelude::*;

type Fold = fn(&mut Combiner, Inst) -> Option<Value>;

/// A prototype has a letter for the result and one for each parameter, and ends in `.` if it takes more.
///
/// | Letter | Type | The call accesses |
/// |---|---|---|
/// | `v`, `i`, `l` | `void`, `int`, any integer | |
/// | `z`, `n` | `size_t`; `n` is the bound of the access | |
/// | `p` | A pointer | |
/// | `s`, `S` | A pointer | Its first byte; for `S`, unless the bound is zero |
/// | `t`, `T` | A string | Likewise, and all of it is there |
/// | `M` | A pointer | As many bytes as the bound says |
const FUNCTIONS: &[(&str, &str, Fold)] = &[
    ("abs", "ii", numbers::magnitude),
    ("atoi", "ip", numbers::decimal),
    ("atol", "lp", numbers::decimal),
    ("atoll", "lp", numbers::decimal),
    ("bcmp", "iMMn", compare::memory),
    ("bcopy", "vppz", copy::bcopy),
    ("ffs", "ii", numbers::lowest_bit),
    ("ffsl", "il", numbers::lowest_bit),
    ("ffsll", "il", numbers::lowest_bit),
    ("fprintf", "ipp.", output::fprintf),
    ("fputc", "iip", leave),
    ("fputs", "ipp", output::fputs),
    ("fwrite", "zpzzp", output::fwrite),
    ("isascii", "ii", numbers::is_ascii),
    ("isdigit", "ii", numbers::is_digit),
    ("labs", "ll", numbers::magnitude),
    ("llabs", "ll", numbers::magnitude),
    ("memccpy", "pppiz", leave),
    ("memchr", "pSin", search::memchr),
    ("memcmp", "iMMn", compare::memcmp),
    ("memcpy", "pppz", copy::memcpy),
    ("memmove", "pppz", copy::memmove),
    ("mempcpy", "pppz", copy::mempcpy),
    ("memrchr", "pMin", search::memrchr),
    ("memset", "ppiz", copy::memset),
    ("printf", "is.", output::printf),
    ("putchar", "ii", leave),
    ("puts", "is", output::puts),
    ("snprintf", "iSnp.", output::snprintf),
    ("sprintf", "iss.", output::sprintf),
    ("stpcpy", "ppp", copy::stpcpy),
    ("stpncpy", "pSTn", copy::stpncpy),
    ("strcat", "pst", copy::strcat),
    ("strchr", "psi", search::strchr),
    ("strcmp", "itt", compare::strcmp),
    ("strcpy", "pst", copy::strcpy),
    ("strcspn", "zpp", search::strcspn),
    ("strdup", "pp", leave),
    ("strlcat", "zppz", leave),
    ("strlcpy", "zSsn", leave),
    ("strlen", "zs", search::strlen),
    ("strncat", "psTn", copy::strncat),
    ("strncmp", "iTTn", compare::strncmp),
    ("strncpy", "pSTn", copy::strncpy),
    ("strndup", "ppz", copy::strndup),
    ("strnlen", "zSn", search::strnlen),
    ("strpbrk", "ppp", search::strpbrk),
    ("strrchr", "psi", search::strrchr),
    ("strspn", "zpp", search::strspn),
    ("strstr", "pss", search::strstr),
    ("strtol", "lppi", numbers::signed),
    ("strtoll", "lppi", numbers::signed),
    ("strtoul", "lppi", numbers::unsigned),
    ("strtoull", "lppi", numbers::unsigned),
    ("toascii", "ii", numbers::to_ascii),
    ("vsnprintf", "ipzpp", leave),
    ("vsprintf", "ippp", leave),
];

/// For a function that is listed only to be marked, or to be called by other folds.
fn leave(_: &mut Combiner, _: Inst) -> Option<Value> {
    None
}

fn known(name: &str) -> Option<(&'static str, Fold)> {
    FUNCTIONS.iter().find(|row| row.0 == name).map(|&(_, prototype, fold)| (prototype, fold))
}

pub fn visit(c: &mut Combiner, call: Inst) -> Option<Value> {
    let name = str::from_utf8(library_callee(c.ctx, c.f, call)?).ok().filter(|name| declare::is_there(c, name))?;
    let data = c.f.call_data(c.ctx, call).filter(|data| data.conv == CallConv(0) && data.bundles.is_empty())?;
    let listed = known(name).filter(|(prototype, _)| declare::fits(c, data.signature, prototype));
    rules! { c, call:
        try listed.and_then(|(prototype, _)| mark_pointers(c, call, prototype));
        try listed.and_then(|(_, fold)| replace(c, call, fold));
        try replace(c, call, |c, call| fortified::unchecked(c, call, name));
        try replace(c, call, math::library_call);
        try replace(c, call, math::symmetric);
    }
    None
}

/// A fold may have changed the call in place, and returns it then. If the result is not used, its value does not count.
fn replace(c: &mut Combiner, call: Inst, fold: impl Fn(&mut Combiner, Inst) -> Option<Value>) -> Option<Value> {
    let mark = c.f.inst_capacity();
    let value = c.attempt(|c| fold(c, call))?;
    if c.is_newer(value, mark) {
        copy_tail(c, call, value);
    }
    match () {
        _ if value == call.into() => {}
        _ if c.f.has_uses(call) => c.replace_and_erase(call, value),
        _ => _ = c.erase(call),
    }
    Some(call.into())
}

fn mark_pointers(c: &mut Combiner, call: Inst, prototype: &str) -> Option<Value> {
    let parameters: Vec<(char, Value)> = prototype.chars().skip(1).zip(c.f.call_args(c.ctx, call).to_vec()).collect();
    let bound = parameters.iter().find(|(letter, _)| *letter == 'n').map(|&(_, bound)| bound);
    let is_non_zero = bound.is_some_and(|bound| c.non_zero(bound));
    let mut changed = None;
    for (index, &(letter, pointer)) in parameters.iter().enumerate() {
        let bytes = match letter {
            'S' | 'T' | 'M' if !is_non_zero => continue,
            's' | 'S' => None,
            't' | 'T' => text::length(c, pointer).map(|length| length + 1),
            'M' => bound.and_then(|bound| super::transfer::least_length(c, bound)),
            _ => continue,
        };
        changed = mark_accessed(c, call, index).or(changed);
        changed = bytes.and_then(|bytes| mark_dereferenceable(c, call, index, bytes)).or(changed);
    }
    changed
}

fn size_type(c: &Combiner) -> Type {
    c.ctx.index_type(Type::PTR)
}

fn size(c: &Combiner, bytes: u64) -> Value {
    c.ctx.small_int(size_type(c), bytes as i64).into()
}

fn count(c: &Combiner, value: Value) -> Option<u64> {
    c.int_of(value)?.to_u64()
}

/// The address so many bytes into an object.
fn past(c: &mut Combiner, pointer: Value, bytes: Value) -> Value {
    c.emit(Op::Gep(Type::I8), Flags::INBOUNDS | Flags::NUSW, Type::PTR, &[pointer, bytes])
}

fn at(c: &mut Combiner, pointer: Value, index: usize) -> Value {
    past(c, pointer, size(c, index as u64))
}

fn first_byte(c: &mut Combiner, pointer: Value) -> Value {
    c.with_builder(|builder| builder.load(Type::I8, pointer, rir_ir::Align::ONE)).into()
}

fn store(c: &mut Combiner, value: Value, pointer: Value) {
    c.with_builder(|builder| builder.store(value, pointer, rir_ir::Align::ONE));
}

/// Whether the result is used, and only in comparisons that pass the test, which sees the other operand.
fn is_only_compared(c: &Combiner, call: Inst, test: impl Fn(IntPred, Value) -> bool) -> bool {
    let passes = |user: Inst| c.icmp_with(user.into(), call.into()).is_some_and(|(pred, other)| test(pred, other));
    c.f.has_uses(call) && c.few_users(call.into()).is_some_and(|users| users.into_iter().all(passes))
}

/// Whether it only matters if the result is zero, or null.
fn is_only_zero_tested(c: &Combiner, call: Inst) -> bool {
    is_only_compared(c, call, |pred, other| pred.is_equality() && c.is_zero(other))
}

fn is_for_size(c: &Combiner) -> bool {
    function_is(c.ctx, c.f, AttrKind::OptSize) || function_is(c.ctx, c.f, AttrKind::MinSize)
}
