//! The SQL modes that result from a session's DateStyle, TimeZone, DATEFORM and sql_mode.
//!
//! Each combination of these settings is a mode of its own, so whatever is cached by mode is cached by them too.

use std::cell::RefCell;

use super::{DatabaseError, SqlMode};
use crate::types::{DateSettings, WriteSettings};

/// The names of the settings, in lower case.
pub const DATE_SETTING_NAMES: [&str; 3] = ["datestyle", "timezone", "dateform"];

/// Applies the values (last) of the setting with a name (second) from [`DATE_SETTING_NAMES`].
pub type DateSettingParser = fn(&mut DateSettings, &str, &[String]) -> Result<(), DatabaseError>;

thread_local! {
    /// Each derived mode, after the mode that it was derived from. A mode is a static reference, so none is ever freed.
    static DERIVED_MODES: RefCell<Vec<(SqlMode, SqlMode)>> = const { RefCell::new(Vec::new()) };
}

impl SqlMode {
    pub fn date_settings(self) -> DateSettings {
        self.types().extensions.date_settings
    }

    /// Returns this mode with `settings` in place of its own.
    pub(crate) fn with_date_settings(self, settings: DateSettings) -> Self {
        self.derive_mode(settings, self.write_settings())
    }

    /// Returns this mode with `settings` in place of its own.
    pub(crate) fn with_write_settings(self, settings: WriteSettings) -> Self {
        self.derive_mode(self.date_settings(), settings)
    }

    fn derive_mode(self, settings: DateSettings, write_settings: WriteSettings) -> Self {
        let has_settings = |mode: &Self| mode.date_settings() == settings && mode.write_settings() == write_settings;
        if has_settings(&self) {
            return self;
        }
        DERIVED_MODES.with_borrow_mut(|modes| {
            if let Some((_, mode)) = modes.iter().find(|(base, mode)| *base == self && has_settings(mode)) {
                return *mode;
            }
            let definition = Box::leak(Box::new(self.definition().clone()));
            definition.sql.types.extensions.date_settings = settings;
            definition.sql.types.extensions.write_settings = write_settings;
            modes.push_mut((self, Self::new(definition))).1
        })
    }

    /// Whether conversion is still simulated after `SET name = values`. No `values` mean the default.
    pub(crate) fn is_setting_simulated(self, name: &str, values: &[String]) -> bool {
        let Some(value) = values.first().map(|value| value.to_ascii_lowercase()) else { return true };
        match name {
            "datestyle" | "timezone" => self.definition().parse_date_setting.is_some(),
            "dateform" => matches!(value.as_str(), "ansidate" | "integerdate"),
            "intervalstyle" => value != "sql_standard",
            "timezone_abbreviations" => value == "default",
            "lc_monetary" => matches!(value.split('.').next(), Some("c" | "posix" | "en_us")),
            "array_nulls" | "standard_conforming_strings" => matches!(value.as_str(), "on" | "true"),
            "default_transaction_read_only" | "transaction_read_only" | "transform_null_equals" => {
                matches!(value.as_str(), "off" | "false")
            }
            "statement_timeout" | "transaction_timeout" => value == "0",
            "role" | "session_authorization" => value == "none",
            _ => true,
        }
    }

    /// Returns this mode after `SET name = values`. A setting that does not affect conversion leaves it unchanged.
    pub fn apply_setting(self, name: &str, values: &[String]) -> Result<Self, DatabaseError> {
        let mut settings = self.date_settings();
        if name == "dateform" {
            settings.has_ansi_dates =
                self.types().applies_column_format && values.iter().any(|value| value.eq_ignore_ascii_case("ANSIDATE"));
        } else if let Some(parse) = self.definition().parse_date_setting.filter(|_| DATE_SETTING_NAMES.contains(&name))
        {
            parse(&mut settings, name, values)?;
        }
        Ok(self.with_date_settings(settings))
    }
}
