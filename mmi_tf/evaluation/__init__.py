"""Scores a trained model in every direction, beside simple rivals, and reports the result."""
