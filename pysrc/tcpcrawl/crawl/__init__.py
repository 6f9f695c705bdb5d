"""The one crawl loop, with its frontier, scope, politeness, retries and cookies."""
