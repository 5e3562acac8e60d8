//! The clauses of LOAD CSV that describe its file and its table, and the load that they stand for.

use std::rc::Rc;

use encoding_rs::Encoding;

use super::parse_sql;
use crate::loaders::pgloader::DIALECT;
use crate::loaders::pgloader::run::BatchLimits;
use crate::loaders::pgloader::script::command::CsvLoad;
use crate::loaders::pgloader::script::scanner::Scanner;
use crate::session::LoadSpec;
use crate::source::{
    CsvSyntax, EmbeddedData, FieldOptions, InputEncoding, InputFormat, NullMarker, PgloaderSyntax, RecordFormat,
    ScriptedInput, ValidationOrder,
};
use crate::sql::{TableName, is_same_name};
use crate::trace::Operation;
use crate::{Result, path, text};

/// The options that change only how fast a load is.
const PERFORMANCE_OPTIONS: [&str; 5] =
    ["workers", "concurrency", "prefetch rows", "batch concurrency", "max parallel create index"];

#[derive(Default)]
pub(super) enum Input {
    #[default]
    Inline,
    Stdin,
    File(String),
    /// The subject of a sentence that names it.
    Unsupported(&'static str),
}

#[derive(Default)]
pub(super) struct LoadClauses {
    pub input: Input,
    pub encoding: Option<String>,
    fields: Vec<(String, FieldOptions)>,
    /// The parts of the table's name, as written.
    table: Vec<String>,
    /// Each column with the field that supplies it.
    columns: Vec<(String, String)>,
    delimiter: Option<char>,
    /// `Some(None)` if fields are not enclosed.
    quote: Option<Option<char>>,
    escape: Option<String>,
    escapes_any_character: bool,
    keeps_blanks: bool,
    null_marker: Option<NullMarker>,
    skipped_line_count: u32,
    has_header: bool,
    batch_limits: BatchLimits,
    stops_on_error: bool,
    truncates: bool,
    disables_triggers: bool,
    drops_indexes: bool,
    keeps_case: bool,
    /// The first clause that is not simulated, as the subject of a sentence.
    unsupported: Option<&'static str>,
}

fn parse_null_marker(scanner: &mut Scanner<'_>) -> Result<NullMarker> {
    Ok(if scanner.consume("blanks") {
        NullMarker::Blanks
    } else {
        NullMarker::Text(scanner.parse_string()?.to_owned())
    })
}

/// Parses items that commas separate.
fn parse_list(scanner: &mut Scanner<'_>, mut parse_item: impl FnMut(&mut Scanner<'_>) -> Result<()>) -> Result<()> {
    parse_item(scanner)?;
    while scanner.consume(",") {
        parse_item(scanner)?;
    }
    Ok(())
}

impl LoadClauses {
    /// Parses the list after its opening parenthesis, as does [`Self::parse_columns`].
    pub fn parse_fields(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        parse_list(scanner, |scanner| {
            let name = scanner.parse_name()?;
            let mut options = FieldOptions::default();
            if scanner.consume("[") {
                parse_list(scanner, |scanner| self.parse_field_option(scanner, &mut options))?;
                scanner.expect("]")?;
            }
            self.fields.push((name, options));
            Ok(())
        })?;
        scanner.expect(")")
    }

    fn parse_field_option(&mut self, scanner: &mut Scanner<'_>, options: &mut FieldOptions) -> Result<()> {
        if scanner.consume("null if") {
            // Only the first marker of a field has an effect.
            options.null_marker.get_or_insert(parse_null_marker(scanner)?);
        } else if scanner.consume("date format") {
            scanner.parse_string()?;
            self.unsupported.get_or_insert("A field's `date format`");
        } else if scanner.consume("terminated by") {
            scanner.parse_character()?;
        } else {
            let side =
                ["both", "left", "right"].into_iter().find(|side| scanner.consume(&format!("trim {side} whitespace")));
            let side = side.ok_or_else(|| scanner.build_error("a field's option"))?;
            options.trims_start |= side != "right";
            options.trims_end |= side != "left";
        }
        Ok(())
    }

    pub fn parse_table(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        while self.table.is_empty() || self.table.len() == 1 && scanner.consume(".") {
            let part = scanner
                .take_string()
                .or_else(|| scanner.take_while(|next| next.is_alphanumeric() || "_-$%".contains(next)));
            self.table.push(part.ok_or_else(|| scanner.build_error("a table's name"))?.to_owned());
        }
        Ok(())
    }

    pub fn parse_columns(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        parse_list(scanner, |scanner| {
            let name = scanner.parse_name()?;
            let mut field = name.clone();
            if !scanner.peek().starts_with([',', ')']) {
                // The type has no effect.
                scanner.parse_name()?;
                scanner.expect("using")?;
                match scanner
                    .clone()
                    .take_quoted("\"")
                    .filter(|value| self.fields.iter().any(|(name, _)| name == value))
                {
                    Some(value) => field = value.to_owned(),
                    None => drop(self.unsupported.get_or_insert("A column that USING computes")),
                }
                while !scanner.peek().starts_with([',', ')']) && !scanner.peek().is_empty() {
                    scanner.skip_item();
                }
            }
            self.columns.push((name, field));
            Ok(())
        })?;
        scanner.expect(")")
    }

