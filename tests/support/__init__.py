"""Fakes for the far end of the network, and ways to drive the product."""
