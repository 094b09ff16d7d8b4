//! From tokens to a list of pipelines.

use super::lexer::{Lexer, Token};
use super::{Command, Connector, Dialect, List, Pipeline, Redirect, SyntaxError, Word};

/// Parses one command line of lit's shell.
pub fn parse(line: &str) -> Result<List, SyntaxError> {
    parse_as(Dialect::Lit, line)
}

pub fn parse_as(dialect: Dialect, line: &str) -> Result<List, SyntaxError> {
    let mut parser = Parser { lexer: Lexer::new(dialect, line), end: line.len() };
    let (first, mut connector) = parser.pipeline()?;
    let mut rest = Vec::new();
    while let Some(before) = connector {
        let (pipeline, after) = parser.pipeline()?;
        rest.push((before, pipeline));
        connector = after;
    }
    Ok(List { first, rest })
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    end: usize,
}

impl Parser<'_> {
    /// A pipeline, and the connector after it unless the line ends there.
    fn pipeline(&mut self) -> Result<(Pipeline, Option<Connector>), SyntaxError> {
        let mut commands = Vec::new();
        loop {
            let mut command = Command { words: vec![self.word("expected a command")?], redirects: Vec::new() };
            let connector = loop {
                match self.lexer.next()?.map(|(_, token)| token) {
                    Some(Token::Word(word)) => command.words.push(word),
                    Some(Token::Redirect(descriptor, operator)) => {
                        let target = self.word("expected a file after the redirection")?;
                        command.redirects.push(Redirect { descriptor, operator, target });
                    }
                    Some(Token::Pipe) => break None,
                    Some(Token::Connector(connector)) => break Some(Some(connector)),
                    None => break Some(None),
                }
            };
            commands.push(command);
            if let Some(connector) = connector {
                return Ok((Pipeline { commands }, connector));
            }
        }
    }

    fn word(&mut self, message: &'static str) -> Result<Word, SyntaxError> {
        match self.lexer.next()? {
            Some((_, Token::Word(word))) if !word.text.is_empty() => Ok(word),
            Some((offset, _)) => Err(SyntaxError { message, offset }),
            None => Err(SyntaxError { message, offset: self.end }),
        }
    }
}
