//! Debug records (`#dbg_value` and its kin). They stand before an instruction, and are not uses.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Function;
use crate::keyword::keywords;
use crate::{Block, Inst, Md, Record, Value};

keywords! {
    RecordKind {
        Value = "dbg_value", Declare = "dbg_declare", DeclareValue = "dbg_declare_value", Assign = "dbg_assign",
        Label = "dbg_label",
    }
}

impl RecordKind {
    /// The record that stands for a call of `llvm.dbg.NAME`.
    pub(crate) fn for_intrinsic(name: &[u8]) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name().as_bytes().strip_prefix(b"dbg_") == Some(name))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DebugRecord {
    pub kind: RecordKind,
    /// As written: `[value, variable, expression, location]` for a value or a declaration; an
    /// assignment has `id, address, address expression` before the location; a label is `[label, location]`.
    pub operands: Vec<RecordOperand>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RecordOperand {
    Value(Value),
    /// `!DIArgList(...)`
    List(Vec<Value>),
    Md(Md),
}

impl RecordOperand {
    pub fn values(&self) -> &[Value] {
        match self {
            RecordOperand::Value(value) => std::slice::from_ref(value),
            RecordOperand::List(values) => values,
            RecordOperand::Md(_) => &[],
        }
    }

    pub fn values_mut(&mut self) -> &mut [Value] {
        match self {
            RecordOperand::Value(value) => std::slice::from_mut(value),
            RecordOperand::List(values) => values,
            RecordOperand::Md(_) => &mut [],
        }
    }
}

type Records = SmallVec<[Record; 4]>;

#[derive(Clone, Default)]
pub(super) struct RecordTable {
    /// `None` once removed.
    records: PrimaryMap<Record, Option<DebugRecord>>,
    before: FxHashMap<Inst, Records>,
    /// The instruction that each record stands before.
    anchors: SecondaryMap<Record, Option<Inst>>,
    /// Those at the end of a block whose terminator is being replaced.
    trailing: FxHashMap<Block, Records>,
    /// May list records that no longer mention the value.
    by_value: FxHashMap<Value, Records>,
}

impl RecordTable {
    pub fn describes(&self, value: Value) -> bool {
        self.by_value.contains_key(&value)
    }

    pub fn leave_trailing(&mut self, inst: Inst, block: Block) {
        if let Some(records) = self.before.remove(&inst) {
            self.trailing.entry(block).or_default().insert_from_slice(0, &records);
        }
    }

    pub fn adopt_trailing(&mut self, block: Block, inst: Inst) {
        if !self.trailing.is_empty()
            && let Some(records) = self.trailing.remove(&block)
        {
            self.prepend(inst, records);
        }
    }

    pub fn nodes_mut(&mut self) -> impl Iterator<Item = &mut Md> {
        let operands = self.records.values_mut().flatten().flat_map(|record| &mut record.operands);
        operands.filter_map(|operand| if let RecordOperand::Md(md) = operand { Some(md) } else { None })
    }

    fn prepend(&mut self, inst: Inst, mut records: Records) {
        records.iter().for_each(|&id| self.anchors[id] = Some(inst));
        records.extend(self.before.remove(&inst).unwrap_or_default());
        self.before.insert(inst, records);
    }

    fn live(&self, ids: Option<&Records>) -> Vec<Record> {
        ids.into_iter().flatten().copied().filter(|&id| self.records[id].is_some()).collect()
    }
}

impl Function {
    /// Whether the function has ever had a debug record.
    pub fn has_records(&self) -> bool {
        !self.debug.records.is_empty()
    }

    /// The records that stand right before an instruction.
    pub fn records_before(&self, inst: Inst) -> Vec<Record> {
        if self.has_records() { self.debug.live(self.debug.before.get(&inst)) } else { Vec::new() }
    }

    /// The records that mention a local value.
    pub fn records_of(&self, value: impl Into<Value>) -> Vec<Record> {
        let value = value.into();
        let mut ids = self.debug.live(self.debug.by_value.get(&value));
        ids.sort_unstable();
        ids.dedup();
        ids.retain(|&id| self.record(id).operands.iter().any(|operand| operand.values().contains(&value)));
        ids
    }

    pub fn record(&self, id: Record) -> &DebugRecord {
        self.debug.records[id].as_ref().expect("the record has not been removed")
    }

    /// The block of the instruction that a record stands before.
    pub fn record_block(&self, id: Record) -> Option<Block> {
        self.debug.anchors[id].filter(|&inst| self.is_placed(inst)).map(|inst| self.block_of(inst))
    }

    /// Adds a record right before `inst`, after those already there.
    pub fn add_record(&mut self, inst: Inst, record: DebugRecord) -> Record {
        let id = self.debug.records.push(None);
        self.set_record(id, record);
        self.debug.before.entry(inst).or_default().push(id);
        self.debug.anchors[id] = Some(inst);
        id
    }

    /// Adds a record before those that stand before `inst`.
    pub fn add_record_first(&mut self, inst: Inst, record: DebugRecord) {
        self.add_record(inst, record);
        self.debug.before.entry(inst).or_default().rotate_right(1);
    }

    pub fn set_record(&mut self, id: Record, record: DebugRecord) {
        for value in record.operands.iter().flat_map(RecordOperand::values).filter(|value| !value.is_const()) {
            self.debug.by_value.entry(*value).or_default().push(id);
        }
        self.debug.records[id] = Some(record);
    }

    pub fn remove_record(&mut self, id: Record) {
        self.debug.records[id] = None;
    }

    pub fn drop_all_records(&mut self) {
        self.debug = RecordTable::default();
    }

    /// Removes the records that stand before an instruction.
    pub fn drop_records(&mut self, inst: Inst) {
        for id in self.debug.before.remove(&inst).unwrap_or_default() {
            self.remove_record(id);
        }
    }

    /// Moves the records that stand before `from` to the front of those before `to`.
    pub fn move_records(&mut self, from: Inst, to: Inst) {
        if self.has_records()
            && let Some(records) = self.debug.before.remove(&from)
        {
            self.debug.prepend(to, records);
        }
    }

    /// Makes the records that mention `old` mention `new`.
    pub fn replace_in_records(&mut self, old: Value, new: Value) {
        let Some(ids) = self.has_records().then(|| self.debug.by_value.remove(&old)).flatten() else { return };
        for &id in &ids {
            let operands = self.debug.records[id].iter_mut().flat_map(|record| &mut record.operands);
            operands.flat_map(RecordOperand::values_mut).filter(|value| **value == old).for_each(|value| *value = new);
        }
        if !new.is_const() {
            self.debug.by_value.entry(new).or_default().extend(ids);
        }
    }
}
