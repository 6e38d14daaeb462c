"""The entry points that join the stages: fit, search, summarize and calendar."""
