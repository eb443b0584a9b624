"""Files as blocks of text that know their place."""
