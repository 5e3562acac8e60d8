//! The skip counts that the last line of a step's log shows.

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct SkipCounts {
    pub read_count: u32,
    pub write_count: u32,
}

impl SkipCounts {
    pub fn get_total(self) -> u32 {
        self.read_count + self.write_count
    }
}

/// By step index.
#[derive(Debug, Default)]
pub(super) struct SkipCountsByStep(Vec<SkipCounts>);

impl SkipCountsByStep {
    pub fn get(&self, step: usize) -> SkipCounts {
        self.0.get(step).copied().unwrap_or_default()
    }

    pub fn set(&mut self, step: usize, counts: SkipCounts) {
        self.0.resize(step, SkipCounts::default());
        self.0.push(counts);
    }
}
