"""The trainer, and what each task feeds it."""
