"""Trace a model function, check it, and stage it as the pure functions that kernels call."""
