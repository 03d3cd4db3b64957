//! How a command stands, as one line that its supervisor keeps up to date.
//!
//! `FORMAT STATUS EXIT_CODE STDOUT_DROPPED STDERR_DROPPED`, padded so that one write replaces it.

use std::fmt;

const FORMAT: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    #[default]
    Running,
    /// A signal counts as 128 and its number.
    Exited(u8),
    Cancelled,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Record {
    pub(crate) status: Status,
    pub(crate) dropped: [u64; 2],
}

impl Record {
    pub(crate) fn parse(line: &str) -> Option<Self> {
        let [format, status, code, out, err] = line.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let status = match status {
            "running" => Status::Running,
            "exited" => Status::Exited(code.parse().ok()?),
            "cancelled" => Status::Cancelled,
            _ => return None,
        };
        (format.parse() == Ok(FORMAT))
            .then_some(Self { status, dropped: [out.parse().ok()?, err.parse().ok()?] })
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (status, code) = match self.status {
            Status::Running => ("running", 0),
            Status::Exited(code) => ("exited", code),
            Status::Cancelled => ("cancelled", 0),
        };
        writeln!(f, "{FORMAT} {status:9} {code:3} {:20} {:20}", self.dropped[0], self.dropped[1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_is_read_and_written() {
        let record = Record { status: Status::Exited(137), dropped: [5, 0] };
        assert_eq!(Record::parse("1 exited 137 5 0\n"), Some(record));
        assert_eq!(Record::parse(&record.to_string()), Some(record));
    }
}
