//! Attributes.

use super::Printer;
use crate::{
    ALLOC_KINDS, Attr, AttrKind, AttrSet, CaptureParts, Captures, FpClass, MemoryEffects, MemoryLocation, Sym,
};

/// The words whose bits make up `set`, each taken greedily in the order of `words`.
fn words_of<F: bitflags::Flags + Copy>(mut set: F, words: &[(&'static str, F)]) -> Vec<&'static str> {
    let mut take = |own: F| set.contains(own).then(|| set.remove(own)).is_some();
    words.iter().filter(|(_, own)| take(*own)).map(|(word, _)| *word).collect()
}

impl Printer<'_> {
    /// Each attribute after a space.
    pub fn attr_set(&mut self, set: AttrSet) -> &mut Self {
        if set != AttrSet::EMPTY {
            self.ctx.attrs(set).iter().for_each(|attr| self.put(" ").attr(attr, false));
        }
        self
    }

    /// ` #N` for a set of function attributes.
    pub(super) fn group_reference(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            let number = self.groups.number(set);
            self.put(" #").number(number);
        }
    }

    pub(super) fn attribute_groups(&mut self) {
        for (number, set) in (0u32..).zip(std::mem::take(&mut self.groups.order)) {
            self.put(if number == 0 { "\nattributes #" } else { "attributes #" }).number(number).put(" = {");
            self.ctx.attrs(set).iter().for_each(|attr| self.put(" ").attr(attr, true));
            self.put(" }\n");
        }
    }

    pub(super) fn attr(&mut self, attr: &Attr, in_group: bool) {
        self.put(attr.kind().map_or("", AttrKind::name));
        match attr {
            Attr::Flag(_) | Attr::Int(AttrKind::UwTable, 2) => self,
            Attr::String(key, Sym::EMPTY) => self.quoted(*key),
            Attr::String(key, value) => self.quoted(*key).put("=").quoted(*value),
            Attr::Int(AttrKind::Align | AttrKind::AlignStack, bytes) if in_group => self.put("=").number(*bytes),
            Attr::Int(AttrKind::Align, bytes) => self.put(" ").number(*bytes),
            _ => {
                self.put("(").attr_arguments(attr);
                self.put(")")
            }
        };
    }

    fn attr_arguments(&mut self, attr: &Attr) {
        let text = match attr {
            Attr::Type(_, ty) => return self.ty(*ty),
            Attr::Range(lower, upper) => format!("i{} {lower}, {upper}", lower.width()),
            Attr::Int(AttrKind::UwTable, _) => "sync".into(),
            Attr::Int(AttrKind::AllocKind, bits) => {
                let kinds: Vec<&str> =
                    (0..ALLOC_KINDS.len()).filter(|bit| bits >> bit & 1 != 0).map(|bit| ALLOC_KINDS[bit]).collect();
                format!("\"{}\"", kinds.join(","))
            }
            Attr::Int(_, value) => value.to_string(),
            Attr::AllocSize(size, None) => size.to_string(),
            Attr::AllocSize(first, Some(second)) | Attr::VScaleRange(first, second) => format!("{first},{second}"),
            Attr::Captures(captures) => captures_text(*captures),
            Attr::Memory(effects) => memory_text(*effects),
            Attr::NoFpClass(classes) => words_of(*classes, &FpClass::WORDS).join(" "),
            Attr::Initializes(ranges) => {
                ranges.iter().map(|(start, end)| format!("({start}, {end})")).collect::<Vec<_>>().join(", ")
            }
            Attr::Flag(_) | Attr::String(..) => return,
        };
        self.put(text);
    }
}

fn captures_text(Captures { ret, other }: Captures) -> String {
    let parts = |parts: CaptureParts| {
        if parts.is_empty() { "none".into() } else { words_of(parts, &CaptureParts::WORDS).join(", ") }
    };
    if ret == other {
        parts(other)
    } else if other.is_empty() {
        format!("ret: {}", parts(ret))
    } else {
        format!("{}, ret: {}", parts(other), parts(ret))
    }
}

/// The access to other memory is the default, and the locations that differ from it follow.
fn memory_text(effects: MemoryEffects) -> String {
    let default = effects.at(MemoryLocation::Other);
    let first = (!default.is_empty() || effects == MemoryEffects::NONE).then(|| default.name().to_owned());
    let differing = MemoryLocation::ALL.iter().filter(|&&location| effects.at(location) != default);
    let rest = differing.map(|&location| format!("{}: {}", location.name(), effects.at(location).name()));
    first.into_iter().chain(rest).collect::<Vec<_>>().join(", ")
}
