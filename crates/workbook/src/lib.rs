//! Reads a sheet of an `.xlsx` workbook as CSV. In the page, this crate is a wasm module that is fetched on first use.

mod cell;

use std::io::Cursor;
use std::ops::Range;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx, XlsxError};

/// The cells that have a value. Each has its row, its column and its range in `text`.
#[derive(Default)]
struct Cells {
    text: String,
    entries: Vec<(u32, u32, Range<usize>)>,
}

/// Returns the sheet `sheet_name`, by default the first visible one, as comma-separated text with a record for each row.
///
/// The error is a message for the user. Text longer than `max_bytes` is an error.
#[cfg_attr(target_arch = "wasm32", wasm_bindgen::prelude::wasm_bindgen)]
pub fn read_sheet(file: &[u8], sheet_name: Option<String>, max_bytes: usize) -> Result<String, String> {
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(format_error)?;
    let sheet_name = select_sheet(&workbook, sheet_name.as_deref())?;
    let mut reader = workbook.worksheet_cells_reader(&sheet_name).map_err(format_error)?;
    let format_size_error =
        || format!("The sheet `{sheet_name}` is larger as text than the limit of {max_bytes} bytes.");
    let mut cells = Cells::default();
    let mut has_empty_cell = false;
    while let Some((cell, style_id)) = reader.next_cell_with_style_id().map_err(format_error)? {
        let number_format = reader.styles().get(style_id).and_then(|style| style.number_format.as_ref());
        has_empty_cell |= *cell.get_value() == DataRef::Empty;
        let start = cells.text.len();
        cell::write_value(&mut cells.text, cell.get_value(), number_format.map_or("", |format| &format.format_code));
        if cells.text.len() > max_bytes {
            return Err(format_size_error());
        }
        if cells.text.len() > start {
            let (row, column) = cell.get_position();
            cells.entries.push((row, column, start..cells.text.len()));
        }
    }
    drop(reader);
    if has_empty_cell {
        check_formula_values(&mut workbook, &sheet_name)?;
    }
    cells.format_csv(max_bytes).ok_or_else(format_size_error)
}

/// Rejects a formula whose result was not saved, as libraries write it, since its cell would be loaded as NULL.
fn check_formula_values(workbook: &mut Xlsx<Cursor<&[u8]>>, sheet_name: &str) -> Result<(), String> {
    let mut reader = workbook.worksheet_cells_reader(sheet_name).map_err(format_error)?;
    while let Some(cell) = reader.next_cell_with_formula().map_err(format_error)? {
        if cell.value == DataRef::Empty && cell.formula.is_some_and(|formula| !formula.is_empty()) {
            return Err(format!(
                "The formula in row {}, column {} of `{sheet_name}` has no saved value. Open the workbook in a spreadsheet program, and save it again.",
                cell.pos.0 + 1,
                cell.pos.1 + 1
            ));
        }
    }
    Ok(())
}

fn format_error(error: XlsxError) -> String {
    format!("The workbook cannot be read, and may be damaged ({error}). Save it again, or save it as CSV.")
}

/// Sheet names are unique whatever their case, so `requested_name` may be in any.
fn select_sheet(workbook: &Xlsx<Cursor<&[u8]>>, requested_name: Option<&str>) -> Result<String, String> {
    let sheets = Vec::from_iter(workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet));
    let selected = sheets.iter().find(|sheet| match requested_name {
        Some(name) => sheet.name.to_lowercase() == name.to_lowercase(),
        None => sheet.visible == SheetVisible::Visible,
    });
    selected.map(|sheet| sheet.name.clone()).ok_or_else(|| {
        let names = Vec::from_iter(sheets.iter().map(|sheet| format!("`{}`", sheet.name))).join(", ");
        match requested_name {
            _ if sheets.is_empty() => "The workbook has no worksheet.".to_owned(),
            Some(name) => format!("The workbook has no sheet `{name}`. Set `sheet` to one of {names}."),
            None => format!("The workbook has no visible sheet. Set `sheet` to one of {names}."),
        }
    })
}

impl Cells {
    /// Omits the empty columns at both sides. Empty rows stay, so that a record has the number of its row.
    fn format_csv(mut self, max_bytes: usize) -> Option<String> {
        self.entries.sort_by_key(|&(row, column, _)| (row, column));
        self.entries.dedup_by_key(|&mut (row, column, _)| (row, column));
        let Some(&(last_row, ..)) = self.entries.last() else { return Some(String::new()) };
        let iter_columns = || self.entries.iter().map(|&(_, column, _)| column);
        let columns = iter_columns().min()?..=iter_columns().max()?;
        let separator_count = (u64::from(last_row) + 1).saturating_mul(u64::from(columns.end() - columns.start()) + 1);
        if separator_count > max_bytes.saturating_sub(self.text.len()) as u64 {
            return None;
        }
        let mut writer = csv::Writer::from_writer(Vec::new());
        let mut entries = self.entries.into_iter().peekable();
        for row in 0..=last_row {
            let fields = columns.clone().map(|column| {
                let entry = entries.next_if(|entry| (entry.0, entry.1) == (row, column));
                entry.map_or("", |(.., range)| &self.text[range])
            });
            writer.write_record(fields).expect("every record has the same field count, and a Vec accepts any write");
        }
        let bytes = writer.into_inner().expect("a Vec accepts any write");
        Some(String::from_utf8(bytes).expect("every field is UTF-8"))
    }
}
