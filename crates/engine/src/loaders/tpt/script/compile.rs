//! Compiles a script into a [`Job`], as tbuild does before it runs the first step.

use std::collections::{BTreeMap, BTreeSet};

use dryload_scenario::build_missing_variables_error;

use super::consumer::Consumer;
use super::job::{Job, JobStep, LoadWork, Obstacle, SqlWork, Task, Work};
use super::operator::Operator;
use super::reader::Reader;
use super::syntax::{
    ApplyClause, ApplyStatement, Environment, Item, Location, OperatorDefinition, OperatorReference, OperatorType,
    Parser, Query, Scanner, Schema, Statement,
};
use crate::loaders::common::teradata_client::{ClientOs, find_encoding};
use crate::loaders::common::teradata_load::DIALECT;
use crate::sql::{self, TableName};
use crate::text::get_file_name;

/// What the script has defined so far. Names are in lower case.
#[derive(Default)]
struct Compiler {
    client_os: Option<ClientOs>,
    character_set: Option<String>,
    schemas: BTreeMap<String, Schema>,
    operators: BTreeMap<String, OperatorDefinition>,
    /// The names of the files that earlier steps write.
    written_files: BTreeSet<String>,
    job: Job,
}

pub fn compile_job(script: &str, environment: &Environment<'_>, client_os: Option<ClientOs>) -> crate::Result<Job> {
    let mut parser = Parser::new(Scanner::new(script, environment));
    let mut compiler = Compiler { client_os, ..Compiler::default() };
    let result = compiler.compile_items(&mut parser);
    // Any other error may only follow from a missing variable.
    let missing_variables = &parser.scanner.missing_variables;
    if let Some((_, location)) = missing_variables.first() {
        let names = missing_variables.iter().map(|(name, _)| name);
        return Err(location.add_file(build_missing_variables_error(names, Some(location.position))));
    }
    result.map(|()| compiler.job)
}

impl Compiler {
    fn compile_items(&mut self, parser: &mut Parser<'_>) -> crate::Result<()> {
        while let Some(item) = parser.parse_item()? {
            match item {
                Item::CharacterSet(name) => self.character_set = Some(name),
                Item::Job(name) => self.job.name = name,
                Item::Schema(name, schema) => drop(self.schemas.insert(name.to_lowercase(), schema)),
                Item::Operator(name, definition) => drop(self.operators.insert(name.to_lowercase(), definition)),
                Item::Step { name, statement, location } => {
                    let tasks = match self.compile_step(&mut parser.scanner, &statement) {
                        Ok(tasks) => tasks,
                        Err(Obstacle::Unchecked(cause)) => {
                            let operator_name = statement.clauses[0].consumer.name.clone();
                            vec![Task { operator_name, session_setup: Vec::new(), work: Work::Unchecked(cause) }]
                        }
                        Err(Obstacle::Refused(message)) => {
                            self.job.refusal.get_or_insert((message, location.clone()));
                            Vec::new()
                        }
                        Err(Obstacle::Invalid(_)) if !parser.scanner.missing_variables.is_empty() => Vec::new(),
                        Err(Obstacle::Invalid(error)) => return Err(error),
                    };
                    self.job.steps.push(JobStep { name, location, tasks });
                }
            }
        }
        if self.job.steps.is_empty() {
            self.job.refusal = Some(("The job has no APPLY statement".into(), Location::START));
        }
        Ok(())
    }

    fn resolve_operator<'a>(&'a self, reference: &'a OperatorReference) -> Result<Operator<'a>, Obstacle> {
        Operator::new(reference, self.operators.get(&reference.name.to_lowercase()))
    }

    fn compile_step(&mut self, scanner: &mut Scanner<'_>, statement: &ApplyStatement) -> Result<Vec<Task>, Obstacle> {
        for clause in &statement.clauses {
            let operator = self.resolve_operator(&clause.consumer)?;
            if operator.operator_type == OperatorType::FileWriter {
                let path = operator.read_text(scanner, "FileName")?;
                self.written_files.extend(path.map(|path| get_file_name(&path).to_lowercase()));
            }
        }
        statement.clauses.iter().map(|clause| self.compile_task(scanner, clause, &statement.queries)).collect()
    }

    fn compile_task(
        &self,
        scanner: &mut Scanner<'_>,
        clause: &ApplyClause,
        queries: &[Query],
    ) -> Result<Task, Obstacle> {
        let operator = self.resolve_operator(&clause.consumer)?;
        let is_delete_task = operator.operator_type == OperatorType::Update
            && (clause.consumer.name.eq_ignore_ascii_case("$DELETER") || operator.is_enabled(scanner, "DeleteTask")?);
        let work = match &operator.operator_type {
            _ if clause.has_filter_operator => Err(Obstacle::Unchecked("A filter operator is not simulated".into())),
            OperatorType::Other(name) => Err(Obstacle::Unchecked(format!("The {name} operator is not simulated"))),
            OperatorType::FileWriter => Err(Obstacle::Unchecked("Writing a file is not simulated".into())),
            OperatorType::FileReader => Err(operator.refuse("is a producer, so nothing can be applied to it")),
            OperatorType::Ddl if !queries.is_empty() => Err(operator.refuse("is standalone, and takes no SELECT")),
            OperatorType::Update if is_delete_task && !queries.is_empty() => {
                Err(Obstacle::Unchecked("A delete task that reads a record is not simulated".into()))
            }
            OperatorType::Ddl => compile_requests(scanner, &operator, clause),
            OperatorType::Update if is_delete_task => compile_requests(scanner, &operator, clause),
            _ => self.compile_load(scanner, &operator, clause, queries),
        };
        let work = match work {
            Err(Obstacle::Unchecked(cause)) => Work::Unchecked(cause),
            work => work?,
        };
        let mut session_setup = Vec::new();
        if !matches!(work, Work::Unchecked(_))
            && let Some(database) = operator.read_text(scanner, "WorkingDatabase")?
        {
            let name = sql::quote_identifier(&TableName::from_setting(&database).name);
            session_setup = parse_sql(&format!("DATABASE {name};"), operator.get_location())?;
        }
        if !matches!(work, Work::Unchecked(_))
            && operator.read_text(scanner, "DateForm")?.is_some_and(|form| form.eq_ignore_ascii_case("ansiDate"))
        {
            session_setup.extend(parse_sql("SET SESSION DATEFORM = ANSIDATE;", operator.get_location())?);
        }
        Ok(Task { operator_name: clause.consumer.name.clone(), session_setup, work })
    }

