//! The options of siunitx that change a number's digits.

/// The options in force for printing a number.
#[derive(Clone)]
pub struct NumberStyle {
    pub is_parsed: bool,
    pub decimal_markers: String,
    pub ignored: String,
    pub rounding: Rounding,
    pub precision: i32,
    /// Whether rounding adds zeros to a number that is too short.
    pub pads: bool,
    pub rounds_half_to_even: bool,
    pub least_decimals: i32,
    pub drops_zero_decimal: bool,
    pub exponent_mode: ExponentMode,
    pub fixed_exponent: i32,
    pub drops_exponent: bool,
    pub drops_uncertainty: bool,
    /// Whether `1.23(4)` prints as `1.23 ± 0.04`.
    pub separates_uncertainty: bool,
    /// Below this, a rounded number prints as a bound.
    pub round_minimum: f64,
    pub range_phrase: String,
    pub repeats_units: bool,
    /// The decimals that the numprint package rounds its own numbers to.
    pub numprint_decimals: Option<i32>,
    /// The decimals of `table-format`, and whether a table's numbers are rounded to them.
    table_decimals: i32,
    rounds_to_table: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    None,
    Places,
    Figures,
    /// To the figures of the uncertainty.
    Uncertainty,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ExponentMode {
    AsTyped,
    Scientific,
    Engineering,
    Fixed,
}

impl Default for NumberStyle {
    fn default() -> Self {
        Self {
            is_parsed: true,
            decimal_markers: ".,".into(),
            ignored: String::new(),
            rounding: Rounding::None,
            precision: 2,
            pads: true,
            rounds_half_to_even: false,
            least_decimals: 0,
            drops_zero_decimal: false,
            exponent_mode: ExponentMode::AsTyped,
            fixed_exponent: 0,
            drops_exponent: false,
            drops_uncertainty: false,
            separates_uncertainty: false,
            round_minimum: 0.0,
            range_phrase: " to ".into(),
            repeats_units: true,
            numprint_decimals: None,
            table_decimals: 2,
            rounds_to_table: false,
        }
    }
}

impl NumberStyle {
    /// Applies an option, by its name in siunitx 3 or 2. Any other changes no digit.
    pub fn set(&mut self, key: &str, value: &str) {
        let is_on = value != "false";
        let count = value.parse().map(|count: i32| count.clamp(-100, 100));
        match key {
            "parse-numbers" => self.is_parsed = is_on,
            "input-decimal-markers" => self.decimal_markers = value.into(),
            "input-ignore" => self.ignored = value.into(),
            "round-mode" => {
                self.rounding = match value {
                    "places" => Rounding::Places,
                    "figures" => Rounding::Figures,
                    "uncertainty" => Rounding::Uncertainty,
                    _ => Rounding::None,
                }
            }
            "round-precision" => self.precision = count.unwrap_or(self.precision),
            "round-pad" => self.pads = is_on,
            "round-half" => self.rounds_half_to_even = value == "even",
            "round-minimum" => self.round_minimum = value.parse().unwrap_or(0.0),
            "minimum-decimal-digits" => self.least_decimals = count.unwrap_or(0),
            "drop-zero-decimal" | "zero-decimal-to-integer" => self.drops_zero_decimal = is_on,
            "exponent-mode" | "scientific-notation" => {
                self.exponent_mode = match value {
                    "scientific" | "true" | "" => ExponentMode::Scientific,
                    "engineering" => ExponentMode::Engineering,
                    "fixed" => ExponentMode::Fixed,
                    _ => ExponentMode::AsTyped,
                }
            }
            "fixed-exponent" => self.fixed_exponent = count.unwrap_or(0),
            "drop-exponent" => self.drops_exponent = is_on,
            "table-omit-exponent" if is_on => {
                (self.drops_exponent, self.exponent_mode) = (true, ExponentMode::Fixed);
            }
            "drop-uncertainty" | "omit-uncertainty" => self.drops_uncertainty = is_on,
            "separate-uncertainty" => self.separates_uncertainty = is_on,
            "uncertainty-mode" => self.separates_uncertainty = value == "separate",
            "range-phrase" => self.range_phrase = value.into(),
            "range-units" | "list-units" => self.repeats_units = value == "repeat",
            "table-auto-round" => self.rounds_to_table = is_on,
            "table-format" => {
                let fraction = value.split_once('.').map_or("", |(_, fraction)| fraction);
                let digits = fraction.split(|c: char| !c.is_ascii_digit()).next();
                self.table_decimals =
                    digits.and_then(|it| it.parse::<u8>().ok()).unwrap_or(0).into();
            }
            _ => {}
        }
    }

    /// The style of numprint's numbers, which siunitx's options do not affect.
    pub fn of_numprint(&self) -> Self {
        match self.numprint_decimals {
            Some(precision) => Self { rounding: Rounding::Places, precision, ..Self::default() },
            None => Self::default(),
        }
    }

    /// The style of a number in a table's column.
    pub fn in_table(&self) -> Self {
        match self.rounds_to_table {
            true => {
                Self { rounding: Rounding::Places, precision: self.table_decimals, ..self.clone() }
            }
            false => self.clone(),
        }
    }
}
