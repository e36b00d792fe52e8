"""Readable summaries of artifacts. Each kind imports its own reader, so that none waits for another's libraries."""
