//! Unpacks the files that hold their text in another format: gzip files and `.xlsx` workbooks.

use std::io::Read;
use std::sync::OnceLock;

use flate2::bufread::MultiGzDecoder;

use super::FileData;
use crate::{Result, ScenarioError, limits};

const ZIP_ENTRY_SIGNATURE: &[u8] = b"PK\x03\x04";
/// The offset of an entry's name from its signature.
const ZIP_NAME_OFFSET: usize = 30;
/// Deflate cannot expand its input by more than this factor.
const MAX_DEFLATE_RATIO: usize = 1032;

/// The signature of `dryload_workbook::read_sheet`.
pub type SheetReader = fn(&[u8], Option<String>, usize) -> Result<String, String>;

static SHEET_READER: OnceLock<SheetReader> = OnceLock::new();

/// Sets the function that reads workbooks. A wasm build needs one, since it leaves that code to a separate module.
pub fn set_sheet_reader(reader: SheetReader) {
    SHEET_READER.get_or_init(|| reader);
}

pub fn is_gzip(file: &[u8]) -> bool {
    file.starts_with(b"\x1F\x8B")
}

/// Whether `file`, or the start of a file, is a zip archive with an entry in the directory `xl/`.
pub fn is_workbook(file: &[u8]) -> bool {
    let is_workbook_entry =
        |offset: usize| file.get(offset + ZIP_NAME_OFFSET..).is_some_and(|name| name.starts_with(b"xl/"));
    file.starts_with(ZIP_ENTRY_SIGNATURE) && memchr::memmem::find_iter(file, ZIP_ENTRY_SIGNATURE).any(is_workbook_entry)
}

pub fn is_workbook_file(file: &FileData) -> bool {
    *file.read(0..ZIP_ENTRY_SIGNATURE.len()) == *ZIP_ENTRY_SIGNATURE && file.read_all().is_ok_and(is_workbook)
}

/// Returns the contents of all members of a gzip file, and any other file as it is.
pub fn decompress(file: &FileData) -> Result<FileData> {
    if !is_gzip(&file.read(0..2)) {
        return Ok(file.clone());
    }
    decompress_gzip(file.read_all()?, limits::MAX_HELD_BYTES).map(FileData::from)
}

fn decompress_gzip(file: &[u8], max_bytes: usize) -> Result<Vec<u8>> {
    let build_size_error = || {
        ScenarioError::new("The file is larger than 1 GB when unpacked, which is the limit for gzip. Unpack it first.")
    };
    // The trailer has the size of the last member, modulo 4 GB. In a truncated file those bytes are arbitrary.
    let declared_size = file.last_chunk().map_or(0, |bytes| u32::from_le_bytes(*bytes) as usize);
    let declared_size = if declared_size / MAX_DEFLATE_RATIO <= file.len() { declared_size } else { 0 };
    let mut decoder = MultiGzDecoder::new(file).take(max_bytes as u64 + 1);
    let mut contents = Vec::new();
    let byte_count = if declared_size > max_bytes {
        // It is either too large or truncated. Counting tells which, and needs no memory.
        std::io::copy(&mut decoder, &mut std::io::sink()).map(|_| max_bytes + 1)
    } else {
        contents.reserve_exact(declared_size);
        decoder.read_to_end(&mut contents)
    };
    match byte_count {
        Ok(byte_count) if byte_count > max_bytes => Err(build_size_error()),
        Ok(_) => Ok(contents),
        Err(error) if error.kind() == std::io::ErrorKind::OutOfMemory => Err(build_size_error()),
        Err(error) => Err(ScenarioError::new(format!("The gzip file is damaged or incomplete: {error}."))),
    }
}

