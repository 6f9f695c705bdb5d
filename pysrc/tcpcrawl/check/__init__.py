"""The job of `tcpcrawl check`: a verdict on every link, and where each bad one stands."""
