//! The character sets in which the server can be told to read a file or a script.

use encoding_rs::{Encoding, UTF_8};

use crate::catalog::{DatabaseError, Warning};

/// The name of each set that is simulated, and its label in the Encoding Standard. A label's first name is preferred.
const LABELS: &[(&str, &str)] = &[
    ("utf8mb4", "utf-8"),
    ("utf8mb3", "utf-8"),
    ("utf8", "utf-8"),
    ("binary", "utf-8"),
    ("latin1", "windows-1252"),
    ("latin2", "iso-8859-2"),
    ("latin5", "windows-1254"),
    ("latin7", "iso-8859-13"),
    ("greek", "iso-8859-7"),
    ("hebrew", "iso-8859-8"),
    ("cp1250", "windows-1250"),
    ("cp1251", "windows-1251"),
    ("cp1256", "windows-1256"),
    ("cp1257", "windows-1257"),
    ("cp866", "ibm866"),
    ("koi8r", "koi8-r"),
    ("koi8u", "koi8-u"),
    ("macroman", "macintosh"),
    ("tis620", "windows-874"),
    ("gbk", "gbk"),
    ("gb2312", "gbk"),
    ("gb18030", "gb18030"),
    ("big5", "big5"),
    ("cp932", "shift_jis"),
    ("sjis", "shift_jis"),
    ("eucjpms", "euc-jp"),
    ("ujis", "euc-jp"),
    ("euckr", "euc-kr"),
];
/// The sets of which only the ASCII characters are simulated.
const OTHER_NAMES: [&str; 9] = ["ascii", "armscii8", "cp850", "cp852", "dec8", "geostd8", "hp8", "keybcs2", "macce"];
/// The sets in which even ASCII text has other bytes.
const INCOMPATIBLE_NAMES: [&str; 5] = ["swe7", "ucs2", "utf16", "utf16le", "utf32"];

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct CharacterSet {
    pub name: &'static str,
    /// `None` if its conversion is not simulated.
    pub encoding: Option<&'static Encoding>,
}

impl CharacterSet {
    pub const DEFAULT: Self = Self { name: "utf8mb4", encoding: Some(UTF_8) };

    fn iter_all() -> impl Iterator<Item = Self> {
        let simulated =
            LABELS.iter().map(|(name, label)| Self { name, encoding: Encoding::for_label(label.as_bytes()) });
        simulated.chain(OTHER_NAMES.into_iter().chain(INCOMPATIBLE_NAMES).map(|name| Self { name, encoding: None }))
    }

    pub fn find_by_name(name: &str) -> Option<Self> {
        Self::iter_all().find(|character_set| character_set.name.eq_ignore_ascii_case(name))
    }

    pub fn from_encoding(encoding: &'static Encoding) -> Option<Self> {
        Self::iter_all().find(|character_set| character_set.encoding == Some(encoding))
    }

    pub fn is_utf8(self) -> bool {
        self.encoding == Some(UTF_8)
    }

    pub fn is_ascii_compatible(self) -> bool {
        !INCOMPATIBLE_NAMES.contains(&self.name)
    }

    /// The warning for a statement that names it.
    pub fn build_deprecation_warning(self) -> Option<Warning> {
        let (code, text) = match self.name {
            "utf8" => (
                "3719",
                "'utf8' is currently an alias for the character set UTF8MB3, but will be an alias for UTF8MB4 in a future release. \
                 Please consider using UTF8MB4 in order to be unambiguous.",
            ),
            "utf8mb3" => {
                ("1287", "'utf8mb3' is deprecated and will be removed in a future release. Please use utf8mb4 instead")
            }
            _ => return None,
        };
        Some(Warning::from_error(DatabaseError::new(code, text)))
    }

    /// See [`crate::source::LoadDataSyntax::max_character_bytes`].
    pub fn get_max_character_bytes(self) -> u8 {
        match self.name {
            "binary" => 1,
            "utf8" | "utf8mb3" => 3,
            _ => 4,
        }
    }
}
