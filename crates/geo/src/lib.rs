//! Readers and writers for maps, logs and fences, and local metric frames.
