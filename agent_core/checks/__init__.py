"""Mechanical checks of an answer against what its run was shown. None of them calls a model."""
