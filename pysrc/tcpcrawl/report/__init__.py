"""What a person reads: the progress line, and the narration of a crawl."""
