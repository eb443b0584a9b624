"""Holding sentences against their sources with a small model on this computer."""
