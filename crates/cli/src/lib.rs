//! The lanecraft command.
