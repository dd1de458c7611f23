//! Multi-species particle swarms that learn a response function.
