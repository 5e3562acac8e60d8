//! Maps values to positions on an axis, from 0 to 1.

/// A span of this ratio is drawn on a logarithmic scale.
const LOG_RATIO: f64 = 50.0;

pub struct Scale {
    low: f64,
    high: f64,
    pub is_log: bool,
}

impl Scale {
    /// It starts at 0 unless it is logarithmic.
    pub fn from_values(values: impl Iterator<Item = f64>) -> Self {
        let (low, high) = values.fold((f64::INFINITY, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
        let is_log = low > 0.0 && high / low >= LOG_RATIO;
        Self { low: if is_log { low } else { 0.0 }, high: if high > 0.0 { high } else { 1.0 }, is_log }
    }

    pub fn normalize(&self, value: f64) -> f64 {
        if self.is_log { (value / self.low).ln() / (self.high / self.low).ln() } else { value / self.high }
    }

    pub fn get_bounds(&self) -> [f64; 2] {
        [self.low, self.high]
    }

    /// Widens the bounds to round numbers, and returns the tick values.
    pub fn round_to_ticks(self) -> (Self, Vec<f64>) {
        let ticks: Vec<f64> = if self.is_log {
            (self.low.log10().floor() as i32..=self.high.log10().ceil() as i32)
                .map(|power| 10_f64.powi(power))
                .collect()
        } else {
            let magnitude = 10_f64.powf((self.high / 5.0).log10().floor());
            let step = [1.0, 2.0, 5.0, 10.0]
                .map(|digit| digit * magnitude)
                .into_iter()
                .find(|step| self.high / step <= 5.0)
                .unwrap_or(magnitude)
                .max(1.0);
            (0..=(self.high / step).ceil() as u32).map(|tick| f64::from(tick) * step).collect()
        };
        (Self { low: ticks[0], high: ticks[ticks.len() - 1], ..self }, ticks)
    }
}
