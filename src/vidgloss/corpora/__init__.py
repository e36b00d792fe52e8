"""Readers for the published data sets."""
