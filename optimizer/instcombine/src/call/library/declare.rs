//! Which functions the C library has, and making calls of them.

use rir_ir::{Attr, AttrPlace, Attrs, GlobalData, GlobalKind, Linkage, TailKind, UnnamedAddr, VariableInfo};

use super::*;

pub fn target_is(c: &Combiner, parts: &[&str]) -> bool {
    c.ctx.text(c.ctx.triple).split('-').any(|own| parts.iter().any(|part| own.starts_with(part)))
}

/// Whether the name means the library's function here. Without a target, those of POSIX and GNU are taken to exist.
pub fn is_there(c: &Combiner, name: &str) -> bool {
    let disables = |attr: &Attr| match *attr {
        Attr::String(key, _) => c.ctx.bytes(key).strip_prefix(b"no-builtin-") == Some(name.as_bytes()),
        _ => false,
    };
    let is_disabled = c.ctx.attrs(c.f.attrs(c.ctx, AttrPlace::Function)).iter().any(disables);
    let is_on_target = match name {
        _ if target_is(c, &["amdgcn", "nvptx", "r600", "spir"]) => false,
        "bcmp" | "exp10" | "exp10f" | "exp10l" => target_is(c, &["linux"]),
        "memrchr" | "mempcpy" => c.ctx.triple == Sym::EMPTY || target_is(c, &["linux"]),
        "stpcpy" | "stpncpy" | "strlcat" | "strlcpy" | "bcopy" => !target_is(c, &["windows", "win32", "mingw"]),
        _ => true,
    };
    !is_disabled && is_on_target
}

pub fn int_type(c: &Combiner) -> Type {
    if target_is(c, &["avr", "msp430"]) { Type::I16 } else { Type::I32 }
}

/// `None` for `l`, which stands for any integer.
pub fn type_for(c: &Combiner, letter: char) -> Option<Type> {
    match letter {
        'l' => None,
        'v' => Some(Type::VOID),
        'i' => Some(int_type(c)),
        'z' | 'n' => Some(size_type(c)),
        _ => Some(Type::PTR),
    }
}

pub fn fits(c: &Combiner, signature: Type, prototype: &str) -> bool {
    let (Some(function), letters) = (c.ctx.as_function(signature), prototype.trim_end_matches('.')) else {
        return false;
    };
    let is_integer = |ty| !c.ctx.is_vector(ty) && c.ctx.int_width(ty) >= Some(16);
    let mut pairs = letters.chars().zip([&function.ret].into_iter().chain(&function.params));
    function.variadic == prototype.ends_with('.')
        && function.params.len() + 1 == letters.len()
        && pairs.all(|(letter, &ty)| type_for(c, letter).map_or_else(|| is_integer(ty), |wanted| ty == wanted))
}

/// Calls a function of [`FUNCTIONS`] in place of the call that is being visited.
pub fn call_function(c: &mut Combiner, name: &str, args: &[Value]) -> Option<Value> {
    let (prototype, _) = known(name)?;
    let types: Vec<Type> = prototype.trim_end_matches('.').chars().map(|it| type_for(c, it)).collect::<Option<_>>()?;
    let signature = c.ctx.function_type(types[0], &types[1..], prototype.ends_with('.'));
    let are_alike = args.len() >= types.len() - 1 && args.iter().zip(&types[1..]).all(|(&arg, &ty)| c.ty(arg) == ty);
    are_alike.then(|| call_with_type(c, name, signature, args))?
}

/// `None` if the function is not there, or the module gives its name another meaning, or it is the one being changed,
/// which would then call itself.
pub fn call_with_type(c: &mut Combiner, name: &str, signature: Type, args: &[Value]) -> Option<Value> {
    if !is_there(c, name) {
        return None;
    }
    let callee = c.ctx.declare_function(name.as_bytes(), signature, None, attrs_for(c, name, signature));
    let data = c.ctx.global(callee);
    let is_plain = data.as_function().is_some_and(|function| function.conv == CallConv(0)) && !data.linkage.is_local();
    if !is_plain || data.value_type != signature || callee == c.f.global {
        return None;
    }
    Some(c.with_builder(|builder| builder.call(callee, args)).into())
}

fn attrs_for(c: &Combiner, name: &str, signature: Type) -> Attrs {
    // These targets pass an `int` extended to a whole register.
    let extends = target_is(c, &["riscv64", "s390x", "powerpc64", "ppc64", "sparcv9", "loongarch", "mips"]);
    let is_output = matches!(name, "puts" | "putchar" | "fputs" | "fputc" | "fwrite" | "sprintf" | "snprintf");
    let returns_first = matches!(name, "strcpy" | "strncpy" | "strcat" | "strncat");
    let mut attrs = Attrs::default();
    for (index, &ty) in c.ctx.as_function(signature).into_iter().flat_map(|it| &it.params).enumerate() {
        let kinds = [
            (AttrKind::SignExt, extends && ty == Type::I32),
            (AttrKind::NoUndef, is_output),
            (AttrKind::Returned, returns_first && index == 0),
        ];
        let set = c.ctx.attr_set(kinds.into_iter().filter(|it| it.1).map(|it| Attr::Flag(it.0)));
        attrs.set(AttrPlace::Param(index), set);
    }
    attrs
}

/// Gives a new call the `tail` of the one that it stands for.
pub fn copy_tail(c: &mut Combiner, from: Inst, to: Value) {
    if let Some(to) = to.as_inst().filter(|&to| matches!(c.f.op(to), Op::Call(_))) {
        let tail = c.f.call_data(c.ctx, from).map_or(TailKind::None, |data| data.tail);
        c.f.edit_call(c.ctx, to, |data| data.tail = tail);
    }
}

/// Gives the pointer argument of a new call, at `index`, what was promised of it at `old` in another.
pub fn copy_promises(c: &mut Combiner, (from, old): (Inst, usize), (to, index): (Value, usize)) -> Option<()> {
    let set = c.f.call_data(c.ctx, from)?.attrs.param(old);
    let set = c.ctx.without_attrs(set, |attr| matches!(attr.kind(), Some(AttrKind::Returned | AttrKind::InReg)));
    c.f.edit_call(c.ctx, to.as_inst()?, |data| data.attrs.set(AttrPlace::Param(index), set));
    Some(())
}

/// The address of a new constant that holds these bytes.
pub fn constant(c: &Combiner, bytes: &[u8]) -> Value {
    let contents = c.ctx.byte_array(bytes);
    let name = |number: u64| if number == 0 { "str".to_owned() } else { format!("str.{number}") };
    // The numbers are taken in order, so the first free one is found by doubling and then halving.
    let is_taken = |number| c.ctx.find_global(name(number)).is_some();
    let (mut low, mut free) =
        (0, std::iter::successors(Some(0), |n| Some(2 * n + 1)).find(|&n| !is_taken(n)).unwrap_or(0));
    while low < free {
        let middle = (low + free) / 2;
        if is_taken(middle) { low = middle + 1 } else { free = middle }
    }
    let kind = GlobalKind::Variable(VariableInfo { initializer: Some(contents), constant: true, ..Default::default() });
    let global = c.ctx.add_global(GlobalData {
        linkage: Linkage::Private,
        dso_local: true,
        unnamed_addr: Some(UnnamedAddr::Global),
        align: Some(rir_ir::Align::ONE),
        ..GlobalData::new(c.ctx.sym(name(free)), c.ctx.const_type(contents), kind)
    });
    c.ctx.global_address(global).into()
}
