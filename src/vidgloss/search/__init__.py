"""Decoding, for any model."""
