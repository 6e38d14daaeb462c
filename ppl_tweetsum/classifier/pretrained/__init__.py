"""Two published networks that compare a question with posts. Nothing is loaded until one is asked."""
