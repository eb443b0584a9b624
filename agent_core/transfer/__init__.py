"""Getting chats in and out: export, backup, restore and import."""
