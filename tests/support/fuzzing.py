from hypothesis import strategies as st

NUMBERS = ("0", "1", "12", "1,450", "2.5", "1e999", "-", "%", "2024", "03/04/2024", "12:30", "²")


def texts(*tokens, most=40):
    """Made of a format's own tokens, which chance alone would never put together."""
    pieces = st.one_of(st.sampled_from(tokens), st.sampled_from(tokens), st.text(max_size=2))
    return st.lists(pieces, max_size=most).map("".join)
