"""Everything on disk: the results folder, the names of saved pages, and the catalog."""
