//! Damaged tables end in cells or in a message, never in a panic or a hang.

use std::time::{Duration, Instant};

use rand::Rng;
use rand::seq::IndexedRandom;
use rushlight::Code;
use rushlight::job::{Stream, stream};
use rushlight::schema::Reading;
use rushlight::table::Sheet;

use crate::reading::{CLEAN, saved_forms, understood};
use crate::support::{workbook_parts, zipped};

const PIECES: [&str; 28] = [
    "\"",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\r",
    ".",
    "-",
    "(",
    ")",
    "%",
    "$",
    "e",
    "1e999",
    "0",
    "999",
    "4294967295",
    "99999999999999999999",
    "NA",
    "Total",
    "\u{feff}",
    "−",
    "\u{3}",
    "<",
    ">",
    " t=\"s\"",
    "ZZZZZZZ",
];

fn mutate(bytes: &mut Vec<u8>, random: &mut Stream) {
    for _ in 0..random.random_range(1..6) {
        let from = random.random_range(0..=bytes.len());
        let to = bytes.len().min(from + random.random_range(0..12));
        let replacement = match random.random_range(0..5) {
            0 => Vec::new(),
            1 => vec![random.random()],
            2 => bytes[from..to].repeat(random.random_range(2..40)),
            _ => PIECES.choose(random).unwrap().bytes().collect(),
        };
        let end = if random.random() { to } else { from };
        bytes.splice(from..end, replacement);
    }
}

/// Returns how many of the cases were still read.
fn try_cases(cases: impl Iterator<Item = u64>) -> usize {
    let (forms, parts) = (saved_forms(), workbook_parts(&[("Loans", &CLEAN.replace(',', "|"))]));
    let is_read = |&case: &u64| {
        let random = &mut stream(0, case);
        // A zip's checksums would keep most damage from the workbook's own reader.
        let file = if case % 8 == 0 {
            let mut parts = parts.clone();
            let at = random.random_range(0..2 * parts.len()).saturating_sub(parts.len());
            mutate(&mut parts[at].1, random);
            zipped(&parts)
        } else {
            let mut file = forms.choose(random).unwrap().1.clone();
            mutate(&mut file, random);
            file
        };
        let header_row = random.random_bool(0.1).then(|| random.random_range(0..6));
        let reading = Reading { header_row, ..Reading::default() };
        let read = std::panic::catch_unwind(|| {
            Sheet::from_bytes(&file, &reading, &[]).and_then(understood)
        });
        let read =
            read.unwrap_or_else(|_| panic!("case {case}: {:?}", String::from_utf8_lossy(&file)));
        assert!(
            read.as_ref().err().is_none_or(|error| error.code != Code::Internal),
            "case {case}"
        );
        read.is_ok()
    };
    cases.filter(is_read).count()
}

#[test]
fn seeded_mutations_are_read_or_refused() {
    let read = try_cases(0..8_000);
    assert!((500..7_500).contains(&read), "{read} were read, so the damage is too light or heavy");
}

#[test]
#[ignore = "runs for ten minutes"]
fn ten_minutes_of_mutations() {
    let (end, mut tried) = (Instant::now() + Duration::from_secs(600), 0);
    let read = try_cases((8_000..).take_while(|_| Instant::now() < end).inspect(|_| tried += 1));
    println!("{tried} cases, of which {read} were read");
    assert!(read > 0);
}
