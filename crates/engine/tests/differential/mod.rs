//! What the tests against PostgreSQL and MySQL share: seeded choices, and mutations of a file's bytes.

use dryload_engine::source::hash_seed;

/// The byte sequences that a mutation inserts, besides the file's own delimiter, quote and markers.
const INSERTED_SEQUENCES: &[&[u8]] = &[
    b"\"",
    b"\"\"",
    b"'",
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\n",
    b"\r",
    b"\r\n",
    b"\n\n",
    b"\\",
    b"\\\\",
    b"\\N",
    b"\\n",
    b"\\t",
    b"\\x41",
    b"\\xg",
    b"\\101",
    b"\\0",
    b"\\377",
    b"\\303\\251",
    b"\\\n",
    b"\\\r",
    b"\\.",
    b"\\.\n",
    b"\n\\.\n",
    b"\r\n\\.\r\n",
    b"\0",
    b"\x1A",
    b"\xEF\xBB\xBF",
    b"\xFF",
    b"\x81",
    b"\xC3",
    b"\xE2\x82",
    b"\xED\xA0\x80",
    b"\xC0\xAF",
    b"\xF0\x9F\x98\x80",
    b"\xC3\xA9",
];

pub struct Random(pub u64);

impl Random {
    pub fn next_below(&mut self, bound: usize) -> usize {
        self.0 = hash_seed(&[self.0, 1]);
        (self.0 % bound as u64) as usize
    }

    pub fn next_bool_with_percent(&mut self, percent: usize) -> bool {
        self.next_below(100) < percent
    }

    /// Returns one of `choices`, which are separated by `|`.
    pub fn pick<'a>(&mut self, choices: &'a str) -> &'a str {
        choices.split('|').nth(self.next_below(choices.split('|').count())).unwrap()
    }

    /// Concatenates one choice from each of `parts`.
    pub fn join(&mut self, parts: &[&str]) -> String {
        parts.iter().map(|choices| self.pick(choices)).collect()
    }
}

/// `TRIALS` in the environment overrides `default_count`.
pub fn get_case_count(default_count: u64) -> u64 {
    std::env::var("TRIALS").map_or(default_count, |case_count| case_count.parse().expect("TRIALS is a number"))
}

/// Applies up to three random mutations to `bytes`, mostly at one of `syntax_bytes`. `list_own_sequences` returns the
/// file's separators and markers.
pub fn mutate_bytes(
    bytes: &mut Vec<u8>,
    syntax_bytes: &[u8],
    random: &mut Random,
    list_own_sequences: impl Fn(&mut Random) -> Vec<String>,
) {
    for _ in 0..[0, 1, 1, 1, 2, 3][random.next_below(6)] {
        let start = random.next_below(bytes.len() + 1);
        let find_offset = |targets: &[u8]| {
            bytes[start..].iter().position(|byte| targets.contains(byte)).map_or(bytes.len(), |index| start + index)
        };
        let syntax_offset = find_offset(syntax_bytes);
        let line_end = find_offset(b"\r\n");
        let own_sequences = list_own_sequences(random);
        let sequence = match random.next_bool_with_percent(40) {
            true => own_sequences[random.next_below(own_sequences.len())].as_bytes(),
            false => INSERTED_SEQUENCES[random.next_below(INSERTED_SEQUENCES.len())],
        };
        let (range, replacement): (_, &[u8]) = match random.next_below(20) {
            0 => (0..0, b"\xEF\xBB\xBF"),
            1 => (0..0, sequence),
            2 => (bytes.len()..bytes.len(), sequence),
            3 => (start..bytes.len(), b""),
            4 | 5 => (syntax_offset..bytes.len().min(syntax_offset + 1), b""),
            6 => (syntax_offset..bytes.len().min(syntax_offset + 1), sequence),
            7..=11 => (line_end..line_end, sequence),
            12..=15 => (syntax_offset..syntax_offset, sequence),
            _ => (start..start, sequence),
        };
        bytes.splice(range, replacement.iter().copied());
    }
}
