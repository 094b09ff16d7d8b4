//! The `target datalayout` string. [`sizes`] lays out types by it.

mod sizes;

use sizes::TypeLayouts;
pub use sizes::{GepStep, Size, StructLayout};

use crate::Align;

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
    /// By address space, the first of which is 0.
    pointers: Vec<(u32, PointerSpec)>,
    types: TypeLayouts,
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
            types: TypeLayouts::default(),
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
        let spec = PointerSpec { bits, index_bits, align: alignments(rest, false)? };
        match self.pointers.iter_mut().find(|(own, _)| *own == space) {
            Some((_, earlier)) => *earlier = spec,
            None => self.pointers.push((space, spec)),
        }
        Ok(())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    #[inline]
    fn pointer(&self, space: u32) -> PointerSpec {
        self.pointers.iter().find(|(own, _)| *own == space).unwrap_or(&self.pointers[0]).1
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
