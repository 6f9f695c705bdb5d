"""The job of `tcpcrawl mirror`: fetch all first, then publish it with its links rewritten."""
