//! Detections, dispositions and reports.
