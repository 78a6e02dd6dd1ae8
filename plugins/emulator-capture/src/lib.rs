//! Captures the 3D scene that a PlayStation program draws.
