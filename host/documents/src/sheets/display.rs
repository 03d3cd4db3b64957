//! A value as its cell shows it, with the stored one beside it where that loses something.

use std::collections::HashMap;

use calamine::{ExcelDateTime, ExcelDateTimeType};
use ssfmt::{DateSystem, FormatOptions, NumberFormat};

use crate::markdown::{Inline, on_one_line};
use crate::model::{Paragraph, Span, Style};

pub(crate) const STORED: &str = "(stored: ";
const SECONDS_A_DAY: f64 = 86_400.0;

/// How a cell shows its value.
#[derive(Clone, Default)]
pub(crate) struct Look {
    pub(crate) format: Format,
    pub(crate) style: Style,
}

#[derive(Clone, Default)]
pub(crate) enum Format {
    #[default]
    General,
    /// What is typed stays text.
    Text,
    /// The cell shows nothing.
    Hidden,
    /// A date that each country shows in its own way.
    LocalDate,
    Date(NumberFormat),
    /// A time of day, or a length of time.
    Time(NumberFormat),
    Number(NumberFormat),
}

impl Format {
    /// `codes` are the workbook's own formats.
    pub(super) fn with_id(id: u32, codes: &HashMap<u32, String>) -> Self {
        let code = match (codes.get(&id), id) {
            (_, 14 | 22) | (None, 27..=31 | 34..=36 | 50..=58) => return Self::LocalDate,
            (Some(code), _) => code,
            (None, 5..=6 | 41..=42) => "#,##0;(#,##0)",
            (None, 7..=8 | 43..=44) => "#,##0.00;(#,##0.00)",
            (None, _) => ssfmt::format_code_from_id(id).unwrap_or("General"),
        };
        let is_time = |format: &NumberFormat| {
            // A format that shows no day gives the same for any, but for a count of hours.
            let shown = |days| format.format(days, &FormatOptions::default());
            code.to_lowercase().split('[').skip(1).any(|it| {
                it.starts_with(['h', 'm', 's'])
                    && it.split(']').next().is_some_and(|it| it.len() < 3)
            }) || shown(1000.25) == shown(1401.25)
        };
        match NumberFormat::parse(code) {
            _ if code == "@" => Self::Text,
            _ if code.bytes().all(|it| it == b';') && !code.is_empty() => Self::Hidden,
            _ if code.eq_ignore_ascii_case("general") => Self::General,
            _ if code.starts_with("[$-F800]") || code.starts_with("[$-x-sysdate]") => {
                Self::LocalDate
            }
            Ok(format) if format.is_date_format() && is_time(&format) => Self::Time(format),
            Ok(format) if format.is_date_format() => Self::Date(format),
            Ok(format) => Self::Number(format),
            Err(_) => Self::General,
        }
    }

    /// What the cell shows, alone.
    pub(crate) fn display(&self, value: f64, is_1904: bool) -> String {
        let date_system = if is_1904 { DateSystem::Date1904 } else { DateSystem::Date1900 };
        match self {
            Self::General | Self::Text => number(value),
            Self::Hidden => String::new(),
            Self::LocalDate => iso_time(value, is_1904),
            Self::Date(format) | Self::Time(format) | Self::Number(format) => on_one_line(
                &format.format(value, &FormatOptions { date_system, ..FormatOptions::default() }),
            ),
        }
    }

    pub(crate) fn show(&self, value: f64, is_1904: bool) -> String {
        let shown = self.display(value, is_1904);
        match self {
            Self::General | Self::Text | Self::LocalDate => shown,
            Self::Date(_) => beside(shown, &iso_time(value, is_1904)),
            Self::Time(_) => time_beside(shown, value),
            Self::Number(_) | Self::Hidden => number_beside(shown, value),
        }
    }
}

impl Look {
    /// With the marks of its font.
    pub(crate) fn marked(&self, text: String) -> String {
        if self.style == Style::default() {
            text
        } else {
            marked(vec![Span::text(text, &self.style)])
        }
    }
}

pub(crate) fn marked(spans: Vec<Span>) -> String {
    Inline::of(&Paragraph::of(spans)).text
}

pub(super) fn beside(shown: String, stored: &str) -> String {
    if shown == stored { shown } else { format!("{shown} {STORED}{stored})").trim_start().into() }
}

pub(super) fn number_beside(shown: String, value: f64) -> String {
    let stored = number(value);
    if read_back(&shown).map(number).as_ref() == Some(&stored) {
        shown
    } else {
        beside(shown, &stored)
    }
}

pub(super) fn time_beside(shown: String, days: f64) -> String {
    let is_whole = read_time(&shown).is_some_and(|it| ((it - days) * SECONDS_A_DAY).abs() < 0.5);
    if is_whole { shown } else { beside(shown, &duration(days)) }
}

