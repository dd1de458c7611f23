//! Authenticated messages over UDP and TCP.