    pub fn parse_options(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        parse_list(scanner, |scanner| self.parse_option(scanner))
    }

    fn parse_option(&mut self, scanner: &mut Scanner<'_>) -> Result<()> {
        let switches = [
            ("truncate", &mut self.truncates),
            ("disable triggers", &mut self.disables_triggers),
            ("drop indexes", &mut self.drops_indexes),
            ("csv header", &mut self.has_header),
            ("on error stop", &mut self.stops_on_error),
            ("keep unquoted blanks", &mut self.keeps_blanks),
            ("quote identifiers", &mut self.keeps_case),
            ("csv escape mode following", &mut self.escapes_any_character),
        ];
        let defaults =
            ["on error resume next", "trim unquoted blanks", "downcase identifiers", "csv escape mode quote"];
        if let Some((_, switch)) = switches.into_iter().find(|(phrase, _)| scanner.consume(phrase)) {
            *switch = true;
        } else if scanner.consume("snake_case identifiers") {
            self.unsupported.get_or_insert("The option `snake_case identifiers`");
        } else if scanner.consume("skip header =") {
            self.skipped_line_count = scanner.parse_number()?;
        } else if scanner.consume("batch rows =") {
            self.batch_limits.record_count = scanner.parse_number()?.max(1);
        } else if scanner.consume("batch size =") {
            let count = scanner.parse_number()?;
            let exponent = ["kB", "MB", "GB", "TB"].into_iter().position(|unit| scanner.consume(unit));
            let exponent = exponent.ok_or_else(|| scanner.build_error("a unit such as `MB`"))? as u32;
            self.batch_limits.byte_count = u64::from(count).saturating_mul(1_024_u64.pow(exponent + 1));
        } else if PERFORMANCE_OPTIONS.iter().any(|phrase| scanner.consume(&format!("{phrase} ="))) {
            scanner.parse_number()?;
        } else if scanner.consume("fields terminated by") {
            self.delimiter = Some(scanner.parse_character()?);
        } else if scanner.consume("fields optionally enclosed by") || scanner.consume("fields enclosed by") {
            self.quote = Some(Some(scanner.parse_character()?));
        } else if scanner.consume("fields not enclosed") {
            self.quote = Some(None);
        } else if scanner.consume("fields escaped by") {
            self.escape = Some(match () {
                _ if scanner.consume("double-quote") || scanner.consume("\"\"") => "\"\"".into(),
                _ if scanner.consume("backslash-quote") || scanner.consume("\\\"") => "\\\"".into(),
                _ => scanner.parse_character()?.into(),
            });
        } else if scanner.consume("lines terminated by") {
            if scanner.parse_character()? != '\n' {
                self.unsupported.get_or_insert("The option `lines terminated by`");
            }
        } else if scanner.consume("null if") {
            self.null_marker.get_or_insert(parse_null_marker(scanner)?);
        } else if !defaults.iter().any(|phrase| scanner.consume(phrase)) {
            return Err(scanner.build_error("an option of LOAD CSV"));
        }
        Ok(())
    }

    /// The error is the reason why the load is not simulated. `stdin` is the file on standard input.
    pub fn build_load(self, data: Option<EmbeddedData>, stdin: Option<&str>, line: u32) -> Result<CsvLoad, String> {
        let describe = |construct: &str| format!("{construct} is not simulated.");
        self.unsupported.map_or(Ok(()), |construct| Err(describe(construct)))?;
        let path = match &self.input {
            Input::Inline => None,
            Input::File(path) => Some(path.clone()),
            Input::Stdin => {
                Some(stdin.ok_or_else(|| describe("A standard input that the step does not name"))?.to_owned())
            }
            Input::Unsupported(construct) => return Err(describe(construct)),
        };
        let mut parts = self.table.iter().rev().map(|part| self.fold_name(part));
        let table =
            TableName { name: parts.next().ok_or_else(|| describe("A load without a table"))?, schema: parts.next() };
        let source = match (&data, &path) {
            (Some(data), _) => data.format_source_name(&table.name),
            (None, path) => text::get_file_name(path.as_deref().unwrap_or_default()).to_owned(),
        };
        let input = self.build_input(data.is_some()).map_err(describe)?;
        let sql_name = table.to_sql();
        let build_sql =
            |is_needed: bool, text: String| if is_needed { parse_sql(&text, None, line) } else { Vec::new() };
        let mut preparation = build_sql(self.truncates, format!("TRUNCATE {sql_name}"));
        preparation.extend(build_sql(self.disables_triggers, format!("ALTER TABLE {sql_name} DISABLE TRIGGER ALL")));
        Ok(CsvLoad {
            cleanup: build_sql(self.disables_triggers, format!("ALTER TABLE {sql_name} ENABLE TRIGGER ALL")),
            spec: LoadSpec {
                key: path!["script"],
                input: InputFormat::Scripted(Rc::new(input)),
                validation_order: ValidationOrder::Copy,
                source_table: Some(sql_name.clone()),
                reads_compressed_bytes: true,
                embedded_data: data.map(Rc::new),
                ..LoadSpec::new(source, sql_name.clone(), Operation::Insert, DIALECT.default_mode())
            },
            unsupported_sequences: self.list_unsupported_sequences(),
            table,
            path,
            columns: self.columns.into_iter().map(|(name, _)| name).collect(),
            batch_limits: self.batch_limits,
            stops_on_error: self.stops_on_error,
            preparation,
            drops_indexes: self.drops_indexes,
        })
    }

