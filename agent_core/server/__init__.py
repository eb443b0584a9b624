"""The local HTTP API, in the shape of OpenAI's."""
