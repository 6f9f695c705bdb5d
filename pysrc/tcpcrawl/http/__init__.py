"""HTTP/1.1 over the `connect` stage: replies out of bytes, connections, and the local Fetcher."""
