"""Saves: a folder that changes in one step, and the records that it holds."""