    fn compile_load(
        &self,
        scanner: &mut Scanner<'_>,
        operator: &Operator<'_>,
        clause: &ApplyClause,
        queries: &[Query],
    ) -> Result<Work, Obstacle> {
        let producers = queries.iter().map(|query| self.resolve_operator(&query.producer));
        let producers = producers.collect::<Result<Vec<_>, _>>()?;
        for producer in &producers {
            match &producer.operator_type {
                OperatorType::FileReader => {}
                OperatorType::Other(name) => {
                    return Err(Obstacle::Unchecked(format!("The {name} operator is not simulated")));
                }
                _ => return Err(producer.refuse("is no producer, so nothing can be selected from it")),
            }
        }
        let character_set = self.character_set.as_deref().unwrap_or("ASCII");
        let encoding = find_encoding(character_set)
            .ok_or_else(|| Obstacle::Unchecked(format!("The character set {character_set} is not simulated")))?;
        let own_schema = self.find_schema(operator)?;
        let consumer = Consumer::new(scanner, operator, clause, !queries.is_empty(), own_schema.as_ref());
        let schemas = producers.iter().map(|producer| self.find_schema(producer)).collect::<Result<Vec<_>, _>>()?;
        let target = consumer.as_ref().ok().and_then(Consumer::find_first_table);
        let source_table = scanner.read_variable("SourceTable", operator.get_location())?.items.into_iter().next();
        let inferred_table = source_table.as_deref().map(TableName::from_setting).or(target.cloned());
        let inferred_schema = (schemas.iter().flatten().next().cloned().or(own_schema))
            .or(inferred_table.map(|name| Schema::Table { name, is_delimited: true }))
            .unwrap_or(Schema::Query);
        // The readers are compiled even if the consumer is not, so that all missing variables are found.
        let readers = producers.iter().zip(queries).zip(schemas).map(|((producer, query), schema)| {
            Reader::new(scanner, producer, query, schema.unwrap_or_else(|| inferred_schema.clone()), encoding)
        });
        let readers = readers.collect::<Result<Vec<_>, _>>();
        let work = LoadWork { consumer: consumer?, readers: readers?, client_os: self.client_os };
        let mut paths = work.readers.iter().flat_map(|reader| &reader.paths);
        if let Some(path) = paths.find(|path| self.written_files.contains(&get_file_name(path).to_lowercase())) {
            return Err(Obstacle::Unchecked(format!("Writing {path}, which this step reads, is not simulated")));
        }
        work.check()?;
        Ok(Work::Load(Box::new(work)))
    }

    /// Returns the schema that the reference to `operator`, or else its definition, names.
    fn find_schema(&self, operator: &Operator<'_>) -> Result<Option<Schema>, Obstacle> {
        let find_defined = |name: &str| self.schemas.get(&name.to_lowercase()).cloned();
        if let Some(name) = &operator.reference.schema_argument {
            let generated = Schema::Table { name: TableName::from_setting(name), is_delimited: true };
            return Ok(Some(find_defined(name).unwrap_or(generated)));
        }
        let name = operator.definition.and_then(|definition| definition.schema_name.as_ref());
        let refuse = |name| operator.refuse(&format!("has the schema {name}, which is not defined"));
        name.map(|name| find_defined(name).ok_or_else(|| refuse(name))).transpose()
    }
}

fn parse_sql(text: &str, location: &Location) -> crate::Result<Vec<sql::Statement>> {
    sql::parse_from(text, DIALECT.default_mode(), location.position.line).map_err(|error| location.add_file(error))
}

/// Makes one request of each DML group.
fn compile_requests(
    scanner: &mut Scanner<'_>,
    operator: &Operator<'_>,
    clause: &ApplyClause,
) -> Result<Work, Obstacle> {
    let mut requests = Vec::new();
    for group in &clause.groups {
        let mut statements = Vec::new();
        for (statement, location) in &group.statements {
            match statement {
                Statement::Sql(text) if group.condition.is_none() => statements.extend(parse_sql(text, location)?),
                _ => return Err(operator.refuse("has no records for CASE or $INSERT")),
            }
        }
        requests.extend(group.statements.first().map(|(_, location)| (statements, location.clone())));
    }
    let codes = match operator.operator_type {
        OperatorType::Ddl => operator.read_list(scanner, "ErrorList")?,
        _ => Vec::new(),
    };
    let ignored_codes = codes.iter().map(|code| code.trim().to_owned()).filter(|code| !code.is_empty()).collect();
    Ok(Work::Sql(SqlWork { requests, ignored_codes }))
}
