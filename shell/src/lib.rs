//! lit's internal shell, with process control and warm starts.
