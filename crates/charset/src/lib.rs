//! Guesses a legacy encoding. In the page, this crate is a wasm module that is fetched on first use.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// Returns the name of the likeliest encoding of `sample`, other than UTF-8.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
pub fn guess_encoding(sample: &[u8]) -> String {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    detector.guess(None, Utf8Detection::Deny).name().to_owned()
}
