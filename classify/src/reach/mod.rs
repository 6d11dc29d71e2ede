//! Sets what code reaches against what it reached before, and against what it declares.
