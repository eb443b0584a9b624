"""The chats that are kept: listing, searching, managing and moving them."""
