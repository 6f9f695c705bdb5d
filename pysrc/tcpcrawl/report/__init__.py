"""What a person reads: progress, the narration of a crawl, tables and pages."""
