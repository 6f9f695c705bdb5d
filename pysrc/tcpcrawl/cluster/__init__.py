"""Work on other machines, through a Redis or Valkey server: fetching, and whole link checks.

The manual's robots are called workers here, so that nobody takes them for robots.txt.
"""
