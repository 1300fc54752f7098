"""What a shipped profile names where its backend has no such callable of its own."""
