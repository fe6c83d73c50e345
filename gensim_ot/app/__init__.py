"""The command, and the readers of users' files."""
