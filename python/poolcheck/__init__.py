"""Checks a kernel against its reference, from Python."""
