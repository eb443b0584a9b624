"""A keyring in memory, with the limit that Windows has."""

from keyring.backend import KeyringBackend


class LikeWindows(KeyringBackend):
    priority = -1

    def __init__(self):
        self.entries = {}

    def get_password(self, service, username):
        return self.entries.get(username)

    def set_password(self, service, username, password):
        if len(password) > 1280:
            raise OSError(1783, "The stub received bad data")
        self.entries[username] = password

    def delete_password(self, service, username):
        del self.entries[username]
