"""The components that settings choose by name: a catalogue and a protocol for each kind. Nothing here is heavy."""
