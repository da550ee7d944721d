//! Solvers. They know nothing of manifests or files.

pub mod cmaes;
pub mod matrix;
