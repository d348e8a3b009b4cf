//! Dates as people write them. A whole column is read in one order of day, month and year: the one
//! that all its cells allow. Times of day are ignored.

use chrono::{Datelike, NaiveDate};

use super::cell::marks_missing;
use super::column::Column;
use super::days::without_time;
use super::packed::Stored;
use crate::schema::folded;
use crate::{Error, Result};

/// How each month's name starts in English, Spanish, French, German, Italian and Portuguese.
const MONTHS: [&[&str]; 12] = [
    &["jan", "ene", "gen"],
    &["feb", "fev"],
    &["mar", "mrz"],
    &["apr", "abr", "avr"],
    &["may", "mai", "mag"],
    &["jun", "juin", "giu"],
    &["jul", "juil", "lug"],
    &["aug", "ago", "aou"],
    &["sep", "set"],
    &["oct", "okt", "ott", "out"],
    &["nov"],
    &["dec", "dic", "dez"],
];
/// Words that add nothing to a date.
const FILLERS: [&str; 24] = [
    "st",
    "nd",
    "rd",
    "th",
    "of",
    "de",
    "del",
    "m",
    "mon",
    "tue",
    "wed",
    "thu",
    "fri",
    "sat",
    "sun",
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
    "年",
    "月",
];
const YEARS: std::ops::RangeInclusive<u32> = 1900..=2199;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];

/// A cell's numbers, each with how many digits it was written in, and the month that it names.
#[derive(Default)]
struct Written {
    numbers: Vec<(u32, usize)>,
    month: Option<u32>,
    /// As in Oct-21. The 21 of 21-Oct or Oct 21 may well be a day.
    starts_with_month: bool,
}

impl Written {
    fn read(text: &str) -> Option<Self> {
        let text = folded(&without_time(text));
        let letters: Vec<char> =
            text.chars().filter(|it| !('\u{300}'..'\u{370}').contains(it)).collect();
        let kind = |letter: &char| (letter.is_ascii_digit(), letter.is_alphabetic());
        let words =
            letters.chunk_by(|a, b| kind(a) == kind(b)).filter(|it| it[0].is_alphanumeric());
        let mut words = words.map(String::from_iter);
        let mut written = Self::default();
        while let Some(word) = words.next() {
            let month = match word.parse() {
                Ok(number) => {
                    written.numbers.push((number, word.len()));
                    continue;
                }
                _ if FILLERS.contains(&&*word) || word == "日" => continue,
                _ if word == "q" => {
                    let quarter = words.next()?.parse().ok().filter(|it| (1..=4).contains(it));
                    quarter.map(|quarter: u32| 3 * quarter - 2)?
                }
                _ => (1..).zip(MONTHS).find(|it| it.1.iter().any(|name| word.starts_with(name)))?.0,
            };
            written.starts_with_month = written.numbers.is_empty() && !text.contains(' ');
            if written.month.replace(month).is_some() {
                return None;
            }
        }
        Some(written)
    }

    /// A year of four digits settles its own place, whatever the order.
    fn date(&self, order: DateOrder, is_stated: bool) -> Option<NaiveDate> {
        let year_first = order == DateOrder::YearFirst;
        let ordered = |first: u32, second: u32, year| match order {
            DateOrder::DayFirst => Some((year, second, first)),
            DateOrder::MonthFirst => Some((year, first, second)),
            DateOrder::YearFirst => None,
        };
        let ((year, digits), month, day) = match (self.month, &self.numbers[..]) {
            (Some(month), &[year]) if year.1 == 4 || self.starts_with_month => (year, month, 1),
            (Some(month), &[year @ (_, 4), (day, _)] | &[(day, _), year @ (_, 4)]) => {
                (year, month, day)
            }
            // Spreadsheets write 15-Mar-21, and mean 2021.
            (Some(month), &[year, (day, _)]) if year_first && is_stated => (year, month, day),
            (Some(month), &[(day, _), year]) => (year, month, day),
            (None, &[year @ (_, 4), (month, _), (day, _)]) => (year, month, day),
            (None, &[year, (month, _), (day, _)]) if year_first => (year, month, day),
            (None, &[(first, _), (second, _), year]) => ordered(first, second, year)?,
            (None, &[year @ (_, 4), (month, _)] | &[(month, _), year @ (_, 4)]) => (year, month, 1),
            (None, &[(all, 6)]) => ((all / 100, 4), all % 100, 1),
            (None, &[(all, 8)]) if YEARS.contains(&(all / 10_000)) && all / 100 % 100 <= 12 => {
                ((all / 10_000, 4), all / 100 % 100, all % 100)
            }
            (None, &[(all, 7 | 8)]) => {
                ordered(all / 1_000_000, all / 10_000 % 100, (all % 10_000, 4))?
            }
            _ => return None,
        };
        // Two digits are read as POSIX reads them.
        let year = match digits {
            2 if year < 69 => 2000 + year,
            2 => 1900 + year,
            _ => year,
        };
        YEARS.contains(&year).then(|| NaiveDate::from_ymd_opt(year as i32, month, day))?
    }
}

