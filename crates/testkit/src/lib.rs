//! Runs the real binary against real servers, for the tests and the benchmark.
