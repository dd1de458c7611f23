//! Maps of a finished survey, from a handful of readings to millions.
