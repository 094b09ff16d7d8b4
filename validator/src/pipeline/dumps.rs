//! Reading what `opt -print-changed -print-before-changed -print-module-scope` logs, as it comes.

use std::io::{self, Write};
use std::sync::Arc;

pub(super) enum Event {
    /// The module that the next pass is given.
    Before(Arc<[u8]>),
    /// The module after a pass, named by its C++ class, has changed it.
    After { class: String, is_local: bool, module: Arc<[u8]> },
    /// A pass has deleted the loop or the call-graph node that it ran on. Its work shows only in the next dump.
    Invalidated { class: String },
}

enum Heading {
    Before,
    After { class: String, is_local: bool },
}

/// How the lines outside of function bodies start.
const TOP_LEVEL: [&str; 11] =
    [";", "!", "@", "%", "$", "^", "declare ", "attributes ", "source_filename", "target ", "module asm"];

pub(super) struct DumpReader<F> {
    line: Vec<u8>,
    dump: Option<(Heading, Vec<u8>)>,
    is_in_body: bool,
    emit: F,
}

impl<F: FnMut(Event)> DumpReader<F> {
    pub fn new(emit: F) -> Self {
        Self { line: Vec::new(), dump: None, is_in_body: false, emit }
    }

    pub fn end_dump(&mut self) {
        self.is_in_body = false;
        match self.dump.take() {
            Some((Heading::Before, text)) => (self.emit)(Event::Before(text.into())),
            Some((Heading::After { class, is_local }, text)) => {
                (self.emit)(Event::After { class, is_local, module: text.into() });
            }
            None => {}
        }
    }

    fn take_line(&mut self, line: &[u8]) {
        // What a pass prints for itself need not end its line.
        if let Some(at) = memchr::memmem::find(line, b"*** IR ").filter(|_| line.ends_with(b" ***\n")) {
            self.end_dump();
            return self
                .take_heading(&String::from_utf8_lossy(&line[at + "*** IR ".len()..line.len() - " ***\n".len()]));
        }
        let Some((_, text)) = &mut self.dump else { return };
        let opens = line.starts_with(b"define ");
        if self.is_in_body || opens || line == b"\n" || TOP_LEVEL.iter().any(|start| line.starts_with(start.as_bytes()))
        {
            self.is_in_body = (self.is_in_body || opens) && line != b"}\n";
            text.extend_from_slice(line);
        } else {
            self.end_dump();
        }
    }

    fn take_heading(&mut self, heading: &str) {
        let is_empty = [" omitted because no change", " filtered out"].iter().any(|end| heading.ends_with(end));
        if heading.starts_with("Dump Before ") {
            self.dump = Some((Heading::Before, Vec::new()));
        } else if let Some((class, unit)) = heading.strip_prefix("Dump After ").and_then(|rest| rest.split_once(" on "))
        {
            let after = Heading::After { class: class.to_owned(), is_local: !unit.starts_with(['[', '(']) };
            self.dump = (!is_empty).then(|| (after, Vec::new()));
        } else if let Some(class) = heading.strip_prefix("Pass ").and_then(|rest| rest.strip_suffix(" invalidated"))
            && !["PassManager", "PassAdaptor", "RepeatedPass"].iter().any(|part| class.contains(part))
        {
            (self.emit)(Event::Invalidated { class: class.to_owned() });
        }
    }
}

impl<F: FnMut(Event)> Write for DumpReader<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', bytes) {
            let mut line = std::mem::take(&mut self.line);
            line.extend_from_slice(&bytes[start..=end]);
            self.take_line(&line);
            line.clear();
            (self.line, start) = (line, end + 1);
        }
        self.line.extend_from_slice(&bytes[start..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
