"""Saving what a crawl fetches: the job of ./crawler, on which focus and mirror build."""
