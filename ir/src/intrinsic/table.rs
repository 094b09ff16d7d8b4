//! The signatures and attributes of LLVM 22's intrinsics: the target-independent ones, and those
//! of the most used targets. `ci/intrinsic_table.py` writes `table.txt`.
//!
//! That has a line for each, sorted by name, and is searched where it lies, so it costs nothing at
//! start-up: `name|results|parameters|function attributes|result attributes|attributes of each
//! parameter...`. Among the attributes, `*` stands for [`USUAL_ATTRS`]. A type is one of:
//!
//! - a plain type as names spell it, `ptr` in any address space, or `...`;
//! - `int`, `float`, `vector`, `pointer`, `pointers` or `any`: overloaded, and spelled in the name;
//! - `=N` or `laneN`: the Nth overloaded type, or the type of its lanes;
//! - `_`: derived from an overloaded type in some other way, and not checked.

use std::cmp::Ordering;
use std::io::Write;

use crate::parse::parse_attr_set;
use crate::{AttrPlace, Attrs, Context, FloatKind, Intrinsic, Type, TypeData};

const TABLE: &str = include_str!("table.txt");

const USUAL_ATTRS: &str = "nocallback nofree nosync nounwind willreturn";

#[derive(Clone, Copy)]
pub(crate) struct Row(&'static str);

impl Row {
    /// `name` is without `llvm.` and type suffixes.
    pub fn named(name: &str) -> Option<Row> {
        let mut rest = TABLE;
        while !rest.is_empty() {
            let start = rest[..rest.len() / 2].rfind('\n').map_or(0, |at| at + 1);
            let (line, after) = rest[start..].split_once('\n')?;
            match name.cmp(Row(line).name()) {
                Ordering::Equal => return Some(Row(line)),
                Ordering::Less => rest = &rest[..start],
                Ordering::Greater => rest = after,
            }
        }
        None
    }

    /// The row for a function's full name, whose type suffixes may be right or wrong.
    pub fn for_function(name: &str) -> Option<Row> {
        let full = name.strip_prefix("llvm.")?;
        let row = std::iter::successors(Some(full), |name| Some(name.rsplit_once('.')?.0)).find_map(Self::named)?;
        let overloaded = || [1, 2].iter().any(|&index| row.column(index).split(' ').any(is_overloaded));
        (row.name() == full || overloaded()).then_some(row)
    }

    pub fn intrinsic(self) -> Intrinsic {
        Intrinsic::from_name(self.name()).unwrap_or(Intrinsic::Other)
    }

    pub fn attrs(self, ctx: &Context, signature: Type) -> Attrs {
        let places = [AttrPlace::Function, AttrPlace::Return].into_iter().chain((0..).map(AttrPlace::Param));
        let types = [Type::VOID].into_iter().chain(ctx.subtypes(signature));
        let mut attrs = Attrs::default();
        for ((place, ty), text) in places.zip(types).zip(self.0.split('|').skip(3)) {
            attrs.set(place, parse_attr_set(ctx, &text.replace('*', USUAL_ATTRS), ctx.int_width(ty).unwrap_or(1)));
        }
        attrs
    }

    fn column(self, index: usize) -> &'static str {
        self.0.split('|').nth(index).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        self.column(0)
    }

    pub fn is_variadic(self) -> bool {
        self.column(2).ends_with("...")
    }

    pub fn accepts(self, ctx: &Context, signature: Type) -> bool {
        self.overloads(ctx, signature).is_some()
    }

    /// The full name for this signature; `None` if it does not fit.
    pub fn mangled_name(self, ctx: &Context, signature: Type) -> Option<Vec<u8>> {
        let mut name = format!("llvm.{}", self.name()).into_bytes();
        for ty in self.overloads(ctx, signature)? {
            name.push(b'.');
            mangle(ctx, ty, &mut name);
        }
        Some(name)
    }

    fn overloads(self, ctx: &Context, signature: Type) -> Option<Vec<Type>> {
        let signature = ctx.as_function(signature)?;
        let results: Vec<&str> = self.column(1).split_whitespace().collect();
        let params: Vec<&str> = self.column(2).trim_end_matches("...").split_whitespace().collect();
        let result_types = match results.len() {
            0 if signature.ret == Type::VOID => &[],
            0 | 1 => std::slice::from_ref(&signature.ret),
            _ => &ctx.as_struct(signature.ret)?.fields,
        };
        let shape = (result_types.len(), signature.params.len(), signature.variadic);
        if shape != (results.len(), params.len(), self.is_variadic()) {
            return None;
        }
        let mut pairs = results.iter().chain(&params).zip(result_types.iter().chain(&signature.params));
        let overloads: Vec<Type> = pairs.clone().filter(|(word, _)| is_overloaded(word)).map(|(_, &ty)| ty).collect();
        pairs.all(|(word, &ty)| fits(ctx, word, ty, &overloads)).then_some(overloads)
    }
}

