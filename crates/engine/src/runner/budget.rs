//! Refuses a scenario whose sources would take too long or too much memory to prepare, before any of that is spent.

use crate::catalog::TableDefinition;
use crate::session::LoadSpec;
use crate::source::ScriptedLoad;
use crate::storage::TableId;
use crate::text::format_thousands;
use crate::{Result, ScenarioError, limits};

#[derive(Default)]
pub(super) struct ResourceBudget {
    key_value_count: u64,
    term_count: u64,
    /// The loads charged so far. A source that is read in the same way into the same table is prepared only once.
    loads: Vec<(LoadSpec, TableId)>,
}

/// Even without a key, each record takes about as much memory as with one.
fn count_keys(table: &TableDefinition) -> usize {
    (table.keys.len() + table.foreign_keys.len()).max(1)
}

impl ResourceBudget {
    pub fn charge_generation(&mut self, record_count: u32, table: &TableDefinition) -> Result<()> {
        // The cost of loading them is checked first, so that a scenario is refused before the time to generate them is spent.
        Self::default().charge(record_count.into(), table, count_keys(table), 0)?;
        self.charge(record_count.into(), table, 0, 0)
    }

    pub fn charge_load(
        &mut self,
        record_count: usize,
        target: &LoadSpec,
        id: TableId,
        table: &TableDefinition,
    ) -> Result<()> {
        let is_same = |(charged, table_id): &(LoadSpec, TableId)| {
            *table_id == id && charged.source == target.source && charged.script == target.script
        };
        if self.loads.iter().any(is_same) {
            return Ok(());
        }
        self.loads.push((target.clone(), id));
        self.charge(
            record_count as u64,
            table,
            count_keys(table),
            target.script.as_deref().map_or(0, ScriptedLoad::term_count),
        )
    }

    fn charge(
        &mut self,
        record_count: u64,
        table: &TableDefinition,
        key_count: usize,
        extra_term_count: usize,
    ) -> Result<()> {
        let key_term_counts = table.keys.iter().map(|key| key.columns.len());
        let check_term_counts = table.checks.iter().map(|check| check.condition.count_terms());
        self.term_count += record_count
            * (table.columns.len() + key_term_counts.chain(check_term_counts).sum::<usize>() + extra_term_count) as u64;
        self.key_value_count += record_count * key_count as u64;
        let totals = [
            ("key values", limits::MAX_KEY_VALUES, self.key_value_count),
            ("columns and expression terms evaluated", limits::MAX_TERMS, self.term_count),
        ];
        match totals.into_iter().find(|(_, limit, total)| total > limit) {
            None => Ok(()),
            Some((name, limit, total)) => Err(ScenarioError::new(format!(
                "This scenario exceeds a limit of one run. The limit on {name} is {}, and it needs {}. Use fewer records, steps or constraints.",
                format_thousands(limit),
                format_thousands(total)
            ))),
        }
    }
}
