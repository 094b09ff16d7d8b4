//! The `!llvm.loop` node that identifies a loop and holds its properties.

use rir_ir::{Loop, Md, MdData, MdKind};

use super::LoopEditor;

impl LoopEditor<'_> {
    /// What the node lists after itself. All back edges must agree on the node.
    fn properties(&self, own: Loop) -> impl Iterator<Item = Md> + '_ {
        let mut ids =
            self.loops.latches(self.f, own).map(|it| self.f.metadata(self.f.terminator(it)).get(MdKind::LOOP));
        let id = ids.next().flatten().filter(|&first| ids.all(|id| id == Some(first)));
        let items = id.and_then(|id| self.ctx.md_items(id).strip_prefix(&[Some(id)]));
        items.into_iter().flatten().flatten().copied()
    }

    fn property_name(&self, property: Md) -> Option<&[u8]> {
        self.ctx.md_as_bytes((*self.ctx.md_items(property).first()?)?)
    }

    /// Whether the loop has the property `FAMILY.disable`.
    pub fn is_disabled(&self, own: Loop, family: &str) -> bool {
        let mut names = self.properties(own).filter_map(|property| self.property_name(property));
        names.any(|name| name.strip_prefix(family.as_bytes()) == Some(b".disable"))
    }

    /// Replaces the properties of a family by `FAMILY.disable`.
    pub fn disable(&mut self, own: Loop, family: &str) {
        let is_other = |&it: &Md| !self.property_name(it).is_some_and(|name| name.starts_with(family.as_bytes()));
        let mark = self.ctx.md_tuple([self.ctx.md_string(format!("{family}.disable"))]);
        let id = self.ctx.md_self_tuple(&self.properties(own).filter(is_other).chain([mark]).collect::<Vec<_>>());
        for latch in self.loops.latches(self.f, own).collect::<Vec<_>>() {
            self.f.set_metadata(self.f.terminator(latch), MdKind::LOOP, Some(id));
        }
    }

    /// Where the loop starts in the source.
    pub fn start_location(&self, own: Loop) -> Option<Md> {
        let is_location = |&md: &Md| matches!(self.ctx.md_data(md), MdData::Node { kind: "DILocation", .. });
        let of_header = || self.f.metadata(self.f.terminator(self.loops.header(own))).get(MdKind::DBG);
        self.properties(own).find(is_location).or_else(of_header)
    }
}
