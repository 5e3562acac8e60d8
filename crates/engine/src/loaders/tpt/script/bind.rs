//! Binds a consumer's DML to its readers' fields, which gives one import for each file.
//!
//! The select list is substituted into the statements and conditions, so a selected field keeps its fast path.

use std::rc::Rc;

use super::consumer::{Protocol, parse_group};
use super::derived::{find_field_length, limit_length, make_case_sensitive};
use super::job::{LoadWork, Obstacle};
use super::reader::Reader;
use super::syntax::{ColumnType, Location, Schema};
use crate::catalog::TableDefinition;
use crate::loaders::StepOperation;
use crate::loaders::common::teradata_dml::{RecordStatement, list_names};
use crate::loaders::common::teradata_load::{
    Apply, DIALECT, Field, FileFormat, Import, Input, Marks, Serialization, parse_condition, replace_names,
};
use crate::session::{LateBinding, LoadSpec};
use crate::sql::{Expr, Operator, Strictness, TableName, is_same_name};
use crate::storage::Database;
use crate::text::format_suggestion;

struct Projection {
    /// The selected columns, each with its expression over the fields.
    columns: Vec<(String, Expr)>,
    /// The name and the schema length of each derived column whose value can be longer.
    truncated_columns: Vec<(String, u32)>,
}

impl Projection {
    fn find_expression(&self, name: &str) -> Option<&Expr> {
        let name = name.strip_prefix(':')?;
        self.columns.iter().find(|(column, _)| is_same_name(column, name)).map(|(_, expr)| expr)
    }

    fn substitute(&self, expr: &mut Expr) -> Result<(), Obstacle> {
        let is_unknown = |name: &&str| name.starts_with(':') && self.find_expression(name).is_none();
        if let Some(name) = list_names(expr).into_iter().find(is_unknown).map(|name| &name[1..]) {
            let suggestion = format_suggestion(name, self.columns.iter().map(|(column, _)| column.as_str()));
            let message = format!("The APPLY reads the column {name}, which its SELECT does not supply.{suggestion}");
            return Err(Obstacle::Refused(message.trim_end_matches('.').to_owned()));
        }
        replace_names(expr, &mut |name| self.find_expression(name).cloned());
        Ok(())
    }
}

/// Parses an expression that the client evaluates. Its names become variables.
fn parse_expression(text: &str, location: &Location) -> Result<Expr, Obstacle> {
    let parsed = parse_condition(text, location.position.line, DIALECT.default_mode());
    parsed.map_err(|error| location.add_file(error))?.map_err(Obstacle::Unchecked)
}

impl Reader {
    /// The table that its schema is generated from.
    pub fn get_schema_table(&self) -> Option<&TableName> {
        if let Schema::Table { name, .. } = &self.schema { Some(name) } else { None }
    }

    pub fn find_schema_definition<'a>(&self, database: &'a Database) -> Option<&'a TableDefinition> {
        let table_id = database.resolve_table(self.get_schema_table()?, Strictness::Strict).ok()?;
        Some(database.table(table_id).definition())
    }
}

impl LoadWork {
    /// Returns the obstacles that are known without the database.
    pub fn check(&self) -> Result<(), Obstacle> {
        self.readers.iter().try_for_each(|reader| self.bind_reader(reader, None).map(drop))
    }

    /// Returns the protocol with its imports, which are also returned for the Inserter.
    pub fn bind(&self, database: &Database) -> Result<(Protocol, Vec<Import>), Obstacle> {
        let mut imports = Vec::new();
        let mut key_fields = Vec::new();
        for reader in &self.readers {
            let table = reader.find_schema_definition(database);
            imports.extend(self.bind_reader(reader, table)?);
            key_fields.resize(imports.len(), self.list_key_fields(reader, table)?);
        }
        let mut protocol = self.consumer.protocol.clone();
        if let Protocol::Stream(task) = &mut protocol {
            task.serialization = match &self.consumer.serialization_key {
                Some(names) if !names.is_empty() => Serialization::ByFields(key_fields),
                None if self.consumer.groups.iter().any(|group| group.is_upsert) => Serialization::ByRow,
                _ => Serialization::Off,
            };
        }
        Ok((protocol, imports))
    }

    /// Lists the name and the schema length of each derived column of `reader` whose value can be longer.
    pub fn list_truncated_columns(&self, reader: &Reader, database: &Database) -> Vec<(String, u32)> {
        let fields = reader.list_fields(reader.find_schema_definition(database));
        let projection = fields.and_then(|fields| self.build_projection(reader, &fields));
        projection.map_or_default(|projection| projection.truncated_columns)
    }

    /// Lists its loads. One whose schema is generated from a table is completed once the database has that table.
    pub fn list_operations(&self) -> Vec<StepOperation> {
        let work = Rc::new(self.clone());
        let description = Rc::<str>::from(format!("{self:?}"));
        let mut operations = Vec::new();
        for (reader_index, reader) in self.readers.iter().enumerate() {
            for (file_index, import) in self.bind_reader(reader, None).unwrap_or_default().iter().enumerate() {
                for mut operation in import.iter_operations() {
                    if let (StepOperation::Load(spec), Some(_)) = (&mut operation, reader.get_schema_table()) {
                        let work = work.clone();
                        let bind = move |database: &Database| work.bind_first_load(reader_index, file_index, database);
                        spec.late_binding = Some(LateBinding::new(description.clone(), bind));
                    }
                    operations.push(operation);
                }
            }
        }
        operations
    }

    fn bind_first_load(&self, reader_index: usize, file_index: usize, database: &Database) -> Option<LoadSpec> {
        let reader = &self.readers[reader_index];
        let fields = reader.list_fields(Some(reader.find_schema_definition(database)?)).ok()?;
        let applies = self.build_applies(reader, &fields).ok()?;
        let import = self.build_import(reader, file_index, &fields, &applies).ok()?;
        import.iter_operations().next()?.as_load_spec().cloned()
    }