fn is_overloaded(word: &str) -> bool {
    matches!(word, "int" | "float" | "vector" | "pointer" | "pointers" | "any")
}

fn fits(ctx: &Context, word: &str, ty: Type, overloads: &[Type]) -> bool {
    let overload = |prefix| overloads.get(word.strip_prefix(prefix)?.parse::<usize>().ok()?).copied();
    match word {
        "any" | "_" => true,
        "int" => ctx.int_width(ty).is_some(),
        "float" => ctx.float_kind(ty).is_some(),
        "vector" => ctx.is_vector(ty),
        "ptr" | "pointer" | "pointers" => ctx.address_space(ty).is_some(),
        _ if word.starts_with('=') => overload("=") == Some(ty),
        _ if word.starts_with("lane") => overload("lane").map(|whole| ctx.scalar_type(whole)) == Some(ty),
        _ => {
            let mut mangled = Vec::new();
            mangle(ctx, ty, &mut mangled);
            mangled == word.as_bytes()
        }
    }
}

fn mangle(ctx: &Context, ty: Type, out: &mut Vec<u8>) {
    let (open, close) = match ctx.type_data(ty) {
        TypeData::Void => ("isVoid".into(), ""),
        TypeData::Label => ("label".into(), ""),
        TypeData::Token => ("token".into(), ""),
        TypeData::Metadata => ("Metadata".into(), ""),
        TypeData::X86Amx => ("x86amx".into(), ""),
        TypeData::Int(width) => (format!("i{width}"), ""),
        TypeData::Float(FloatKind::BFloat) => ("bf16".into(), ""),
        TypeData::Float(FloatKind::PpcDoubleDouble) => ("ppcf128".into(), ""),
        TypeData::Float(kind) => (format!("f{}", kind.width()), ""),
        TypeData::Ptr(space) => (format!("p{space}"), ""),
        TypeData::Vector { lanes, .. } => (format!("{}v{}", if lanes.scalable { "nx" } else { "" }, lanes.count), ""),
        TypeData::Array { len, .. } => (format!("a{len}"), ""),
        TypeData::Function(data) => ("f_".into(), if data.variadic { "varargf" } else { "f" }),
        TypeData::Struct(data) => match data.name {
            Some(name) => return out.extend([b"s_", ctx.bytes(name), b"s"].concat()),
            None => ("sl_".into(), "s"),
        },
        TypeData::Target { name, types, ints } => {
            out.extend([b"t", ctx.bytes(*name)].concat());
            for &parameter in types {
                out.push(b'_');
                mangle(ctx, parameter, out);
            }
            ints.iter().for_each(|int| write!(out, "_{int}").expect("writing to memory"));
            return out.push(b't');
        }
    };
    out.extend(open.as_bytes());
    ctx.subtypes(ty).for_each(|part| mangle(ctx, part, out));
    out.extend(close.as_bytes());
}
