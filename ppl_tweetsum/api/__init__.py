"""The entry points that join the stages: summarize, search, fit, update and calendar."""
