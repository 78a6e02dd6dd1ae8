//! Write plugins for psxmill.
