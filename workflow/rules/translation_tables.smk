include: "tables.smk"


TRANSLATION_TARGETS = []
