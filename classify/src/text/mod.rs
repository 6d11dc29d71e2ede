//! Grades changes to text that a model can read.
