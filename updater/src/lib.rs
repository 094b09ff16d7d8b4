//! Writes FileCheck lines from a tool's output.
