//! Python's rules of indentation, which its grammar does not enforce.

use crate::{Fault, Lines, indent_of};

const TAB_WIDTH: usize = 8;

/// What is open at the end of a line.
#[derive(Default)]
struct Scanner {
    quote: Option<&'static str>,
    brackets: usize,
    is_continued: bool,
    /// The last character outside strings and comments.
    last: u8,
}

pub(crate) fn faults(lines: &Lines<'_>) -> Vec<Fault> {
    let (mut scanner, mut faults) = (Scanner::default(), Vec::new());
    // Each level's width with tabs to multiples of eight, and with a tab as one. They must agree.
    let mut levels = vec![(0, 0)];
    let mut opener = 0;
    for (number, line) in lines.iter().enumerate() {
        let line = line.trim_start_matches('\x0c');
        let starts_statement = !scanner.is_open();
        if starts_statement && line.trim_start().bytes().next().is_none_or(|first| first == b'#') {
            continue;
        } else if starts_statement {
            let (width, opens) = (width_of(indent_of(line)), scanner.last == b':');
            let problem = step(&mut levels, width, opens);
            let at = if problem == Some(NEEDS_BODY) { opener } else { number };
            faults.extend(problem.map(|message| Fault::at(lines, at, message)));
            opener = number;
        }
        scanner.scan(line.as_bytes());
    }
    if scanner.last == b':' && !scanner.is_open() {
        faults.push(Fault::at(lines, opener, NEEDS_BODY));
    }
    faults
}

const NEEDS_BODY: &str = "this needs an indented block after it";

fn step(
    levels: &mut Vec<(usize, usize)>,
    width: (usize, usize),
    opens: bool,
) -> Option<&'static str> {
    let before = levels.last().copied().unwrap_or_default();
    while levels.pop_if(|level| level.0 > width.0).is_some() {}
    let outer = levels.last().copied().unwrap_or_default();
    if outer.0 < width.0 {
        levels.push(width);
    }
    if width.0.cmp(&outer.0) != width.1.cmp(&outer.1) {
        Some("the indentation mixes tabs and spaces")
    } else if opens {
        (width.0 <= before.0).then_some(NEEDS_BODY)
    } else if width.0 > before.0 {
        Some("unexpected indentation")
    } else {
        (outer.0 < width.0).then_some("the indentation matches no outer level")
    }
}

fn width_of(indent: &str) -> (usize, usize) {
    let advance =
        |width, byte| if byte == b'\t' { (width / TAB_WIDTH + 1) * TAB_WIDTH } else { width + 1 };
    (indent.bytes().fold(0, advance), indent.len())
}

impl Scanner {
    fn is_open(&self) -> bool {
        self.quote.is_some() || self.brackets > 0 || self.is_continued
    }

    fn scan(&mut self, line: &[u8]) {
        let mut at = 0;
        self.is_continued = false;
        while let Some(&byte) = line.get(at) {
            let starts = |text: &&str| line[at..].starts_with(text.as_bytes());
            let mut length = 1;
            match (self.quote, byte) {
                (_, b'\\') => (self.is_continued, length) = (at + 1 == line.len(), 2),
                (Some(quote), b'"' | b'\'') if starts(&quote) => {
                    (self.quote, length) = (None, quote.len())
                }
                (Some(_), _) | (None, b' ' | b'\t' | b'\x0c') => {}
                (None, b'#') => break,
                (None, _) => {
                    self.last = byte;
                    match byte {
                        b'(' | b'[' | b'{' => self.brackets += 1,
                        b')' | b']' | b'}' => self.brackets = self.brackets.saturating_sub(1),
                        b'"' | b'\'' => {
                            self.quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(starts)
                        }
                        _ => {}
                    }
                    length = self.quote.map_or(1, str::len);
                }
            }
            at += length;
        }
        self.quote = self.quote.filter(|quote| quote.len() == 3 || self.is_continued);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines_at_fault(text: &str) -> Vec<usize> {
        faults(&Lines::new(text)).iter().map(|fault| fault.lines.start + 1).collect()
    }

    #[test]
    fn finds_what_python_refuses() {
        assert_eq!(lines_at_fault("def f():\nreturn 1\n"), [1]);
        assert_eq!(lines_at_fault("x = 1\n  y = 2\n"), [2]);
        assert_eq!(lines_at_fault("if x:\n    a\n  b\n"), [3]);
        assert_eq!(lines_at_fault("if x:\n        a\n\tb\n"), [3]);
        assert_eq!(lines_at_fault("class A:\n    # nothing\n"), [1]);
    }

    #[test]
    fn strings_brackets_and_comments_have_no_indentation() {
        let text = "def f(a,\n  b):  # c:\n    s = '''\nx:\n'''\n  # odd\n    t = {1:\n2}\n    return \\\n1\nif x: y\n";
        assert_eq!(lines_at_fault(text), [0; 0]);
    }
}
