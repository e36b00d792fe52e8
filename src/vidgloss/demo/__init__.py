"""Generated stand-ins for the data sets, in their published formats."""
