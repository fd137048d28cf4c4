"""Events to sequences: cleaning, page names, sessions, durations and utilities."""
