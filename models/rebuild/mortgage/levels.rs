//! The categories of the synthetic book. Their levels and shares are invented.

/// Each level's code in the data, its name in plain words, and its relative frequency.
pub type Levels = [(&'static str, &'static str, u32)];

pub const GENDERS: &Levels = &[("M", "Male", 54), ("F", "Female", 46)];
pub const BIRTH_COUNTRIES: &Levels =
    &[("ES", "Spain", 88), ("EU", "Elsewhere in the EU", 5), ("other", "Outside the EU", 7)];
/// Drawn by country of birth, not by these shares.
pub const RESIDENT_TYPES: &Levels = &[("yes", "Resident", 0), ("no", "Non-resident", 0)];
pub const PROVINCES: &Levels = &[
    ("M", "Madrid", 17),
    ("B", "Barcelona", 14),
    ("V", "Valencia", 6),
    ("SE", "Seville", 5),
    ("A", "Alicante", 5),
    ("MA", "Málaga", 4),
    ("MU", "Murcia", 4),
    ("BI", "Biscay", 3),
    ("other", "Another province", 42),
];
/// Retirement follows from age.
pub const ACTIVITIES: &Levels = &[
    ("employee", "Employee", 60),
    ("public", "Public servant", 14),
    ("self", "Self-employed", 16),
    ("none", "Not working", 10),
    ("retired", "Retired", 0),
];
pub const PURPOSES: &Levels = &[
    ("home", "Main home", 74),
    ("second", "Second home", 10),
    ("works", "Building work", 8),
    ("other", "Another purpose", 8),
];
pub const ORIGINATIONS: &Levels = &[
    ("new", "New loan", 80),
    ("moved", "Taken over from another lender or borrower", 15),
    ("refin", "Refinanced", 5),
];
pub const STATUSES: &Levels = &[
    ("ok", "Up to date", 965),
    ("late", "Up to 30 days late", 25),
    ("arrears", "31 to 90 days late", 10),
];
pub const PREVIOUS_DEFAULTS: &Levels = &[("no", "No", 96), ("yes", "Yes", 4)];
pub const GUARANTEE_TYPES: &Levels =
    &[("none", "None", 84), ("joint", "Joint and several", 12), ("part", "Limited", 4)];
