"""From texts to a table of tagged tokens, with a spaCy pipeline."""
