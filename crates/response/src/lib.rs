//! Gaussian response networks fitted by support vector regression.
