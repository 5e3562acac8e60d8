//! Encodes a scenario in the fragment of a URL, which browsers never send to a server.
//!
//! The fragment is a list of `key=value` parameters. `s` holds a whole scenario: a format version, a dot, and the TOML
//! text compressed with zlib and encoded in URL-safe Base64. `example` names a built-in scenario instead, and `private`
//! refers to a draft in one browser's storage.
//!
//! - Encoding always redacts credentials, so no caller can omit that step.
//! - Decoding stops at the size limit of a scenario, so a short link cannot exhaust memory.
//! - The zlib checksum detects a truncated or corrupted link.
//! - Released links must keep working, so a change to the encoding needs a new version.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use crate::{Grammar, Result, ScenarioError, examples, limits, redact_for_storage, text};

const VERSION: &str = "1";

/// Returns the `s=…` parameter for the scenario `text`, with its credentials redacted. `text` must pass `check_syntax`.
pub fn encode(grammar: &dyn Grammar, text: &str) -> String {
    format!("s={}", encode_value(grammar, text))
}

/// Returns the URL that opens the scenario `text` in the page at `base_url`.
pub fn build_url(grammar: &dyn Grammar, base_url: &str, text: &str) -> String {
    format!("{}#{}", base_url.split('#').next().unwrap_or(base_url), encode(grammar, text))
}

/// Encodes a scenario or a console query as the value of a parameter, with its credentials redacted.
pub fn encode_value(grammar: &dyn Grammar, text: &str) -> String {
    format!("{VERSION}.{}", BASE64.encode(compress_to_vec_zlib(redact_for_storage(grammar, text).as_bytes(), 9)))
}

/// Returns the value of the parameter `key` in `link`, which is a URL or only its fragment.
pub fn get_parameter<'a>(link: &'a str, key: &str) -> Option<&'a str> {
    let fragment = link.split_once('#').map_or(link, |(_, fragment)| fragment);
    // Mail and chat leave a sentence's punctuation on the end of a link.
    let fragment = fragment.trim_end_matches(|last: char| last.is_whitespace() || ".,;:!?)>]\"'".contains(last));
    fragment.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// Returns the scenario that `link` contains or names. `None` if it does neither.
pub fn decode(link: &str) -> Result<Option<String>> {
    if let Some(encoded) = get_parameter(link, "s") {
        return decode_value(encoded).map(Some);
    }
    if get_parameter(link, "private").is_some() {
        return Err(ScenarioError::new(
            "This address is private: its data and SQL stayed in the browser where they were entered. \
             Ask its owner to press Share and send that link.",
        ));
    }
    let Some(name) = get_parameter(link, "example") else { return Ok(None) };
    let build_unknown_error = || {
        ScenarioError::new(format!(
            "This link names an example, `{}`, that this release does not have.",
            text::truncate_for_display(name)
        ))
    };
    examples::find_by_name(name).map(|example| Some(example.build_scenario())).ok_or_else(build_unknown_error)
}

pub fn decode_value(encoded: &str) -> Result<String> {
    let build_corrupt_error = || {
        ScenarioError::new(
            "This link is cut off or damaged. Chat and mail programs cut long links, so ask for it again, or for the scenario file.",
        )
    };
    let (version, body) = encoded.split_once('.').ok_or_else(build_corrupt_error)?;
    if version != VERSION {
        let version_error =
            ScenarioError::new("This link was made by a newer dryload. Reload the page, or update the program.");
        return Err(if version.parse::<u32>().is_ok() { version_error } else { build_corrupt_error() });
    }
    let compressed = BASE64.decode(body).map_err(|_| build_corrupt_error())?;
    let bytes =
        decompress_to_vec_zlib_with_limit(&compressed, limits::MAX_SCENARIO_BYTES).map_err(|error| {
            match error.status {
                TINFLStatus::HasMoreOutput => ScenarioError::new(format!(
                    "A scenario can be at most {} MB, and the one in this link decompresses to more than that.",
                    limits::MAX_SCENARIO_BYTES >> 20
                )),
                _ => build_corrupt_error(),
            }
        })?;
    String::from_utf8(bytes).map_err(|_| build_corrupt_error())
}
