//! SET, RESET and DATABASE.

use super::execute::{ExecutionError, Executor};
use crate::catalog::{DATE_SETTING_NAMES, SchemaRule};
use crate::sql::{SettingChange, Strictness, Unchecked};
use crate::storage::DEFAULT_DATABASE_SETTING;

impl Executor<'_> {
    /// Fails if the statement is strict and the database rejects the name or the value of `change`.
    pub(super) fn check_setting(&self, change: &SettingChange) -> Result<(), ExecutionError> {
        let error = (self.strictness == Strictness::Strict).then(|| self.sql_mode.find_setting_error(change)).flatten();
        error.map_or(Ok(()), |error| Err(ExecutionError::Database(error)))
    }

    pub(super) fn change_setting(&mut self, change: &SettingChange) -> Result<usize, ExecutionError> {
        self.check_setting(change)?;
        let mut values = change.values.clone();
        // A script's own lexer follows this setting.
        let is_lexical = change.name == "standard_conforming_strings" && self.strictness == Strictness::Strict;
        if !is_lexical && !self.sql_mode.is_setting_simulated(&change.name, values.as_deref().unwrap_or_default()) {
            let reason = format!("The setting {} is not simulated.", change.name);
            self.database.record_unchecked(Unchecked::new(reason));
        }
        if let Some(items) = values.as_ref().filter(|_| DATE_SETTING_NAMES.contains(&change.name.as_str())) {
            // `SET datestyle = ISO` leaves the field order as it is, so the value that chose that order is kept.
            if self.sql_mode.apply_setting(&change.name, items).map_err(ExecutionError::Database)? == self.sql_mode {
                values = self.database.get_setting(&change.name).map(<[String]>::to_vec);
            }
        }
        self.database.exempt_untriggered_rows();
        self.database.change_setting(&change.name, values, change.is_local);
        Ok(0)
    }

    pub(super) fn reset_settings(&mut self) -> Result<usize, ExecutionError> {
        self.database.reset_settings();
        Ok(0)
    }

    pub(super) fn set_default_database(&mut self, name: &str) -> Result<usize, ExecutionError> {
        let rules = self.sql_mode.names();
        if rules.schemas != SchemaRule::SelectedDatabase {
            self.database.change_setting(DEFAULT_DATABASE_SETTING, Some(vec![name.to_owned()]), false);
            return Ok(0);
        }
        if self.database.resolve_schema(name, rules).is_err()
            && self.strictness == Strictness::Strict
            && !(rules.is_system_table)(Some(name), "")
        {
            return Err(self.build_missing_schema_error(name.to_owned()));
        }
        self.database.set_permanent_setting(DEFAULT_DATABASE_SETTING, Some(vec![name.to_owned()]));
        Ok(0)
    }
}