/// A number as the date that it may have been: 03.2021 and 2021.10 lose their zeros on the way in.
fn spelt(number: f64) -> String {
    match number {
        _ if number.fract() == 0.0 => number.to_string(),
        ..13.0 => {
            Some(format!("{number:.4}")).filter(|it| it.parse() == Ok(number)).unwrap_or_default()
        }
        _ => Some(format!("{number:.2}")).filter(|it| it.parse() == Ok(number)).unwrap_or_default(),
    }
}

/// The date that each order reads, or None for a missing cell.
type Readings = Option<[Option<NaiveDate>; 3]>;

fn readings(text: &str, stated: Option<DateOrder>) -> Readings {
    let read = |written: Written| {
        ORDERS.map(|order| written.date(stated.unwrap_or(order), stated.is_some()))
    };
    (!marks_missing(text)).then(|| Written::read(text).map(read).unwrap_or_default())
}

impl Column {
    /// Each row's text and its readings. A text that many rows share is read once.
    fn written_dates(
        &self,
        stated: Option<DateOrder>,
    ) -> impl Iterator<Item = Result<(Option<&str>, Readings)>> {
        let mut late_days: Vec<(&String, &u16)> = self.late.days.iter().collect();
        late_days.sort_by_key(|day| day.1);
        let texts = self.texts.iter().chain(late_days.into_iter().map(|day| day.0));
        let known: Vec<_> = texts.map(|text| (Some(text.trim()), readings(text, stated))).collect();
        let mut late = self.late.cells.iter();
        self.cells.cells().map(move |cell| match cell {
            Stored::Number(number) => {
                Ok((None, Some(readings(&spelt(number), stated).unwrap_or_default())))
            }
            Stored::Text(at) if (at as usize) < self.texts.len() => Ok(known[at as usize]),
            Stored::Text(_) => {
                let at = late.next().ok_or_else(|| {
                    Error::too_large(format!("{} has too many different texts.", self.name))
                })?;
                Ok(known[self.texts.len() + usize::from(*at)])
            }
        })
    }

    /// Whether its first cells are all dates, in some order.
    pub fn seems_dated(&self) -> bool {
        let first = self.written_dates(None).filter_map(|cell| cell.ok()?.1).take(50);
        let mut first = first.peekable();
        first.peek().is_some() && first.all(|dates| dates.iter().any(Option::is_some))
    }

    /// Each row's date, or None where it is missing. `stated` settles a column that allows several
    /// orders.
    pub fn dates(&self, stated: Option<DateOrder>) -> Result<Vec<Option<NaiveDate>>> {
        self.check()?;
        let mut allowed = [true; 3];
        let mut cells = Vec::with_capacity(self.cells.len());
        for (row, cell) in self.written_dates(stated).enumerate() {
            let (text, dates) = cell?;
            if let Some(dates) = dates {
                allowed = [0, 1, 2].map(|order| allowed[order] && dates[order].is_some());
                if !allowed.contains(&true) {
                    let fault = match stated {
                        Some(_) => "is not a date in the order that date_order gives.",
                        None if dates == [None; 3] => "is not a date. Write it like 2024-03-31.",
                        None => {
                            "and the rows above disagree on whether the day or the month comes first. Write them all one way."
                        }
                    };
                    let text = text.map_or_else(|| self.value(row).to_string(), String::from);
                    return Err(self.at(row, Error::input(format!("\"{text}\" {fault}"))));
                }
            }
            cells.push(dates);
        }
        let orders: Vec<usize> = (0..3).filter(|&order| allowed[order]).collect();
        for (row, dates) in cells.iter().enumerate() {
            let mut found = orders.iter().filter_map(|&order| dates.as_ref()?[order]);
            let pair = found.next().and_then(|own| Some([own, found.find(|&it| it != own)?]));
            if let Some([own, other]) = pair.map(|pair| pair.map(in_words)) {
                return Err(self.at(
                    row,
                    Error::input(format!(
                        "\"{}\" could be {own} or {other}, and no other row settles it. Set \
                     date_order to day-first, month-first or year-first.",
                        self.value(row)
                    )),
                ));
            }
        }
        Ok(cells.into_iter().map(|dates| dates?[orders[0]]).collect())
    }
}

