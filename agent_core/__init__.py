"""Deskhand's agent core. Every module below is private unless it is named here."""

__version__ = "0.1.0"
