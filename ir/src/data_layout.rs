//! The `target datalayout` string, and the sizes, alignments and offsets that follow from it.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use crate::intern::lock;
use crate::{Align, Context, Type, TypeData};

#[derive(Clone, Copy)]
struct Alignment {
    abi: Align,
    preferred: Align,
}

#[derive(Clone, Copy)]
struct PointerSpec {
    bits: u32,
    index_bits: u32,
    align: Alignment,
}

pub struct DataLayout {
    text: String,
    pub big_endian: bool,
    pub alloca_space: u32,
    pub program_space: u32,
    pub globals_space: u32,
    /// The integer widths that the target has registers for.
    pub native_widths: Vec<u32>,
    /// The alignment of function pointers, and whether it is also a multiple of the function's own.
    pub function_pointer_align: Option<(Align, bool)>,
    pub stack_align: Option<Align>,
    non_integral: Vec<u32>,
    /// By letter and width: `i`, `f`, `v`, and `a` with width 0. Later entries win.
    alignments: Vec<(char, u32, Alignment)>,
    pointers: Vec<(u32, PointerSpec)>,
    /// Structs nest and repeat, so each is laid out once. `None` for one without a size.
    structs: Mutex<FxHashMap<Type, Option<Arc<StructLayout>>>>,
}

pub struct StructLayout {
    pub size: Size,
    pub align: Align,
    /// In bytes.
    pub offsets: Vec<u64>,
}

/// A number of bits or bytes, times `vscale` if it is scalable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Size {
    pub min: u64,
    pub scalable: bool,
}

impl Size {
    pub fn fixed(self) -> Option<u64> {
        (!self.scalable).then_some(self.min)
    }

    fn map(self, change: impl FnOnce(u64) -> u64) -> Self {
        Self { min: change(self.min), ..self }
    }
}

impl Default for DataLayout {
    fn default() -> Self {
        let bytes = |abi, preferred| Alignment { abi: Align::from_log2(abi), preferred: Align::from_log2(preferred) };
        Self {
            text: String::new(),
            big_endian: false,
            alloca_space: 0,
            program_space: 0,
            globals_space: 0,
            native_widths: Vec::new(),
            function_pointer_align: None,
            stack_align: None,
            non_integral: Vec::new(),
            alignments: vec![
                ('i', 8, bytes(0, 0)),
                ('i', 16, bytes(1, 1)),
                ('i', 32, bytes(2, 2)),
                ('i', 64, bytes(2, 3)),
                ('a', 0, bytes(0, 3)),
            ],
            pointers: vec![(0, PointerSpec { bits: 64, index_bits: 64, align: bytes(3, 3) })],
            structs: Mutex::default(),
        }
    }
}

fn number(text: &str, what: &str) -> Result<u32, String> {
    let value = text.parse().ok().filter(|&value: &u32| value < 1 << 24 && !text.starts_with('+'));
    value.ok_or_else(|| format!("{what} must be a 24-bit integer"))
}

fn positive(text: &str, what: &str) -> Result<u32, String> {
    Some(number(text, what)?)
        .filter(|&value| value != 0)
        .ok_or_else(|| format!("{what} must be a non-zero 24-bit integer"))
}

fn alignment_in_bits(text: &str) -> Result<Align, String> {
    let bits: u16 = text.parse().map_err(|_| "alignment must be a 16-bit integer")?;
    let align = Align::new(u64::from(bits / 8)).filter(|_| bits.is_multiple_of(8));
    align.ok_or_else(|| "alignment must be a power of two times the byte width".into())
}

