//! Writes the DML with which a Teradata script repeats the load of a step with keys.

use crate::sql::quote_identifier;
use crate::trace::{Load, Operation};

/// Returns one statement, or the UPDATE and the INSERT of an upsert. `column_values` has the expression of each column
/// that has a field.
pub fn format_record_statements(load: &Load, column_values: &[Option<String>]) -> Vec<String> {
    let table = load.definition();
    let list_pairs = |is_included: &dyn Fn(usize) -> bool| -> Vec<(String, String)> {
        (0..column_values.len())
            .filter(|&column| is_included(column))
            .filter_map(|column| Some((quote_identifier(&table.columns[column].name), column_values[column].clone()?)))
            .collect()
    };
    let join_equalities = |pairs: Vec<(String, String)>, separator: &str| {
        Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name} = {value}"))).join(separator)
    };
    let name = table.name.to_sql();
    let mut key = table.get_match_columns().to_vec();
    if load.operation == Operation::Upsert {
        key.extend(&table.primary_index);
    }
    let (columns, values): (Vec<String>, Vec<String>) = list_pairs(&|_| true).into_iter().unzip();
    let insert = format!("INSERT INTO {name} ({})\nVALUES ({})", columns.join(", "), values.join(", "));
    let filter = join_equalities(list_pairs(&|column| key.contains(&column)), " AND ");
    let mut assignments = list_pairs(&|column| !key.contains(&column));
    // SET cannot be empty, as it would be for a source that has only the key.
    if assignments.is_empty() {
        assignments = list_pairs(&|_| true);
    }
    let update = format!("UPDATE {name} SET {}\nWHERE {filter}", join_equalities(assignments, ", "));
    match load.operation {
        Operation::Insert => vec![insert],
        Operation::Update => vec![update],
        Operation::Upsert => vec![update, insert],
        Operation::Delete => vec![format!("DELETE FROM {name} WHERE {filter}")],
    }
}
