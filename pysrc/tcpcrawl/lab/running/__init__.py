"""Runs a student's program once, beside a server, and reports what it did."""