fn alignments(fields: &[&str], zero_allowed: bool) -> Result<Alignment, String> {
    let abi = if zero_allowed && fields[0] == "0" { Align::ONE } else { alignment_in_bits(fields[0])? };
    let preferred = fields.get(1).map_or(Ok(abi), |text| alignment_in_bits(text))?;
    if preferred < abi {
        return Err("preferred alignment cannot be less than the ABI alignment".into());
    }
    Ok(Alignment { abi, preferred })
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        if !text.is_empty() {
            text.split('-').try_for_each(|spec| layout.apply(spec))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, spec: &str) -> Result<(), String> {
        let mut chars = spec.chars();
        let letter = chars.next().ok_or("empty specification is not allowed")?;
        let fields: Vec<&str> = chars.as_str().split(':').collect();
        match (letter, fields.as_slice()) {
            ('e' | 'E', [""]) => self.big_endian = letter == 'E',
            ('A', [space]) => self.alloca_space = number(space, "address space")?,
            ('P', [space]) => self.program_space = number(space, "address space")?,
            ('G', [space]) => self.globals_space = number(space, "address space")?,
            ('S', [bits]) => self.stack_align = Some(alignment_in_bits(bits)?),
            ('F', [rest]) if rest.starts_with(['i', 'n']) => {
                self.function_pointer_align = Some((alignment_in_bits(&rest[1..])?, rest.starts_with('n')));
            }
            ('m', ["", "e" | "l" | "o" | "m" | "w" | "x" | "a"]) => {}
            ('n', ["i", spaces @ ..]) if !spaces.is_empty() => {
                for space in spaces {
                    self.non_integral.push(positive(space, "non-integral address space")?);
                }
            }
            ('n', widths) => {
                self.native_widths = widths.iter().map(|width| positive(width, "size")).collect::<Result<_, _>>()?
            }
            ('i' | 'f' | 'v', [bits, rest @ ..]) if matches!(rest.len(), 1 | 2) => {
                let (bits, align) = (positive(bits, "size")?, alignments(rest, false)?);
                if (letter, bits) == ('i', 8) && align.abi != Align::ONE {
                    return Err("i8 must be 8-bit aligned".into());
                }
                self.alignments.push((letter, bits, align));
            }
            ('a', ["" | "0", rest @ ..]) if matches!(rest.len(), 1 | 2) => {
                self.alignments.push(('a', 0, alignments(rest, true)?))
            }
            ('p', [space, bits, rest @ ..]) if matches!(rest.len(), 1..=3) => self.apply_pointer(space, bits, rest)?,
            ('s', _) => {}
            _ => return Err(format!("malformed specification '{spec}'")),
        }
        Ok(())
    }

    fn apply_pointer(&mut self, flags_and_space: &str, bits: &str, rest: &[&str]) -> Result<(), String> {
        let unflagged = flags_and_space.trim_start_matches(['e', 'u']);
        let digits = unflagged.split('(').next().unwrap_or_default();
        let space = if digits.is_empty() { 0 } else { number(digits, "address space")? };
        let bits = positive(bits, "pointer size")?;
        let index_bits = rest.get(2).map_or(Ok(bits), |text| positive(text, "index size"))?;
        if index_bits > bits {
            return Err("index size cannot be larger than the pointer size".into());
        }
        if unflagged != flags_and_space {
            self.non_integral.push(space);
        }
        self.pointers.push((space, PointerSpec { bits, index_bits, align: alignments(rest, false)? }));
        Ok(())
    }

    /// For when an opaque struct gets its fields.
    pub(crate) fn forget_structs(&mut self) {
        self.structs = Mutex::default();
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn pointer(&self, space: u32) -> PointerSpec {
        let spec = |space| self.pointers.iter().rev().find(|(own, _)| *own == space).map(|(_, spec)| *spec);
        spec(space).or_else(|| spec(0)).expect("address space 0 has a default")
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).bits
    }

    /// The width in which `getelementptr` computes.
    pub fn index_bits(&self, space: u32) -> u32 {
        self.pointer(space).index_bits
    }

    pub fn is_non_integral(&self, space: u32) -> bool {
        self.non_integral.contains(&space)
    }

    pub fn is_native_width(&self, width: u32) -> bool {
        self.native_widths.contains(&width)
    }

    fn specified(&self, letter: char, bits: u64) -> Option<Alignment> {
        self.alignments.iter().rev().find(|entry| entry.0 == letter && u64::from(entry.1) == bits).map(|entry| entry.2)
    }

    /// That of the narrowest integer at least as wide, or else of the widest.
    fn int_alignment(&self, bits: u32) -> Alignment {
        let widths = self.alignments.iter().filter(|entry| entry.0 == 'i').map(|entry| entry.1);
        let width = widths.clone().filter(|&width| width >= bits).min().or(widths.max());
        width.and_then(|width| self.specified('i', width.into())).expect("integers have defaults")
    }
}

