//! `rushlight reasons` on a whole table.

use std::fs;
use std::process::Command;

#[test]
fn a_table_gets_one_notice_for_each_row_and_a_record_apart() {
    let folder = tempfile::tempdir().unwrap();
    let sample: Vec<&str> = include_str!("../../models/taiwan/sample.csv").lines().collect();
    let table = format!("id,{}\nfirst,{}\nsecond,{}\n", sample[0], sample[35], sample[1]);
    fs::write(folder.path().join("two.csv"), table).unwrap();
    let run = |flags: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rushlight"));
        command.current_dir(folder.path()).args("reasons taiwan --data two.csv".split(' '));
        let output = command.args(flags.split_whitespace()).output().unwrap();
        (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();

    let (_, printed) = run("");
    assert!(
        printed.contains("Row 1: Declined") && printed.contains("Row 2: Approved"),
        "{printed}"
    );
    for (flags, words) in [
        ("--out all.html", "for one applicant"),
        ("--notices sent --notice applicant=Sample", "belongs to one applicant"),
    ] {
        let (status, message) = run(flags);
        assert!(status == Some(2) && message.contains(words), "{message}");
    }
    assert_eq!(run("--notices sent --notice-column reference=id --out all.csv").0, Some(0));
    let [first, second] = ["sent/notice-1.html", "sent/notice-2.html"].map(read);
    assert!(first.contains("<dd>first</dd>") && first.contains("2 months late"));
    assert!(second.contains("<dd>second</dd>") && second.contains("is approved"));
    assert!(read("all.csv").contains("\n1,reason,Recent repayment record,"));
    assert!(run("--notices sent").1.contains("not empty"));
}
