"""Pure JAX steps on a corpus laid out in lanes: the terms of a conditional, sweeps and continuous updates."""
