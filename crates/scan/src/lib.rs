//! Explainable rules for prompt injection in text and traces.
