"""The job of ./crawler: save a site's pages under data/, and list its broken URLs."""
