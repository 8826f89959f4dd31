//! What ✅ means: dishonest workers never earn it, and honest ones do.

mod audit;
mod go;
mod java;
mod javascript;
mod landing;
mod mutants;
mod python;
mod runners;
mod rust;
mod shell;
mod worker;
