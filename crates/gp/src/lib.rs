//! A kriged Kalman filter with fast exact maps and learnt hyperparameters.
