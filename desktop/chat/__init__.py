"""The conversation: transcript, cards and composer."""
