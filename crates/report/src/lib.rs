//! Source errors and findings, as text and JSON.
