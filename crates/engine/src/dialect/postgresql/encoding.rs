//! The names of PostgreSQL's encodings.

use encoding_rs::Encoding;

#[derive(Debug, PartialEq, Eq)]
pub struct PostgresEncoding {
    /// The name in the server's messages.
    pub name: &'static str,
    /// The name of the same encoding in the Encoding Standard. Empty if that has none.
    standard_name: &'static str,
    /// The other accepted names, in lower case and without punctuation, separated by spaces.
    aliases: &'static str,
}

const fn define_encoding(name: &'static str, standard_name: &'static str, aliases: &'static str) -> PostgresEncoding {
    PostgresEncoding { name, standard_name, aliases }
}

static ENCODINGS: &[PostgresEncoding] = &[
    define_encoding("UTF8", "UTF-8", "unicode"),
    define_encoding("WIN1250", "windows-1250", "windows1250"),
    define_encoding("WIN1251", "windows-1251", "windows1251 win"),
    define_encoding("WIN1252", "windows-1252", "windows1252"),
    define_encoding("WIN1253", "windows-1253", "windows1253"),
    define_encoding("WIN1254", "windows-1254", "windows1254"),
    define_encoding("WIN1255", "windows-1255", "windows1255"),
    define_encoding("WIN1256", "windows-1256", "windows1256"),
    define_encoding("WIN1257", "windows-1257", "windows1257"),
    define_encoding("WIN1258", "windows-1258", "windows1258 abc tcvn tcvn5712 vscii"),
    define_encoding("WIN874", "windows-874", "windows874"),
    define_encoding("WIN866", "IBM866", "windows866 alt"),
    define_encoding("LATIN1", "", "iso88591"),
    define_encoding("LATIN2", "ISO-8859-2", "iso88592"),
    define_encoding("LATIN3", "ISO-8859-3", "iso88593"),
    define_encoding("LATIN4", "ISO-8859-4", "iso88594"),
    define_encoding("LATIN5", "", "iso88599"),
    define_encoding("LATIN6", "ISO-8859-10", "iso885910"),
    define_encoding("LATIN7", "ISO-8859-13", "iso885913"),
    define_encoding("LATIN8", "ISO-8859-14", "iso885914"),
    define_encoding("LATIN9", "ISO-8859-15", "iso885915"),
    define_encoding("LATIN10", "ISO-8859-16", "iso885916"),
    define_encoding("ISO_8859_5", "ISO-8859-5", ""),
    define_encoding("ISO_8859_6", "ISO-8859-6", ""),
    define_encoding("ISO_8859_7", "ISO-8859-7", ""),
    define_encoding("ISO_8859_8", "ISO-8859-8", ""),
    define_encoding("KOI8R", "KOI8-R", "koi8"),
    define_encoding("KOI8U", "KOI8-U", ""),
    define_encoding("SJIS", "Shift_JIS", "shiftjis mskanji win932 windows932"),
    define_encoding("EUC_JP", "EUC-JP", ""),
    define_encoding("UHC", "EUC-KR", "win949 windows949"),
    define_encoding("GBK", "GBK", "win936 windows936"),
    define_encoding("GB18030", "gb18030", ""),
    define_encoding("BIG5", "Big5", "win950 windows950"),
    define_encoding("EUC_CN", "", ""),
    define_encoding("EUC_JIS_2004", "", ""),
    define_encoding("EUC_KR", "", ""),
    define_encoding("EUC_TW", "", ""),
    define_encoding("JOHAB", "", ""),
    define_encoding("MULE_INTERNAL", "", ""),
    define_encoding("SHIFT_JIS_2004", "", ""),
    define_encoding("SQL_ASCII", "", ""),
];

impl PostgresEncoding {
    /// Finds an encoding by any of its names. Case and punctuation are ignored.
    pub fn find_by_name(name: &str) -> Option<&'static Self> {
        let normalize = |name: &str| name.replace(|next: char| !next.is_ascii_alphanumeric(), "").to_ascii_lowercase();
        let name = normalize(name);
        ENCODINGS.iter().find(|encoding| {
            normalize(encoding.name) == name || encoding.aliases.split_whitespace().any(|alias| alias == name)
        })
    }

    pub fn from_standard(encoding: &'static Encoding) -> Option<&'static Self> {
        ENCODINGS.iter().find(|candidate| candidate.standard_name == encoding.name())
    }

    pub fn to_standard(&self) -> Option<&'static Encoding> {
        Encoding::for_label(self.standard_name.as_bytes())
    }
}
