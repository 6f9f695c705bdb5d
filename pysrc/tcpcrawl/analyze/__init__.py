"""The job of ./analyzer: word counts and outgoing links, from the pages under data/."""
