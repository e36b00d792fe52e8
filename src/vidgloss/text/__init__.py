"""Tokenizers and masking."""
