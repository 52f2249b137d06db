//! The symbols of siunitx's units and prefixes.

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Prefix,
    Unit,
    /// Touches the unit before it.
    Joiner,
}

const PREFIXES: &str = "femto f pico p nano n micro µ milli m centi c deci d hecto h kilo k mega M \
    giga G tera T peta P exa E kibi Ki mebi Mi gibi Gi tebi Ti";
const UNITS: &str = "second s minute min hour h day d metre m meter m gram g kilogram kg litre L \
    liter L mole mol kelvin K ampere A volt V watt W joule J newton N pascal Pa hertz Hz ohm Ω \
    farad F tesla T coulomb C radian rad decibel dB electronvolt eV tonne t hectare ha dalton Da \
    bar bar byte B bit bit percent % degree ° degreeCelsius °C celsius °C s s ms ms us µs ns ns \
    m m km km cm cm mm mm um µm nm nm g g kg kg mg mg ug µg L L mL mL Hz Hz kHz kHz MHz MHz \
    GHz GHz W W kW kW mW mW kWh kWh J J kJ kJ V V mV mV K K dB dB";
const JOINERS: &str = "per / squared ² cubed ³";

/// The symbol that a command prints inside a unit.
pub fn find(name: &str) -> Option<(&'static str, Role)> {
    let lists = [(PREFIXES, Role::Prefix), (UNITS, Role::Unit), (JOINERS, Role::Joiner)];
    lists.into_iter().find_map(|(list, role)| {
        let mut pairs = list.split(' ').zip(list.split(' ').skip(1)).step_by(2);
        pairs.find(|(known, _)| *known == name).map(|(_, symbol)| (symbol, role))
    })
}
