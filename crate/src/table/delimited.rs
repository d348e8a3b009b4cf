//! CSV and its relatives, read as a stream.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};

use csv::{ByteRecord, ReaderBuilder};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::layout::{HEAD_ROWS, Head, Layout, MAX_COLUMNS, is_number, too_wide, usual_width};
use super::number::Notation;
use super::rows::{Cell, Gathered, Gatherer, MAX_ROWS, too_long};
use super::source::{Source, unreadable};
use crate::schema::Reading;
use crate::{Error, Result};

/// In order of preference.
const DELIMITERS: [u8; 5] = *b"\t;|, ";
const HEAD_BYTES: u64 = 1 << 20;
/// Follows the file as a last row, which an unclosed quote would swallow.
const END: &[u8] = b"\x03";

pub struct Delimited {
    pub delimiter: u8,
    pub layout: Layout,
    /// The whole lines at the top of the file.
    top: Vec<u8>,
}

fn decoded<'a>(source: &'a mut Source) -> Result<Box<dyn Read + 'a>> {
    let bytes = source.rewound()?;
    // The decoders' tables are an eighth of the small worker, so it is given no UTF-16.
    if !cfg!(feature = "media") {
        return Ok(Box::new(bytes));
    }
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)))
}

fn records(text: impl Read, delimiter: u8) -> csv::Reader<impl Read> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(1 << 18);
    builder.from_reader(text)
}

fn head(top: &[u8], delimiter: u8) -> Head {
    let cells = |record: ByteRecord| -> Vec<String> {
        let kept = record.iter().filter(|cell| delimiter != b' ' || !cell.is_empty());
        kept.take(MAX_COLUMNS + 1).map(|cell| Cell::Text(cell).text()).collect()
    };
    let is_filled = |record: &ByteRecord| record.iter().any(|cell| !Cell::Text(cell).is_blank());
    let records = records(top, delimiter).into_byte_records().flatten();
    records.filter(is_filled).take(HEAD_ROWS).map(cells).collect()
}

/// The right delimiter cuts most rows alike, and leaves numbers whole.
fn fit(head: &Head, delimiter: u8) -> f64 {
    let (width, rows) = usual_width(head);
    let cells = head.iter().filter(|row| row.len() == width).flatten();
    let numbers = cells.filter(|cell| is_number(cell)).count();
    let weight = match (width, delimiter) {
        (0 | 1, _) => 0.55,
        (_, b' ') => 0.9,
        _ => 1.0,
    };
    weight * (rows as f64 + numbers as f64 / width.max(1) as f64) / head.len().max(1) as f64
}

impl Delimited {
    pub fn open(source: &mut Source, reading: &Reading, wanted: &BTreeSet<String>) -> Result<Self> {
        let mut top = Vec::new();
        decoded(source)?.take(HEAD_BYTES).read_to_end(&mut top).map_err(unreadable)?;
        if top.iter().take(4096).any(|&byte| byte == 0) {
            return Err(Error::input(
                "This is not text in the UTF-8 encoding. Save the table as \"CSV UTF-8\" or .xlsx.",
            ));
        }
        if top.len() as u64 == HEAD_BYTES {
            top.truncate(top.iter().rposition(|byte| b"\r\n".contains(byte)).ok_or_else(too_wide)?);
            let lines = top.iter().filter(|byte| b"\r\n".contains(byte)).count().max(1) as u64;
            if source.size / HEAD_BYTES * lines > MAX_ROWS as u64 * 3 / 4 {
                count_rows(source)?;
            }
        }
        let delimiters = match reading.delimiter.map(u8::try_from) {
            None => DELIMITERS.to_vec(),
            Some(Ok(byte)) if byte.is_ascii() && !b"\"\r\n".contains(&byte) => vec![byte],
            Some(_) => return Err(Error::input("The delimiter must be a mark such as , or ;")),
        };
        let tried = delimiters.into_iter().rev().map(|delimiter| {
            let head = head(&top, delimiter);
            let layout = Layout::find(&head, wanted, reading.header_row);
            let found = layout.as_ref().map_or(0, |layout| layout.found);
            ((found, fit(&head, delimiter)), delimiter, layout)
        });
        let best = tried.max_by(|a, b| a.0.partial_cmp(&b.0).expect("a fit is never NaN"));
        let (_, delimiter, layout) = best.expect("there is a delimiter");
        Ok(Self { delimiter, layout: layout?, top })
    }

    /// The top of the file alone, from which to guess the notation.
    pub fn gather_top(&self, notation: Notation) -> Result<Gathered> {
        self.gather_from(&self.top[..], notation)
    }

    pub fn gather(&self, source: &mut Source, notation: Notation) -> Result<Gathered> {
        self.gather_from(decoded(source)?, notation)
    }

    fn gather_from(&self, text: impl Read, notation: Notation) -> Result<Gathered> {
        let mut reader = records(text.chain(&b"\n"[..]).chain(END), self.delimiter);
        let mut gatherer = Gatherer::new(&self.layout, notation, false);
        let mut record = ByteRecord::new();
        while reader.read_byte_record(&mut record).map_err(unreadable)? {
            if record.as_slice() == END {
                return gatherer.finish();
            }
            if record.as_slice().ends_with(END) {
                break;
            }
            // Several spaces line columns up, unless the row is complete as it stands.
            if self.delimiter == b' ' && record.len() != self.layout.names.len() {
                gatherer.add(record.iter().filter(|cell| !cell.is_empty()).map(Cell::Text))?;
            } else {
                gatherer.add(record.iter().map(Cell::Text))?;
            }
        }
        let row = gatherer.next_row();
        Err(Error::input(format!("{row} opens a quote that never closes. Mend or remove it.")))
    }
}

/// Refuses too many rows far sooner than parsing them would.
fn count_rows(source: &mut Source) -> Result<()> {
    let mut text = BufReader::with_capacity(1 << 20, decoded(source)?);
    let (mut rows, mut quoted, mut after_break) = (0, false, true);
    let is_break = |byte: u8| (byte == b'\n') | (byte == b'\r');
    while let chunk @ [first, .., last] = text.fill_buf().map_err(unreadable)? {
        if quoted || chunk.contains(&b'"') {
            for &byte in chunk {
                quoted ^= byte == b'"';
                rows += usize::from(is_break(byte) & !after_break & !quoted);
                after_break = is_break(byte);
            }
        } else {
            // Sums of bytes, which the compiler turns into vector instructions.
            let ends = |(now, before): (&[u8], &[u8])| {
                let ends = now.iter().zip(before).map(|(&a, &b)| is_break(a) & !is_break(b));
                usize::from(ends.map(u8::from).sum::<u8>())
            };
            rows += usize::from(is_break(*first) & !after_break);
            rows += chunk[1..].chunks(128).zip(chunk.chunks(128)).map(ends).sum::<usize>();
            after_break = is_break(*last);
        }
        if rows > MAX_ROWS + HEAD_ROWS {
            return Err(too_long());
        }
        let length = chunk.len();
        text.consume(length);
    }
    Ok(())
}
