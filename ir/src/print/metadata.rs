//! Metadata and debug records.

use smallvec::SmallVec;

use super::{Printer, write_hex_escape};
use crate::debug_schema::schema;
use crate::{Attachments, DebugRecord, Md, MdData, MdField, RecordOperand};

/// Expressions are written where they are used; all other nodes get a number.
fn is_numbered(data: &MdData) -> bool {
    !matches!(data, MdData::String(_) | MdData::Value(_) | MdData::Node { kind: "DIExpression", .. })
}

impl Printer<'_> {
    /// Numbers a node and then, depth first, those that it leads to.
    pub(super) fn number_node(&mut self, root: Md) {
        let ctx = self.ctx;
        let mut stack: SmallVec<[Md; 16]> = smallvec::smallvec![root];
        while let Some(md) = stack.pop() {
            if self.nodes.of.contains_key(&md) || !is_numbered(ctx.md_data(md)) {
                continue;
            }
            self.nodes.number(md);
            stack.extend(ctx.md_data(md).references().rev());
            if let MdData::Node { kind, .. } = ctx.md_data(md) {
                let first = schema(kind.as_bytes()).map_or(&[][..], |schema| schema.numbered_first);
                stack.extend(
                    first
                        .iter()
                        .rev()
                        .filter_map(|name| ctx.md_field(md, name))
                        .flat_map(MdField::references)
                        .flatten()
                        .copied(),
                );
            }
        }
    }

    /// A reference to a piece of metadata.
    pub fn metadata(&mut self, md: Md) {
        match self.ctx.md_data(md) {
            MdData::String(text) => self.put("!").quoted(*text).done(),
            MdData::Value(constant) => self.typed_value(*constant),
            data if !is_numbered(data) => self.node_body(data),
            _ => {
                self.number_node(md);
                let number = self.nodes.number(md);
                self.put("!").number(number);
            }
        }
    }

    fn metadata_or_null(&mut self, md: Option<Md>) {
        match md {
            Some(md) => self.metadata(md),
            None => self.put("null").done(),
        }
    }

    fn metadata_list(&mut self, items: &[Option<Md>]) {
        self.put("{").separated(", ", items.iter().copied(), Self::metadata_or_null).put("}");
    }

    fn node_body(&mut self, data: &MdData) {
        self.word_if(data.is_distinct(), "distinct").put("!");
        match data {
            MdData::Tuple { items, .. } => self.metadata_list(items),
            MdData::Node { kind, fields, .. } => {
                self.put(kind).put("(").separated(", ", fields, Self::field).put(")").done()
            }
            MdData::String(_) | MdData::Value(_) => {}
        }
    }

    fn field(&mut self, (name, field): &(&str, MdField)) {
        if !name.is_empty() {
            self.put(name).put(": ");
        }
        match field {
            MdField::Ref(target) => self.metadata_or_null(*target),
            MdField::List(items) => self.metadata_list(items),
            MdField::String(text) => self.quoted(*text).done(),
            MdField::Word(word) => self.put(self.ctx.bytes(*word)).done(),
        }
    }

    fn metadata_name(&mut self, name: &[u8]) -> &mut Self {
        self.put("!");
        for (index, &byte) in name.iter().enumerate() {
            if byte.is_ascii_alphabetic()
                || matches!(byte, b'-' | b'$' | b'.' | b'_')
                || index > 0 && byte.is_ascii_digit()
            {
                self.out.push(byte);
            } else {
                write_hex_escape(&mut self.out, byte);
            }
        }
        self
    }

    /// Each attachment after `separator`.
    pub(super) fn attachments(&mut self, attachments: &Attachments, separator: &str) {
        let ctx = self.ctx;
        attachments
            .iter()
            .for_each(|(kind, md)| self.put(separator).metadata_name(ctx.md_kind_name(kind)).put(" ").metadata(md));
    }

    pub(super) fn record(&mut self, record: &DebugRecord) {
        let operand = |printer: &mut Self, operand: &RecordOperand| match operand {
            RecordOperand::Value(value) => printer.typed_value(*value),
            RecordOperand::List(values) => {
                printer.put("!DIArgList(").separated(", ", values.iter().copied(), Self::typed_value).put(")").done()
            }
            RecordOperand::Md(md) => printer.metadata(*md),
        };
        self.put("    #").put(record.kind.name()).put("(").separated(", ", &record.operands, operand).put(")\n");
    }

    /// The named metadata, and then every node that has been numbered.
    pub(super) fn metadata_definitions(&mut self, named: &[(crate::Sym, Vec<Md>)]) {
        let ctx = self.ctx;
        self.put(if named.is_empty() { "" } else { "\n" });
        for (name, items) in named {
            self.metadata_name(ctx.bytes(*name))
                .put(" = !{")
                .separated(", ", items.iter().copied(), Self::metadata)
                .put("}\n");
        }
        self.put(if self.nodes.order.is_empty() { "" } else { "\n" });
        for (number, md) in (0u32..).zip(self.nodes.order.clone()) {
            self.put("!").number(number).put(" = ").node_body(ctx.md_data(md));
            self.put("\n");
        }
    }
}
