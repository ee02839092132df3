"""Benchmarks. Each section is a module whose `measure(folder, quick)` returns labelled figures."""
