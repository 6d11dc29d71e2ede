//! Finds credentials, so that none is stored or printed.
