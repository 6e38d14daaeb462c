"""Noun phrases, entities, event phrases and dates, read from tagged tokens."""
