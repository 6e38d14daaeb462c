"""One module per subcommand. Each defines `command`, and imports the heavy libraries inside it."""
