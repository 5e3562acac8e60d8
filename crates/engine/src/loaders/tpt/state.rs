//! The bulk directory, which persists between jobs outside the database.

#[derive(Debug, Default)]
pub struct TptState {
    /// How many bytes the bulk directory can hold, if it is limited.
    pub directory_capacity: Option<u64>,
    pub(super) directory_bytes: u64,
}
