"""Work on other machines, through a Redis or Valkey server: robots, and link checks on order."""