    /// A part of a table's name keeps its case only inside SQL's own quotes, or under `quote identifiers`.
    fn fold_name(&self, name: &str) -> String {
        match name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(quoted) => quoted.replace("\"\"", "\""),
            None if self.keeps_case => name.to_owned(),
            None => name.to_lowercase(),
        }
    }

    /// If the escape is the quote itself, each quote stands for itself and none encloses a field.
    fn get_quote(&self) -> Option<char> {
        self.quote.unwrap_or(Some('"')).filter(|quote| self.escape != Some(quote.to_string()))
    }

    fn list_unsupported_sequences(&self) -> Vec<Vec<u8>> {
        let Some(escape) = &self.escape else {
            return Vec::from_iter(self.escapes_any_character.then(|| b"\"\"".to_vec()));
        };
        let doubled_quote = self.get_quote().map(|quote| format!("{quote}{quote}"));
        let is_simulated =
            doubled_quote.as_ref() == Some(escape) || self.quote != Some(None) && doubled_quote.is_none();
        let sequences = [escape.clone()].into_iter().chain(doubled_quote).map(String::into_bytes);
        sequences.filter(|_| !is_simulated || self.escapes_any_character).collect()
    }

    /// The error is the subject of a sentence that names what is not simulated.
    fn build_input(&self, is_inline: bool) -> Result<ScriptedInput, &'static str> {
        let to_byte = |character: char| {
            character.is_ascii().then_some(character as u8).ok_or("A delimiter or quote outside ASCII")
        };
        let delimiter = to_byte(self.delimiter.ok_or("Guessing the delimiter, without `fields terminated by`,")?)?;
        let csv = CsvSyntax { delimiter, quote: self.get_quote().map(to_byte).transpose()? };
        let encoding =
            match self.encoding.as_deref().filter(|_| !is_inline).map(|name| name.to_lowercase().replace('_', "-")) {
                None => InputEncoding::Standard(encoding_rs::UTF_8),
                Some(name) if ["latin1", "latin-1", "iso-8859-1", "iso8859-1"].contains(&&*name) => {
                    InputEncoding::Latin1
                }
                Some(name) => {
                    let encoding = Encoding::for_label_no_replacement(name.replace("latin-", "latin").as_bytes());
                    InputEncoding::Standard(encoding.filter(|_| !name.contains("ascii")).ok_or("This encoding")?)
                }
            };
        let find_column = |(field, _): &(String, FieldOptions)| {
            let mut columns =
                self.columns.iter().filter(|(_, source)| is_same_name(source, field)).map(|(name, _)| name.clone());
            match (columns.next(), columns.next()) {
                (_, Some(_)) => Err("A field that supplies several columns"),
                (None, _) if self.columns.is_empty() => Ok(field.clone()),
                (column, None) => Ok(column.unwrap_or_default()),
            }
        };
        let column_names = Vec::from_iter(self.columns.iter().map(|(name, _)| name.clone()));
        let binds_by_header = self.has_header && self.fields.is_empty();
        let columns = match () {
            _ if binds_by_header => Vec::new(),
            _ if self.fields.is_empty() => column_names.clone(),
            _ => self.fields.iter().map(find_column).collect::<Result<_, _>>()?,
        };
        // The command's own `null if` applies only to the fields that it lists.
        let fields = self.fields.iter().map(|(_, options)| FieldOptions {
            null_marker: options.null_marker.clone().or_else(|| self.null_marker.clone()),
            ..options.clone()
        });
        let syntax = PgloaderSyntax {
            keeps_blanks: self.keeps_blanks,
            fields: fields.collect(),
            header_columns: binds_by_header.then_some(column_names),
            ..PgloaderSyntax::new(csv)
        };
        Ok(ScriptedInput {
            reader_name: "pgloader",
            format: RecordFormat::PgloaderCsv(syntax),
            encoding,
            skips_byte_order_mark: false,
            skipped_line_count: self.skipped_line_count.saturating_add(self.has_header.into()),
            columns,
        })
    }
}
