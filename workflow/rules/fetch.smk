"""Published files. One that is already there has no rule, so that nothing, not even --forceall, can replace it."""

import os
import re

from vidgloss.experiments.sources import SOURCES

TO_FETCH = [] if study.generated else [source for source in SOURCES if not os.path.lexists(f"resources/{source}")]

if TO_FETCH:

    rule fetch:
        output:
            file="resources/{source}",
        wildcard_constraints:
            source="|".join(map(re.escape, TO_FETCH)),
        log:
            f"{LOGS}/fetch/{{source}}.log",
        localrule: True
        resources:
            **needs("fetch"),
        shell:
            stage("fetch", wildcards="source", output="file")