impl Context {
    /// The type that a target type is laid out as.
    fn layout_type(&self, ty: Type) -> Type {
        let TypeData::Target { name, types, ints } = self.type_data(ty) else { return ty };
        let scalable = |element, count| self.vector_type(element, crate::Lanes { count, scalable: true });
        match self.bytes(*name) {
            b"aarch64.svcount" => scalable(Type::I1, 16),
            b"riscv.vector.tuple" => {
                let lanes = types.first().and_then(|&part| self.lanes(part)).map_or(8, |lanes| lanes.count.max(8));
                scalable(Type::I8, lanes.saturating_mul(ints.first().copied().unwrap_or(1)))
            }
            b"amdgcn.named.barrier" => self.vector_type(Type::I32, crate::Lanes::fixed(4)),
            name if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => Type::PTR,
            _ => Type::VOID,
        }
    }

    /// The bits of a value; `None` for a type without a size.
    pub fn size_in_bits(&self, ty: Type) -> Option<Size> {
        let fixed = |bits: u32| Some(Size { min: bits.into(), scalable: false });
        match self.type_data(self.layout_type(ty)) {
            TypeData::Int(width) => fixed(*width),
            TypeData::Float(kind) => fixed(kind.width()),
            TypeData::Ptr(space) => fixed(self.layout.pointer_bits(*space)),
            TypeData::X86Amx => fixed(8192),
            TypeData::Vector { element, lanes } => {
                Some(Size { min: self.size_in_bits(*element)?.min * u64::from(lanes.count), scalable: lanes.scalable })
            }
            TypeData::Array { element, len } => {
                Some(self.alloc_size(*element)?.map(|size| size.wrapping_mul(*len).wrapping_mul(8)))
            }
            TypeData::Struct(_) => Some(self.struct_layout(ty)?.size.map(|size| size.wrapping_mul(8))),
            _ => None,
        }
    }

    pub fn is_sized(&self, ty: Type) -> bool {
        self.size_in_bits(ty).is_some()
    }

    /// The bits of an integer, a float or a pointer, or of the lanes of a vector; 0 for other types.
    pub fn scalar_bits(&self, ty: Type) -> u32 {
        let scalar = self.scalar_type(ty);
        if self.is_aggregate(scalar) { 0 } else { self.size_in_bits(scalar).map_or(0, |size| size.min as u32) }
    }

    /// The bytes that a store may write.
    pub fn store_size(&self, ty: Type) -> Option<Size> {
        Some(self.size_in_bits(ty)?.map(|bits| bits.div_ceil(8)))
    }

    /// The bytes from one element of an array to the next.
    pub fn alloc_size(&self, ty: Type) -> Option<Size> {
        Some(self.store_size(ty)?.map(|bytes| self.abi_align(ty).round_up(bytes)))
    }

    pub fn abi_align(&self, ty: Type) -> Align {
        self.alignment(ty).abi
    }

    pub fn preferred_align(&self, ty: Type) -> Align {
        self.alignment(ty).preferred
    }