/// Returns `sheet`, by default the first, as CSV with commas and double quotes. `None` if `file` is not a workbook.
pub fn read_workbook(file: &FileData, sheet: Option<&str>) -> Result<Option<String>> {
    if !is_workbook_file(file) {
        return Ok(None);
    }
    #[cfg(not(target_family = "wasm"))]
    set_sheet_reader(dryload_workbook::read_sheet);
    let read_sheet = SHEET_READER.get().expect("a wasm host calls `set_sheet_reader` first");
    read_sheet(file.read_all()?, sheet.map(str::to_owned), limits::MAX_HELD_BYTES).map(Some).map_err(ScenarioError::new)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::bufread::GzEncoder;
    use std::io::Write;

    use rust_xlsxwriter::{Format, Workbook};

    use super::*;

    fn read_workbook(file: &[u8], sheet: Option<&str>) -> Result<Option<String>> {
        super::read_workbook(&file.to_vec().into(), sheet)
    }

    fn compress(text: &str) -> Vec<u8> {
        let mut file = Vec::new();
        GzEncoder::new(text.as_bytes(), Compression::fast()).read_to_end(&mut file).unwrap();
        file
    }

    #[test]
    fn gzip_members_are_concatenated() {
        let file = FileData::from([compress("id\n1\n"), compress("2\n")].concat());
        assert_eq!(decompress(&file).unwrap().read_all().unwrap(), b"id\n1\n2\n");
    }

    #[test]
    fn gzip_contents_are_limited_over_all_members() {
        let member = compress(&"1\n".repeat(300));
        assert_eq!(decompress_gzip(&member, 600).unwrap().len(), 600);
        assert!(decompress_gzip(&member, 599).unwrap_err().message.contains("the limit"));
        assert!(decompress_gzip(&member.repeat(2), 1000).unwrap_err().message.contains("the limit"));
    }

    #[test]
    fn truncated_gzip_is_reported_as_incomplete() {
        let file = compress(&String::from_iter((0..200).map(|number| format!("{number}\n"))));
        for length in 2..file.len() {
            assert!(decompress_gzip(&file[..length], 1000).unwrap_err().message.contains("incomplete"), "{length}");
        }
    }

    #[test]
    fn cells_are_formatted_as_database_values() {
        let cases = [
            (1250.5, "#,##0.00", "1250.5"),
            (0.1 + 0.2, "General", "0.3"),
            (12_345_678_901_234.0, "0.00E+00", "12345678901234"),
            (0.000_000_15, "General", "0.00000015"),
            (0.25, "0%", "0.25"),
            (1067.0, "00000", "01067"),
            (45_688.0, "dd.mm.yyyy", "2025-01-31"),
            (45_688.0, "yyyy-mm-dd hh:mm", "2025-01-31 00:00:00"),
            (45_688.75, "dd.mm.yyyy", "2025-01-31 18:00:00"),
            (45_688.999_999_999, "yyyy-mm-dd hh:mm", "2025-02-01 00:00:00"),
            (0.5, "h:mm", "12:00:00"),
            (1.5, "[h]:mm", "36:00:00"),
            (-3.0, "dd.mm.yyyy", "-3"),
        ];
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet();
        for (row, (number, format_code, _)) in (0..).zip(cases) {
            sheet.write_number_with_format(row, 0, number, &Format::new().set_num_format(format_code)).unwrap();
        }
        let text = read_workbook(&workbook.save_to_buffer().unwrap(), None).unwrap().unwrap();
        assert_eq!(Vec::from_iter(text.lines()), cases.map(|(.., expected)| expected));
    }

    #[test]
    fn sheet_is_selected_by_name() {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "first").unwrap();
        let orders = workbook.add_worksheet().set_name("Orders").unwrap();
        orders.write_row(1, 1, ["id", "name"]).unwrap().write_row(3, 1, ["7", "a, \"b\""]).unwrap();
        let file = workbook.save_to_buffer().unwrap();
        assert_eq!(read_workbook(&file, None).unwrap().unwrap(), "first\n");
        assert_eq!(read_workbook(&file, Some("orders")).unwrap().unwrap(), ",\nid,name\n,\n7,\"a, \"\"b\"\"\"\n");
        let message = read_workbook(&file, Some("Sales")).unwrap_err().message;
        assert_eq!(message, "The workbook has no sheet `Sales`. Set `sheet` to one of `Notes`, `Orders`.");
        assert!(read_workbook(&file[..file.len() - 40], None).unwrap_err().message.contains("damaged"));
        assert_eq!(read_workbook(b"id,name\n", None).unwrap(), None);
    }

    #[test]
    fn a_formula_without_a_saved_value_is_an_error() {
        let mut workbook = Workbook::new();
        workbook.add_worksheet().set_formula_result_default("").write_formula(1, 2, "=1+1").unwrap();
        let file = workbook.save_to_buffer().unwrap();
        assert_eq!(read_workbook(&file, None).unwrap().unwrap(), "");
        // Without its type, the empty result is no longer an empty string. That is how openpyxl writes a formula.
        let mut archive = zip::ZipArchive::new(std::io::Cursor::new(file)).unwrap();
        let mut writer = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        for index in 0..archive.len() {
            let entry = archive.by_index(index).unwrap();
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            writer.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            writer.write_all(std::io::read_to_string(entry).unwrap().replace(" t=\"str\"", "").as_bytes()).unwrap();
        }
        let error = read_workbook(writer.finish().unwrap().get_ref(), None).unwrap_err();
        assert!(error.message.contains("row 2, column 3 of `Sheet1` has no saved value"), "{error}");
    }
}
