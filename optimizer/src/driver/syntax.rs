//! The grammar of `-passes=`: `a,b<x;y>,c(d,e(f))`.

const MAX_NESTING: usize = 64;

pub struct Element<'a> {
    /// The name with its parameters.
    pub text: &'a str,
    /// What stands in parentheses after it.
    pub inner: Option<Vec<Element<'a>>>,
}

impl<'a> Element<'a> {
    /// The name, and what stands between `<` and `>`.
    pub fn split(&self) -> (&'a str, &'a str) {
        self.text.strip_suffix('>').and_then(|text| text.split_once('<')).unwrap_or((self.text, ""))
    }
}

/// The error says what is wrong.
pub fn parse(mut text: &str) -> Result<Vec<Element<'_>>, &'static str> {
    let elements = list(&mut text, 0)?;
    if text.is_empty() { Ok(elements) } else { Err("a ',' or the end must follow each pass") }
}

fn list<'a>(rest: &mut &'a str, depth: usize) -> Result<Vec<Element<'a>>, &'static str> {
    let mut elements = Vec::new();
    if depth > MAX_NESTING {
        return Err("it is nested more than 64 deep");
    }
    if rest.is_empty() {
        return Ok(elements);
    }
    loop {
        let text;
        (text, *rest) = rest.split_at(rest.find([',', '(', ')']).unwrap_or(rest.len()));
        if text.is_empty() {
            return Err("a pass has no name");
        }
        let inner = if take(rest, '(') { Some(list(rest, depth + 1)?) } else { None };
        if inner.is_some() && !take(rest, ')') {
            return Err("a '(' is not closed");
        }
        elements.push(Element { text, inner });
        if !take(rest, ',') {
            return Ok(elements);
        }
    }
}

fn take(rest: &mut &str, mark: char) -> bool {
    rest.strip_prefix(mark).map(|after| *rest = after).is_some()
}
