//! The rows that a statement returns to its client.

use super::Database;
use crate::sql::FormatPhrase;
use crate::types::{DataType, Value};

#[derive(Debug, Clone, PartialEq)]
pub struct QueryResult {
    pub columns: Vec<ResultColumn>,
    /// The leading rows, as many as the client asked for.
    pub rows: Vec<Vec<Value<'static>>>,
    /// The number of all rows.
    pub row_count: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ResultColumn {
    pub name: String,
    pub data_type: DataType,
    /// The FORMAT phrase of its column or expression.
    pub format: Option<FormatPhrase>,
}

/// A client's wish for the rows of the next statement. Without one, a query's rows are only counted.
#[derive(Debug, Clone)]
pub struct ResultRequest {
    pub max_row_count: usize,
    pub result: Option<QueryResult>,
}

impl Database {
    /// Keeps the first `max_row_count` rows of the next statement for [`Self::take_query_result`].
    pub fn request_rows(&mut self, max_row_count: usize) {
        self.result_request = Some(ResultRequest { max_row_count, result: None });
    }

    /// `None` if the statement has returned no result.
    pub fn take_query_result(&mut self) -> Option<QueryResult> {
        self.result_request.take()?.result
    }
}
