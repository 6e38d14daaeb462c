"""The `tweetsum` command: it parses, calls the library and prints."""
