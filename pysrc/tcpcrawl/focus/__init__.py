"""The job of `tcpcrawl focus`: a crawl that follows the most promising link first."""
