"""What a page holds, read from the rows of the `links` stage."""
