"""Tables as data: the runs that each names, and the papers' published figures."""
