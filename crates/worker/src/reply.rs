//! Serializes a response, after the compiler has checked it against its request's type.

use std::io::{self, BufWriter, Write};

use dryload_protocol::Request;
use dryload_protocol::request::Attachment;
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::JsValue;

/// A scenario may hold any 64-bit integer, which a JavaScript number cannot.
const SERIALIZER: Serializer = Serializer::new().serialize_large_number_types_as_bigints(true);

pub const CHUNK_BYTES: usize = 8 << 20;

/// Makes a blob of each write. The browser keeps those outside the module's memory, and on disk if it must.
#[derive(Default)]
pub struct BlobWriter(pub web_sys::js_sys::Array);

impl Write for BlobWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push(&gloo::file::Blob::new(bytes).into());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Each field is `undefined` if the reply lacks it.
#[derive(Default)]
pub struct Reply {
    pub response: JsValue,
    pub attachment: JsValue,
}

impl Reply {
    /// `request` only selects the type of `response`.
    pub fn new<R: Request>(request: &R, response: R::Response) -> Self {
        Self::from_option(request, Some(response))
    }

    pub fn from_option<R: Request>(_request: &R, response: Option<R::Response>) -> Self {
        Self { response: response.serialize(&SERIALIZER).expect("a response is plain data"), ..Self::default() }
    }

    pub fn from_file<R>(request: &R, file: Result<Vec<u8>, String>) -> Self
    where
        R: Request<Response = Result<Attachment, String>>,
    {
        match file {
            Ok(bytes) => Self::new(request, Ok(Attachment {})).with_attachment(&bytes),
            Err(message) => Self::new(request, Err(message)),
        }
    }

    /// Like [`Self::from_file`], for a file that comes with a description.
    pub fn with_file<R, T>(request: &R, result: Result<(T, Vec<u8>), String>) -> Self
    where
        R: Request<Response = Result<T, String>>,
    {
        match result {
            Ok((response, bytes)) => Self::new(request, Ok(response)).with_attachment(&bytes),
            Err(message) => Self::new(request, Err(message)),
        }
    }

    /// Streams a file into the attachment, so that the module's memory never holds more than a chunk of it.
    pub fn from_writer<R>(request: &R, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Self
    where
        R: Request<Response = Result<Attachment, String>>,
    {
        let mut output = BufWriter::with_capacity(CHUNK_BYTES, BlobWriter::default());
        let result = write(&mut output).and_then(|()| output.flush());
        match (result, web_sys::Blob::new_with_blob_sequence(&output.get_ref().0)) {
            (Ok(()), Ok(blob)) => Self { attachment: blob.into(), ..Self::new(request, Ok(Attachment {})) },
            _ => Self::new(request, Err("The browser has no room for this file.".into())),
        }
    }

    pub fn with_attachment(self, bytes: &[u8]) -> Self {
        Self { attachment: gloo::file::Blob::new(bytes).into(), ..self }
    }
}
