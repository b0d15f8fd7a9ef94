"""Calls everything in a library with arguments that are wrong, closed, null, extreme or destructive."""