/// Such as "3 April 2021".
pub fn in_words(date: NaiveDate) -> String {
    let month = chrono::Month::try_from(date.month() as u8).map_or("", |month| month.name());
    format!("{} {month} {}", date.day(), date.year())
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::*;
    use crate::job::stream;
    use crate::schema::Reading;
    use crate::table::Sheet;

    fn read(cells: &[impl AsRef<str>], order: Option<DateOrder>) -> Result<Vec<String>> {
        let rows: String = cells.iter().map(|it| format!("1,\"{}\"\n", it.as_ref())).collect();
        let reading = Reading { header_row: Some(1), ..Reading::default() };
        let sheet = Sheet::from_bytes(format!("x,when\n{rows}").as_bytes(), &reading, &[])?;
        let dates = sheet.column("when")?.dates(order)?;
        Ok(dates.iter().map(|date| date.map(|it| it.to_string()).unwrap_or_default()).collect())
    }

    #[test]
    fn dates_are_read_as_people_write_them() {
        for (expected, ways) in [
            (
                "2021-03-15",
                &["2021-03-15", "2021/3/15", "15/03/2021", "3/15/2021", "15.03.2021"][..],
            ),
            ("2021-03-15", &["2021-03-15T23:59:01+02:00", "3/15/2021 9:05 PM", "20210315"]),
            ("2021-03-15", &["15 March 2021", "Mar 15th, 2021", "15MAR2021:00:00:00", "15032021"]),
            ("2021-03-15", &["15 de marzo de 2021", "15. März 2021", "Monday, March 15, 2021"]),
            ("2021-03-15", &["2021年3月15日", "Mon, 15 Mar 2021 08:00:00 GMT", "15-Mar-21"]),
            ("2021-10-15", &["15OCT21:08:00:00", "Fri Oct 15 08:00:00 UTC 2021"]),
            ("2021-10-01", &["2021-10", "10/2021", "Oct-2021", "Oct-21", "202110", "2021M10"]),
            ("2021-10-01", &["2021Q4", "Q4 2021", "2021-Q4", "10.2021", "2021.10"]),
            ("1999-08-31", &["31-Aug-99", "8/31/99", "31 août 1999"]),
        ] {
            for way in ways {
                assert_eq!(read(&[way, "NA"], None).expect(way), [expected, ""], "{way}");
            }
        }
    }

    #[test]
    fn one_cell_settles_the_order_of_its_whole_column() {
        assert_eq!(read(&["03/04/2021", "13/04/2021"], None).unwrap()[0], "2021-04-03");
        assert_eq!(read(&["03/04/2021", "04/13/2021"], None).unwrap()[0], "2021-03-04");
        assert_eq!(read(&["03/04/21"], Some(DateOrder::MonthFirst)).unwrap(), ["2021-03-04"]);
    }

    #[test]
    fn doubtful_dates_are_refused_with_their_row() {
        for (cells, expected) in [
            (
                ["01/01/2021", "03/04/2021"],
                "Row 2, column when: \"03/04/2021\" could be 3 April 2021 or 4 March 2021",
            ),
            (
                ["13/04/2021", "04/13/2021"],
                "Row 2, column when: \"04/13/2021\" and the rows above disagree",
            ),
            (["2021-02-28", "2021-02-30"], "Row 2, column when: \"2021-02-30\" is not a date"),
            (["Oct-21", "21-Oct"], "\"21-Oct\" is not a date"),
            (["2021-02-28", "soon"], "\"soon\" is not a date"),
            (["15/03/21", "16/03/21"], "could be 15 March 2021 or 21 March 2015"),
        ] {
            let message = read(&cells, None).unwrap_err().message;
            assert!(message.contains(expected), "{message}");
        }
    }

    #[test]
    fn a_column_of_many_different_times_keeps_every_day() {
        let mut random = stream(0, 0);
        let mut draw = |_| {
            let day = NaiveDate::from_num_days_from_ce_opt(random.random_range(730_000..740_000));
            let (day, [hour, minute]) =
                (day.unwrap(), [24, 60].map(|it| random.random_range(0..it)));
            (
                format!("{}/{}/{} {hour}:{minute:02}", day.month(), day.day(), day.year()),
                day.to_string(),
            )
        };
        let (cells, days): (Vec<String>, Vec<String>) = (0..25_000).map(&mut draw).unzip();
        assert_eq!(read(&cells, None).unwrap(), days);
    }
}
