"""The engines, which run the kernels and return an `Estimate`."""
