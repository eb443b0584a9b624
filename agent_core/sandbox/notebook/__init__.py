"""The Python that runs inside the sandbox. None of it is relied on for safety."""
