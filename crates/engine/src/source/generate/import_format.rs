//! Rewrites generated records in the format that a script declares: with `.IMPORT` and USING, or with COPY's options.

use crate::Result;
use crate::catalog::TableDefinition;
use crate::source::{Binding, ImportFormat, RecordCodec, ScriptedInput, ScriptedLoad, Source, Text};
use crate::sql::{Expr, Operator};
use crate::types::Domain;

/// Each variable holds the value of the first column that it supplies, in the format that its CAST names.
pub fn format_for_import(generated: &Source, table: &TableDefinition, script: &ScriptedLoad) -> Result<Text> {
    let expressions = script.bind(table, table.sql_mode)?;
    let binding = Binding::new(&generated.layout, table, table.sql_mode);
    let find_target = |variable: usize| {
        let assigned = expressions.assignments.iter().flatten().map(|(column_index, expr)| (*column_index, expr));
        let inserted = expressions
            .values
            .iter()
            .enumerate()
            .filter_map(|(column_index, expr)| Some((column_index, expr.as_ref()?)));
        let (column_index, expr) =
            inserted.chain(assigned).find(|(_, expr)| expr.collect_columns().contains(&variable))?;
        let mut format_domain: &Domain = &table.columns[column_index].domain;
        expr.walk(&mut |subexpression| match subexpression {
            Expr::Apply(Operator::Cast(domain), _) if domain.date_format.is_some() => format_domain = domain,
            _ => {}
        });
        Some((binding.field_indexes[column_index]?, &table.columns[column_index].domain, format_domain))
    };
    let targets: Vec<_> = (0..script.variables.len()).map(find_target).collect();
    let separator =
        if let ImportFormat::Delimited(byte) = script.format { char::from(byte).into() } else { String::new() };
    let names: Vec<&str> = script.variables.iter().map(|variable| &variable.name[1..]).collect();
    let mut text = format!("{}\n", names.join(&separator)).repeat(script.skipped_line_count.min(1_000) as usize);
    let mut field = String::new();
    generated.scan(|record| {
        for (index, (target, variable)) in targets.iter().zip(&script.variables).enumerate() {
            field.clear();
            if let Some((field_index, domain, format_domain)) = target
                && let Ok((value, _)) = binding.parse_field(record.get(*field_index), domain)
            {
                binding.format_value(&value, format_domain, &mut field);
            }
            // Generated codes differ in their last characters, so an overlong value is truncated at its start.
            let truncated =
                &field[field.ceil_char_boundary(field.len().saturating_sub(variable.max_length as usize))..];
            let padding = if script.format == ImportFormat::FixedWidth {
                variable.max_length as usize - truncated.len()
            } else {
                0
            };
            text.extend([if index > 0 { &separator } else { "" }, truncated, &" ".repeat(padding)]);
        }
        text.push('\n');
    })?;
    Ok(text.into())
}

/// Writes the columns that `input` lists, or else all of `table`'s, in its format and under its header.
pub fn format_for_input(generated: &Source, table: &TableDefinition, input: &ScriptedInput) -> Result<Text> {
    let all_names =
        || table.columns.iter().filter(|column| !column.is_generated).map(|column| column.sql_name.clone()).collect();
    let names: Vec<String> = if input.columns.is_empty() { all_names() } else { input.columns.clone() };
    let binding = Binding::new(&generated.layout, table, table.sql_mode);
    let field_indexes = Vec::from_iter(names.iter().map(|name| binding.field_indexes[table.find_column(name)?]));
    let mut codec = RecordCodec::for_format(&input.format);
    let mut file = Vec::new();
    let mut write_record = |fields: &[String]| {
        codec.write_record(fields, &mut file);
        file.pop();
        file.extend(input.format.get_declared_terminator().unwrap_or(b"\n"));
    };
    (0..input.skipped_line_count).for_each(|_| write_record(&names));
    let mut record_number = 0;
    generated.scan(|record| {
        record_number += 1;
        // Of the table's columns, only an identity has no generated field.
        let get_field =
            |index: &Option<usize>| index.map_or_else(|| record_number.to_string(), |index| record.get(index).into());
        write_record(&Vec::from_iter(field_indexes.iter().map(get_field)));
    })?;
    Ok(String::from_utf8_lossy_owned(file).into())
}
