"""The parts of scripts/check-events.py."""