    /// Without the `table` of a generated schema, the imports only name their files and their first target.
    fn bind_reader(&self, reader: &Reader, table: Option<&TableDefinition>) -> Result<Vec<Import>, Obstacle> {
        let fields = reader.list_fields(table)?;
        let applies = match self.consumer.find_first_table() {
            Some(target) if table.is_none() && reader.get_schema_table().is_some() => {
                let text = format!("INSERT INTO {}.*", target.to_sql());
                let names = [fields[0].name.clone()];
                let statement = RecordStatement::parse(&[(1, &text)], &names, DIALECT.default_mode())?;
                let statements = vec![statement.map_err(Obstacle::Unchecked)?];
                vec![Apply { label_number: 1, statements, marks: Marks::default(), condition: None }]
            }
            _ => self.build_applies(reader, &fields)?,
        };
        (0..reader.paths.len()).map(|file_index| self.build_import(reader, file_index, &fields, &applies)).collect()
    }

    fn build_import(
        &self,
        reader: &Reader,
        file_index: usize,
        fields: &[Field],
        applies: &[Apply],
    ) -> Result<Import, Obstacle> {
        let mut format = reader.format.clone();
        if let FileFormat::Delimited(syntax) = &mut format {
            syntax.padded_field_count = if reader.pads_records { fields.len() } else { 0 };
        }
        let mut input = Input::new("DataConnector", reader.paths[file_index].clone(), format, fields.to_vec());
        input.encoding = reader.encoding;
        input.client_os = self.client_os;
        input.decompresses_gzip = true;
        input.stops_at_reader_error = reader.error_file.is_none();
        if file_index == 0 || reader.skips_in_every_file {
            input.select_range(reader.skip_count.saturating_add(1), None);
        }
        let location = &reader.location;
        let import = Import::new(&input, applies, DIALECT.default_mode(), location.position);
        import.map_err(|error| location.add_file(error))?.map_err(Obstacle::Unchecked)
    }

    fn build_projection(&self, reader: &Reader, fields: &[Field]) -> Result<Projection, Obstacle> {
        let select_field = |name: &String| (name.clone(), Expr::Column { name: format!(":{name}"), index: 0 });
        let mut columns = Vec::new();
        let mut truncated_columns = Vec::new();
        for (index, item) in reader.items.iter().enumerate() {
            let Some(text) = &item.expression else {
                columns.push(select_field(&item.name));
                continue;
            };
            let mut expr = parse_expression(text, &reader.location)?;
            make_case_sensitive(&mut expr);
            let length = match self.consumer.columns.as_ref().map(|schema| Some(&schema.get(index)?.column_type)) {
                Some(Some(ColumnType::Varying(length) | ColumnType::Fixed(length))) => Some(*length),
                Some(_) => None,
                None => find_field_length(&item.name, fields),
            };
            if let Some(length) = length
                && limit_length(&mut expr, length, fields)
            {
                truncated_columns.push((item.name.clone(), length));
            }
            columns.push((item.name.clone(), expr));
        }
        if columns.is_empty() {
            columns.extend(fields.iter().map(|field| select_field(&field.name)));
        }
        if let Some(schema) = &self.consumer.columns {
            if schema.len() != columns.len() {
                let counts = format!("{} columns, and its SELECT supplies {}", schema.len(), columns.len());
                return Err(Obstacle::Refused(format!("The consumer's schema has {counts}")));
            }
            columns.iter_mut().zip(schema.iter()).for_each(|((name, _), column)| name.clone_from(&column.name));
        }
        Ok(Projection { columns, truncated_columns })
    }

    fn build_applies(&self, reader: &Reader, fields: &[Field]) -> Result<Vec<Apply>, Obstacle> {
        let projection = self.build_projection(reader, fields)?;
        let column_names = Vec::from_iter(projection.columns.iter().map(|(name, _)| name.clone()));
        let filter = reader.filter.as_ref().map(|text| parse_expression(text, &reader.location)).transpose()?;
        let mut applies = Vec::new();
        for (group, label_number) in self.consumer.groups.iter().zip(1..) {
            let mut statements = parse_group(group, &column_names)?;
            let mut exprs = statements.iter_mut().flat_map(|statement| statement.load.iter_expressions_mut());
            exprs.try_for_each(|expr| projection.substitute(expr))?;
            drop(exprs);
            let mut terms = Vec::from_iter(filter.clone());
            if let Some(text) = &group.condition {
                let mut condition = parse_expression(text, &self.consumer.location)?;
                projection.substitute(&mut condition)?;
                terms.push(condition);
            }
            let condition = if terms.len() > 1 { Some(Expr::Apply(Operator::And, terms)) } else { terms.pop() };
            applies.push(Apply { label_number, statements, marks: group.marks, condition });
        }
        Ok(applies)
    }

    /// Lists the indexes of the fields that the columns of SERIALIZE ON read.
    fn list_key_fields(&self, reader: &Reader, table: Option<&TableDefinition>) -> Result<Vec<usize>, Obstacle> {
        let fields = reader.list_fields(table)?;
        let projection = self.build_projection(reader, &fields)?;
        let mut indexes = Vec::new();
        for name in self.consumer.serialization_key.iter().flatten() {
            let mut expr = Expr::Column { name: format!(":{name}"), index: 0 };
            projection.substitute(&mut expr)?;
            let find_field = |variable: &str| fields.iter().position(|field| is_same_name(&field.name, &variable[1..]));
            indexes.extend(list_names(&expr).into_iter().filter_map(find_field));
        }
        Ok(indexes)
    }
}
