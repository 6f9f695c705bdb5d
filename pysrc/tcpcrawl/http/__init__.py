"""HTTP over the `connect` stage. From the top down:

fetcher  →  session  →  http1 or http2  →  connection (CONNECT, TLS)  →  dial  →  connect.sh
"""
