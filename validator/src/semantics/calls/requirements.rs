//! What a call to the C library says about its arguments.

use rir_ir::{Attr, AttrKind, Context, Function, Inst, Type};

use crate::semantics::Side;
use crate::semantics::attributes::Contract;

/// How many bytes a function accesses through a pointer argument, at least.
#[derive(Clone, Copy)]
enum Extent {
    /// A string, or a stream.
    Some,
    /// One or more if the argument at this position is not zero.
    UpTo(usize),
    /// As many as the argument at this position says.
    All(usize),
}

/// The functions, the positions of the pointers, and how far each is accessed.
const ACCESSES: [(&str, &[usize], Extent); 9] = [
    ("strlen strchr strrchr puts printf strdup atoi atol strtol strtod strtoul", &[0], Extent::Some),
    ("strcmp strcpy stpcpy strcat strstr sprintf strspn strcspn strpbrk strcoll", &[0, 1], Extent::Some),
    ("fprintf fputs", &[0, 1], Extent::Some),
    ("strncat", &[0], Extent::Some),
    ("strncmp strncpy strncat", &[0, 1], Extent::UpTo(2)),
    ("memchr", &[0], Extent::UpTo(2)),
    ("snprintf strnlen", &[0], Extent::UpTo(1)),
    ("memcmp bcmp memcpy memmove mempcpy", &[0, 1], Extent::All(2)),
    ("memset memrchr", &[0], Extent::All(2)),
];

/// A library function cannot be given a pointer that it could not access. Passes write that down as attributes, so the
/// source is taken to have them.
pub fn add_requirements(ctx: &Context, f: &Function, call: Inst, side: Side, contract: &mut Contract) {
    let (Some(callee), Side::Source) = (f.called_function(ctx, call), side) else { return };
    let (name, args) = (ctx.text(ctx.global(callee).name), f.call_args(ctx, call));
    let count = |position: usize| ctx.as_int(args.get(position)?.as_const()?)?.to_u64().filter(|&count| count > 0);
    for (_, positions, extent) in ACCESSES.iter().filter(|(names, ..)| names.split(' ').any(|known| known == name)) {
        let bytes = match *extent {
            Extent::Some => Some(1),
            Extent::UpTo(position) => count(position).map(|_| 1),
            Extent::All(position) => count(position),
        };
        for &position in positions
            .iter()
            .filter(|&&position| args.get(position).is_some_and(|&arg| f.type_of(ctx, arg) == Type::PTR))
        {
            contract.params[position].attrs.extend(bytes.map(|bytes| Attr::Int(AttrKind::Dereferenceable, bytes)));
        }
    }
}
