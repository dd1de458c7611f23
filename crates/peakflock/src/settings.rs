//! TOML settings.
