//! `__memcpy_chk` and its kin, which are also told the size of the destination.

use super::*;

/// The plain function; where that size is, and a flag that asks for further checks; what is written.
const CHECKED: &[(&str, usize, Option<usize>, Written)] = &[
    ("memccpy", 4, None, Written::Count(3)),
    ("memcpy", 3, None, Written::Count(2)),
    ("memmove", 3, None, Written::Count(2)),
    ("mempcpy", 3, None, Written::Count(2)),
    ("memset", 3, None, Written::Count(2)),
    ("snprintf", 3, Some(2), Written::Count(1)),
    ("sprintf", 2, Some(1), Written::Unknown),
    ("stpcpy", 2, None, Written::String(1)),
    ("stpncpy", 3, None, Written::Count(2)),
    ("strcat", 2, None, Written::Unknown),
    ("strcpy", 2, None, Written::String(1)),
    ("strlcat", 3, None, Written::Unknown),
    ("strlcpy", 3, None, Written::Unknown),
    ("strlen", 1, None, Written::String(0)),
    ("strncat", 3, None, Written::Unknown),
    ("strncpy", 3, None, Written::Count(2)),
    ("vsnprintf", 3, Some(2), Written::Count(1)),
    ("vsprintf", 2, Some(1), Written::Unknown),
];

#[derive(Clone, Copy)]
enum Written {
    /// At most as many bytes as this argument says.
    Count(usize),
    String(usize),
    Unknown,
}

/// The plain call, if the check cannot fail.
pub fn unchecked(c: &mut Combiner, call: Inst, name: &str) -> Option<Value> {
    let plain = name.strip_prefix("__")?.strip_suffix("_chk")?;
    let &(_, room_at, flag_at, written) = CHECKED.iter().find(|row| row.0 == plain)?;
    let args = c.f.call_args(c.ctx, call).to_vec();
    let room = *args.get(room_at).filter(|&&room| c.ty(room) == size_type(c))?;
    let holds = |bytes: Option<u64>| bytes.zip(count(c, room)).is_some_and(|(bytes, room)| bytes <= room);
    let fits = match written {
        Written::Count(index) => args[index] == room || holds(count(c, args[index])),
        Written::String(index) => holds(text::length(c, args[index]).map(|length| length + 1)),
        Written::Unknown => false,
    };
    let kept: Vec<usize> = (0..args.len()).filter(|&index| index != room_at && Some(index) != flag_at).collect();
    let (prototype, _) = known(plain)?;
    let is_alike = declare::type_for(c, prototype.chars().next()?) == Some(c.ty(call))
        && (prototype.ends_with('.') || kept.len() + 1 == prototype.len());
    if !is_alike || !(fits || c.is(room, -1)) || flag_at.is_some_and(|index| !c.is(args[index], 0)) {
        return None;
    }
    let made = call_function(c, plain, &kept.iter().map(|&index| args[index]).collect::<Vec<_>>())?;
    for (index, &old) in kept.iter().enumerate() {
        declare::copy_promises(c, (call, old), (made, index));
    }
    Some(made)
}
