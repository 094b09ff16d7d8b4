//! The entities of a module, and what is settled once all have been read.

use super::{ParseOptions, Parser, Result, Token, error, upgrade};
use crate::{ComdatKind, DataLayout, target};

impl Parser<'_> {
    pub(super) fn module(&mut self, options: &ParseOptions<'_>) -> Result<()> {
        self.module.id = self.ctx().sym(options.name);
        self.module.source_filename = self.module.id;
        self.target(options)?;
        while self.t.token != Token::End {
            self.poll()?;
            self.entity()?;
        }
        self.finish_types()?;
        self.finish_attribute_groups();
        self.finish_block_addresses()?;
        self.finish_metadata()?;
        self.finish_globals()?;
        upgrade::module(&mut self.module);
        Ok(())
    }

    /// The triple and the data layout come first, since default alignments depend on them.
    fn target(&mut self, options: &ParseOptions<'_>) -> Result<()> {
        let (mut layout, mut layout_at) = (String::new(), self.t.at);
        loop {
            if self.t.word() == "source_filename" {
                self.entity()?;
            } else if self.t.eat_word("target") {
                let is_triple = self.t.keyword("'triple' or 'datalayout'", |word| match word {
                    "triple" | "datalayout" => Some(word == "triple"),
                    _ => None,
                })?;
                self.t.expect(b'=')?;
                if is_triple {
                    self.module.ctx.triple = self.string()?;
                } else {
                    layout_at = self.t.at;
                    layout = String::from_utf8_lossy(&self.t.string()?).into_owned();
                }
            } else {
                break;
            }
        }
        if let Some(triple) = options.triple {
            self.module.ctx.triple = self.ctx().sym(target::normalize(triple));
        }
        if let Some(given) = options.data_layout {
            layout = given.to_owned();
        } else if layout.is_empty() {
            layout = target::data_layout(&self.ctx().text(self.ctx().triple)).unwrap_or_default();
        }
        self.module.ctx.layout =
            DataLayout::parse(&layout).or_else(|cause| error(layout_at, format!("invalid data layout: {cause}")))?;
        Ok(())
    }

    fn entity(&mut self) -> Result<()> {
        if let Token::Local(name) = self.t.token {
            return self.type_definition(name);
        }
        self.check_type_nesting()?;
        match self.t.token {
            Token::Word("define") => self.function(true),
            Token::Word("declare") => self.function(false),
            Token::Global(name) => self.global(name),
            Token::Punct(b'!') => self.numbered_metadata(),
            Token::MdName(name) => self.named_metadata(name),
            Token::Word("attributes") => self.attribute_group(),
            Token::Comdat(name) => {
                let (name, at) = (self.key(name), self.t.at);
                self.t.advance();
                self.t.expect(b'=')?;
                self.t.expect_word("comdat")?;
                let kind = self.t.keyword("a comdat selection kind", ComdatKind::from_name)?;
                match self.module.comdats.insert(name.sym(), kind) {
                    Some(_) => error(at, format!("redefinition of comdat {}", self.show_key('$', name))),
                    None => Ok(()),
                }
            }
            Token::Word("source_filename") => {
                self.t.advance();
                self.t.expect(b'=')?;
                self.module.source_filename = self.string()?;
                Ok(())
            }
            Token::Word("module") => {
                self.t.advance();
                self.t.expect_word("asm")?;
                self.module.asm.extend_from_slice(&self.t.string()?);
                if self.module.asm.last().is_some_and(|&last| last != b'\n') {
                    self.module.asm.push(b'\n');
                }
                Ok(())
            }
            Token::Word("uselistorder" | "uselistorder_bb") => self.use_list_order(),
            Token::Punct(b'^') => self.summary_entry(),
            Token::Word("target") => self.t.fail("the target must be given before everything else"),
            _ => self.t.fail("expected top-level entity"),
        }
    }

    /// The order of uses has no meaning, so the directive is only checked.
    pub(super) fn use_list_order(&mut self) -> Result<()> {
        if self.t.advance() == Token::Word("uselistorder") {
            self.typed_value()?;
        } else if !matches!([(); 3].map(|()| self.t.advance()), [Token::Global(_), Token::Punct(b','), Token::Local(_)])
        {
            return self.t.fail("expected a function and a block");
        }
        self.t.expect(b',')?;
        let at = self.t.at;
        self.t.expect(b'{')?;
        let mut order: Vec<usize> = self.list(b'}', |parser| parser.t.number())?;
        if order.is_sorted() {
            return error(at, "expected uselistorder indexes to change the order");
        }
        order.sort_unstable();
        if order.iter().copied().eq(0..order.len()) {
            Ok(())
        } else {
            error(at, "expected distinct uselistorder indexes in range [0, size)")
        }
    }

    /// A module summary is for the linker; as in `opt`, it is skipped.
    fn summary_entry(&mut self) -> Result<()> {
        self.t.advance();
        self.t.number::<u32>()?;
        self.t.expect(b'=')?;
        if !matches!(self.t.token, Token::Label(_)) {
            return self.t.fail("expected the kind of the summary entry");
        }
        self.t.advance();
        let mut open = 0u32;
        loop {
            match self.t.token {
                Token::Punct(b'(') => open += 1,
                Token::Punct(b')') if open > 0 => open -= 1,
                Token::End | Token::Invalid(_) => return self.t.fail("unterminated summary entry"),
                _ => {}
            }
            self.t.advance();
            if open == 0 {
                return Ok(());
            }
        }
    }
}
