"""What a person reads: the progress line, and wording that the jobs share."""