    fn alignment(&self, ty: Type) -> Alignment {
        let both = |align| Alignment { abi: align, preferred: align };
        let specified_or_natural = |letter| {
            let bits = self.size_in_bits(ty).map_or(8, |size| size.min);
            let natural = Align::from_log2(bits.div_ceil(8).next_power_of_two().trailing_zeros());
            self.layout.specified(letter, bits).unwrap_or(both(natural))
        };
        match self.type_data(self.layout_type(ty)) {
            TypeData::Int(width) => self.layout.int_alignment(*width),
            TypeData::Ptr(space) => self.layout.pointer(*space).align,
            TypeData::Float(_) => specified_or_natural('f'),
            TypeData::Vector { .. } => specified_or_natural('v'),
            TypeData::Array { element, .. } => self.alignment(*element),
            TypeData::X86Amx => both(Align::from_log2(6)),
            TypeData::Struct(data) => {
                let least = self.layout.specified('a', 0).expect("aggregates have a default");
                let own = self.struct_layout(ty).map_or(Align::ONE, |layout| layout.align);
                Alignment {
                    abi: if data.packed { own } else { own.max(least.abi) },
                    preferred: own.max(least.preferred),
                }
            }
            _ => both(Align::ONE),
        }
    }

    /// `None` for another type, or a struct without a size.
    pub fn struct_layout(&self, ty: Type) -> Option<Arc<StructLayout>> {
        if let Some(known) = lock(&self.layout.structs).get(&ty) {
            return known.clone();
        }
        let layout = self.lay_out_struct(ty).map(Arc::new);
        lock(&self.layout.structs).insert(ty, layout.clone());
        layout
    }

    fn lay_out_struct(&self, ty: Type) -> Option<StructLayout> {
        let data = self.as_struct(ty).filter(|data| !data.opaque)?;
        let (mut end, mut scalable, mut align, mut offsets) = (0u64, false, Align::ONE, Vec::new());
        for &field in &data.fields {
            let size = self.alloc_size(field)?;
            scalable |= size.scalable;
            let field_align = if data.packed { Align::ONE } else { self.abi_align(field) };
            align = align.max(field_align);
            end = field_align.round_up(end);
            offsets.push(end);
            end = end.wrapping_add(size.min);
        }
        let mixed = scalable && data.fields.iter().any(|&field| field != data.fields[0]);
        (!mixed).then(|| StructLayout { size: Size { min: align.round_up(end), scalable }, align, offsets })
    }

    /// The integer type in which `getelementptr` computes on a pointer or a vector of pointers.
    pub fn index_type(&self, pointer: Type) -> Type {
        self.with_scalar(pointer, self.int_type(self.layout.index_bits(self.address_space(pointer).unwrap_or(0))))
    }

    /// The integer type as wide as a pointer, or a vector of those.
    pub fn int_ptr_type(&self, pointer: Type) -> Type {
        self.with_scalar(pointer, self.int_type(self.layout.pointer_bits(self.address_space(pointer).unwrap_or(0))))
    }

    /// What each index of a `getelementptr` over `source` adds to the address; `None` if they do not fit the type.
    pub fn gep_steps(&self, source: Type, indices: &[crate::Value]) -> Option<smallvec::SmallVec<[GepStep; 4]>> {
        let mut current = source;
        let steps = indices.iter().enumerate().map(|(position, index)| {
            if position > 0 && self.as_struct(current).is_some() {
                let field = self.as_int(index.as_const()?).filter(|field| field.width() == 32)?.to_u64()?;
                let layout = self.struct_layout(current)?;
                current = self.member_type(current, field)?;
                return Some(GepStep::Field {
                    offset: layout.size.map(|_| layout.offsets[field as usize]),
                    ty: current,
                });
            }
            let in_vector = position > 0 && self.is_vector(current);
            if position > 0 {
                current = self.member_type(current, 0)?;
            }
            let stride = if in_vector { self.store_size(current) } else { self.alloc_size(current) }?;
            Some(GepStep::Element { stride, ty: current })
        });
        steps.collect()
    }
}

/// What one index of a `getelementptr` means, with the type that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GepStep {
    /// A field of a struct, this many bytes in.
    Field { offset: Size, ty: Type },
    /// The index counts elements that are this many bytes apart.
    Element { stride: Size, ty: Type },
}
