"""The `desk` suite: office tasks whose files and true answers are drawn from a seed."""
