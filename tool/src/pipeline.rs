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

/// A pass that is no adaptor, with those that it stands inside of, outermost first.
pub struct Leaf<'a> {
    pub text: &'a str,
    pub adaptors: Vec<&'a str>,
}

/// The passes of a pipeline in order. One that is malformed counts as a single pass, for `opt` to reject.
///
/// ```
/// use rir_tool::pipeline::leaves;
///
/// let found = leaves("a,function(b<x;y>,loop(c))").into_iter().map(|it| (it.text, it.adaptors.join(" ")));
/// assert!(found.eq([("a", "".into()), ("b<x;y>", "function".into()), ("c", "function loop".into())]));
/// assert_eq!(leaves("function(a")[0].text, "function(a");
/// ```
pub fn leaves(text: &str) -> Vec<Leaf<'_>> {
    fn add<'a>(elements: &[Element<'a>], adaptors: &[&'a str], leaves: &mut Vec<Leaf<'a>>) {
        for &Element { text, ref inner } in elements {
            match inner {
                Some(inner) => add(inner, &[adaptors, &[text]].concat(), leaves),
                None => leaves.push(Leaf { text, adaptors: adaptors.to_vec() }),
            }
        }
    }
    let mut leaves = Vec::new();
    add(&parse(text).unwrap_or_else(|_| vec![Element { text, inner: None }]), &[], &mut leaves);
    leaves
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
