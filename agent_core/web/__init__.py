"""Clients for pages, search engines, archives, YouTube and scholarly indexes."""
