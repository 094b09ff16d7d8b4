//! Memory: addresses, loads, stores and stack slots.

pub mod access;
pub mod address;
mod aggregate;
pub mod atomic;
pub mod merge;
pub mod slot;
