from pathlib import Path
from typing import Literal

import cogdiag as cd


def score(
    model: Path,
    responses: Path,
    /,
    *,
    out: Path,
    rule: Literal["eap", "map", "mle"] = "eap",
    threshold: float = 0.5,
    missing: list[str] | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
) -> None:
    """Give each examinee their skill profile."""
    from cogdiag.data.output import write_table

    loaded = cd.load(model)
    answers = cd.read_responses(
        responses, loaded.specification.q, missing=missing, encoding=encoding, threads=threads
    )
    write_table(loaded.score(answers, rule=rule, threshold=threshold, threads=threads).rename_axis("id"), out)
