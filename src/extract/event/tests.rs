//! Checks the message table against its own examples and against recorded server logs.

use super::{MESSAGES, Writer, recognise};
use crate::extract::Event;
use crate::reader::{Entry, Options, Parser};

fn for_each_entry(bytes: &[u8], mut visit: impl FnMut(&Entry<'_>)) {
    let mut parser = Parser::new(Options::default());
    parser.feed(bytes, &mut visit).unwrap();
    parser.finish(visit).unwrap();
}

#[test]
fn each_example_is_decided_by_its_own_row_and_gives_its_event() {
    for row in MESSAGES {
        let ((example, expected), mut found) = (row.example, Vec::new());
        let line = match row.writer {
            Writer::Kubernetes => format!("{}0304 09:15:02.000000       1{}", &example[..1], &example[1..]),
            _ => example.to_owned(),
        };
        for_each_entry(line.as_bytes(), |entry| {
            let (decider, event) = recognise(entry).unwrap_or_else(|| panic!("no row fits {example}"));
            assert_eq!(decider.example, row.example);
            let words = event.map(|Event { kind, subject, detail }| format!("{kind:?} {subject} {detail}"));
            found.push(words.unwrap_or_default().trim_end().to_owned());
        });
        assert_eq!(found, [expected]);
    }
}

#[test]
fn the_recorded_servers_print_no_message_outside_its_releases() {
    let mut bounded = 0;
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings")).unwrap() {
        let file = file.unwrap();
        let release: u8 = file.file_name().to_str().unwrap().split('.').nth(1).unwrap().parse().unwrap();
        for_each_entry(&std::fs::read(file.path()).unwrap(), |entry| {
            if let Some((row, _)) = recognise(entry).filter(|_| entry.file().ends_with("apiserver.log")) {
                assert!(row.releases.contains(&release), "1.{release} prints {}", entry.text());
                bounded += usize::from(row.releases.len() < 256);
            }
        });
    }
    assert!(bounded > 100);
}