/// The number that a person would take a text such as `(€ 1,234.50)` or `7.5%` for.
pub(crate) fn read_back(shown: &str) -> Option<f64> {
    let (start, end) = (
        shown.find(|it: char| it.is_ascii_digit())?,
        shown.rfind(|it: char| it.is_ascii_digit())? + 1,
    );
    let start = start - usize::from(shown[..start].ends_with('.'));
    let (before, digits, after) = (&shown[..start], &shown[start..end], &shown[end..]);
    let whole = digits.split(['.', 'e', 'E']).next()?;
    let is_grouped =
        whole.split(',').skip(1).all(|it| it.len() == 3) && !digits[whole.len()..].contains(',');
    let value: f64 =
        digits.replace(',', "").parse().ok().filter(|it: &f64| is_grouped && it.is_finite())?;
    let is_negative = before.contains(['-', '−']) || before.contains('(') && after.contains(')');
    Some(if is_negative { -value } else { value } / if after.contains('%') { 100.0 } else { 1.0 })
}

/// In days, from a text such as `9:30`, `27:00:05` or `1:15 PM`.
pub(crate) fn read_time(shown: &str) -> Option<f64> {
    let (clock, half) = shown.split_once(' ').unwrap_or((shown, ""));
    let mut parts: Vec<f64> = clock
        .trim_start_matches('-')
        .split(':')
        .map(|it| it.parse().ok())
        .collect::<Option<_>>()
        .filter(|it: &Vec<_>| matches!(it.len(), 2 | 3))?;
    match &*half.to_uppercase() {
        "" => {}
        "AM" => parts[0] %= 12.0,
        "PM" => parts[0] = parts[0] % 12.0 + 12.0,
        _ => return None,
    }
    let seconds: f64 =
        parts.iter().zip([3600.0, 60.0, 1.0]).map(|(count, size)| count * size).sum();
    Some(if clock.starts_with('-') { -seconds } else { seconds } / SECONDS_A_DAY)
        .filter(|it| it.is_finite())
}

/// The number that is stored for a text such as `2024-02-29` or `2024-02-29 09:30`.
pub(crate) fn read_date(text: &str, is_1904: bool) -> Option<f64> {
    let (date, time) = text
        .split_once([' ', 'T'])
        .map_or(Some((text, 0.0)), |(date, time)| Some((date, read_time(time)?)))?;
    // Dates as text are in the order of their numbers, which spares us a calendar of our own.
    let (mut low, mut high) = (1, 2_950_000);
    while low < high {
        let middle = (low + high) / 2;
        if *iso_time(f64::from(middle), is_1904) < *date { low = middle + 1 } else { high = middle }
    }
    (iso_time(f64::from(low), is_1904) == date).then_some(f64::from(low) + time)
}

pub(crate) fn iso_time(days: f64, is_1904: bool) -> String {
    if (0.0..1.0).contains(&days) {
        return duration(days);
    } else if !(0.0..3e6).contains(&days) {
        return number(days);
    }
    let days = (days * SECONDS_A_DAY).round() / SECONDS_A_DAY;
    match ExcelDateTime::new(days, ExcelDateTimeType::DateTime, is_1904).to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

fn duration(days: f64) -> String {
    let (seconds, sign) =
        ((days.abs() * SECONDS_A_DAY).round() as u64, if days < 0.0 { "-" } else { "" });
    format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// To 15 digits, as a spreadsheet shows it.
pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        size if size < 1e15 && value.fract() == 0.0 => (value as i64).to_string(),
        1e-9..1e15 => format!("{value:.14e}").parse().unwrap_or(value).to_string(),
        _ => format!("{value:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::{Format, read_date};

    #[test]
    fn what_a_format_loses_is_given_beside_it() {
        for (code, value, shown) in [
            ("General", 0.1 + 0.2, "0.3"),
            ("0.0%", 0.075, "7.5%"),
            ("00000", 2134.0, "02134"),
            ("#,##0.00;(#,##0.00)", -1234.5, "(1,234.50)"),
            ("0.0,,", 4_200_000.0, "4.2 (stored: 4200000)"),
            ("0;[Red]0", -5.0, "5 (stored: -5)"),
            (";;;", 5.0, "(stored: 5)"),
            ("mmm-yy", 45351.0, "Feb-24 (stored: 2024-02-29)"),
            ("h:mm AM/PM", 0.5625, "1:30 PM"),
            ("[h]:mm", 1.5, "36:00"),
            ("h:mm", 1.5, "12:00 (stored: 36:00:00)"),
        ] {
            assert_eq!(
                Format::with_id(200, &[(200, code.into())].into()).show(value, false),
                shown,
                "{code}"
            );
        }
    }

    #[test]
    fn only_a_real_day_is_a_date() {
        assert_eq!(
            ["2024-02-29 12:00", "2023-02-29", "soon"].map(|it| read_date(it, false)),
            [Some(45351.5), None, None]
        );
    }
}
