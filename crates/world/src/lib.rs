//! Ground truth, sensors, vehicle physics, radio and scoring for peakflock.
