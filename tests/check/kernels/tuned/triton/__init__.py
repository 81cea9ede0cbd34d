"""See runtime/autotuner.py."""
