//! Reports for a pull-request comment.
