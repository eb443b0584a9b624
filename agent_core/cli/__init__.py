"""The command line."""

COMMANDS = {
    "ask": "Run one turn without a window",
    "chat": "Hold a conversation in the terminal",
    "check": "Hold the claims of a draft against its sources, with no chat model",
    "extract": "Ask every file the same questions, for a table with a cited row for each",
    "read": "Print a document as the model would read it",
    "trace": "Print a chat's events as JSON Lines",
    "undo": "Take back the file changes of a chat's last run that made any",
    "search": "List the chats that have these words, with their ids",
    "serve": "Serve the agents over HTTP on this computer, in OpenAI's format",
    "export": "Write a chat to standard output, with its citations",
    "project": "Add, list or remove projects: folders, instructions and a memory of their own",
    "job": "Save, list or run jobs: work to do again, on a schedule or when files land",
    "skills": "List the skills, and what is wrong with any that is broken",
    "eval": "Score models and agents on a file of tasks, or resume",
    "mcp": "Sign in to an MCP server, or out of it",
    "keys": "Manage provider keys",
    "models": "Manage local models",
    "doctor": "Try each part of Deskhand, offline, and say how to mend what fails",
}
"""Each is a module here, with `add_arguments(parser)` and `async run(arguments) -> exit code`."""
