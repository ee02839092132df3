"""Checking and studying the tables: the verifier, the published claims, data and plots."""
