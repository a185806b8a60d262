//! Differences in variables and in running plays.
