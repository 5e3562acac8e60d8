//! Character sets and collations, by name.

use crate::catalog::DatabaseError;
use crate::types::{CharacterSet, Collation, Weights};

pub const DEFAULT_COLLATION_NAME: &str = "utf8mb4_0900_ai_ci";
pub const DEFAULT_COLLATION: Collation = Collation {
    ignores_case: true,
    ignores_trailing_blanks: false,
    weights: Weights::Unicode9,
    character_set: CharacterSet::Unicode,
};

/// The default collation of every character set. Its name starts with that of the set.
const DEFAULT_COLLATIONS: &str = "utf8mb4_0900_ai_ci utf8mb3_general_ci latin1_swedish_ci ascii_general_ci binary armscii8_general_ci \
    big5_chinese_ci cp1250_general_ci cp1251_general_ci cp1256_general_ci cp1257_general_ci cp850_general_ci cp852_general_ci \
    cp866_general_ci cp932_japanese_ci dec8_swedish_ci eucjpms_japanese_ci euckr_korean_ci gb18030_chinese_ci gb2312_chinese_ci \
    gbk_chinese_ci geostd8_general_ci greek_general_ci hebrew_general_ci hp8_english_ci keybcs2_general_ci koi8r_general_ci \
    koi8u_general_ci latin2_general_ci latin5_turkish_ci latin7_general_ci macce_general_ci macroman_general_ci sjis_japanese_ci \
    swe7_swedish_ci tis620_thai_ci ucs2_general_ci ujis_japanese_ci utf16_general_ci utf16le_general_ci utf32_general_ci";

/// Returns `name` in lower case, with the alias `utf8` replaced.
pub fn normalize_name(name: &str) -> String {
    let name = name.to_ascii_lowercase();
    match name.strip_prefix("utf8") {
        Some(rest) if rest.is_empty() || rest.starts_with('_') => format!("utf8mb3{rest}"),
        _ => name,
    }
}

pub fn get_character_set_name(collation_name: &str) -> &str {
    collation_name.split('_').next().unwrap_or_default()
}

pub fn find_default_collation(character_set_name: &str) -> Result<&'static str, DatabaseError> {
    let mut names = DEFAULT_COLLATIONS.split_whitespace();
    let name = names.find(|name| get_character_set_name(name) == normalize_name(character_set_name));
    name.ok_or_else(|| DatabaseError::new("1115", format!("Unknown character set: '{character_set_name}'")))
}

/// Returns the name of the collation that a CHARACTER SET and a COLLATE clause select, if there is either.
pub fn select_collation(
    character_set_name: Option<&str>,
    collation_name: Option<&str>,
) -> Result<Option<String>, DatabaseError> {
    let default_name = character_set_name.map(find_default_collation).transpose()?;
    let Some(written) = collation_name else { return Ok(default_name.map(str::to_owned)) };
    let name = normalize_name(written);
    let own_set = get_character_set_name(&name);
    let has_known_form = name == "binary" || ["_ci", "_cs", "_bin", "_ks"].iter().any(|suffix| name.ends_with(suffix));
    // These are MariaDB's.
    let is_foreign =
        name.contains("uca1400") || name.contains("nopad") || name.contains("_0900_") && own_set != "utf8mb4";
    if !has_known_form || is_foreign || find_default_collation(own_set).is_err() {
        return Err(DatabaseError::new("1273", format!("Unknown collation: '{written}'")));
    }
    match default_name.map(get_character_set_name) {
        Some(set) if set != own_set => {
            Err(DatabaseError::new("1253", format!("COLLATION '{name}' is not valid for CHARACTER SET '{set}'")))
        }
        _ => Ok(Some(name)),
    }
}

/// Returns the collation `name`, or the closest to it, and whether it is exactly that.
pub fn find_collation(name: &str) -> (Collation, bool) {
    let (set_name, variant) = name.split_once('_').unwrap_or((name, "bin"));
    let character_set = match set_name {
        "utf8mb4" => Some(CharacterSet::Unicode),
        "utf8mb3" => Some(CharacterSet::BasicPlane),
        "latin1" => Some(CharacterSet::Windows1252),
        "ascii" => Some(CharacterSet::Ascii),
        "binary" => Some(CharacterSet::Binary),
        _ => None,
    };
    let weights = match variant {
        "bin" | "0900_bin" => Some(Weights::CodePoint),
        "0900_ai_ci" | "unicode_520_ci" => Some(Weights::Unicode9),
        "0900_as_ci" | "0900_as_cs" => Some(Weights::Unicode9Accented),
        "unicode_ci" => Some(Weights::Unicode4),
        "general_ci" | "general_cs" if set_name == "latin1" => Some(Weights::CodePoint),
        "general_ci" => Some(Weights::General),
        "swedish_ci" if set_name == "latin1" => Some(Weights::Swedish),
        _ => None,
    };
    let ignores_case = variant.ends_with("_ci");
    let collation = Collation {
        ignores_case,
        ignores_trailing_blanks: name != "binary" && !variant.contains("0900"),
        weights: weights.unwrap_or(if ignores_case { Weights::General } else { Weights::CodePoint }),
        character_set: character_set.unwrap_or_default(),
    };
    (collation, character_set.is_some() && weights.is_some())
}

/// A name of `collation`, for a message.
pub fn format_collation_name(collation: Collation) -> String {
    let sets = ["utf8mb4", "utf8mb3", "latin1", "ascii"];
    let variants = [
        "0900_ai_ci",
        "0900_as_ci",
        "0900_as_cs",
        "unicode_ci",
        "unicode_520_ci",
        "general_ci",
        "swedish_ci",
        "bin",
        "0900_bin",
    ];
    let mut names = sets.iter().flat_map(|set| variants.map(|variant| format!("{set}_{variant}")));
    names.find(|name| find_collation(name) == (collation, true)).unwrap_or_else(|| "binary".into())
}
