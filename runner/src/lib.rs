//! A fast test runner for compilers: lit, FileCheck, check updates and translation validation in one tool.
