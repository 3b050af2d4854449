"""A calibrated model: frozen parameters, and no examinee data."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from os import PathLike
from typing import Any, cast

import pandas as pd
from numpy.typing import ArrayLike

from cogdiag import _core
from cogdiag.data.description import Description
from cogdiag.data.output import check_output, write_table
from cogdiag.data.partitions import as_partitions, is_partitioned
from cogdiag.data.qmatrix import read_qmatrix
from cogdiag.data.responses import Codes, read_chunks, read_responses
from cogdiag.data.tables import FilePath
from cogdiag.display import Text, page, section
from cogdiag.errors import require_choice
from cogdiag.model import file, patterns, published
from cogdiag.model.embedding import Scores, score_array
from cogdiag.model.levels import Blanks, Levels
from cogdiag.model.parameters import Parameters
from cogdiag.model.scoring import Rule, Threshold, score_table, thresholds_for
from cogdiag.model.specification import Specification
from cogdiag.resources import require_memory, thread_count


@dataclass(frozen=True, eq=False, repr=False)
class Model(Parameters):
    """Item probabilities and profile proportions. It comes from a fit, a file or published figures."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, tuple(getattr(self, field.name) for field in fields(self))

    def __repr__(self) -> str:
        skills = ", ".join(self.skills)
        return f"Model({self.specification.name}, {len(self.top_scores)} items, skills: {skills})"

    @classmethod
    def from_probabilities(
        cls,
        q: Any,
        item_probabilities: Any,
        profile_proportions: Any,
        *,
        model: Any = "gdina",
        link: str | None = None,
    ) -> "Model":
        """Build a model from success probabilities.

        Parameters
        ----------
        item_probabilities
            A Series by (item, pattern), or nested mappings such as ``{"E1": {"0": 0.2, "1": 0.9}}``.
        profile_proportions
            By profile. A profile that is not listed is forbidden.
        model, link
            As for `fit`. The probabilities must agree with them, to within rounding.
        """
        return cls._from_outside(
            q, published.read_probabilities, item_probabilities, profile_proportions, model, link
        )

    @classmethod
    def from_parameters(
        cls,
        q: Any,
        item_parameters: Any,
        profile_proportions: Any,
        *,
        model: Any = "gdina",
        link: str | None = None,
    ) -> "Model":
        """Build a model from parameters in its own terms, such as ``{"E1": {"guess": 0.2, "slip": 0.1}}``.

        The names are those of `item_parameters`. A table with a row per item will do as well.
        """
        return cls._from_outside(
            q, published.read_parameters, item_parameters, profile_proportions, model, link
        )

    @classmethod
    def _from_outside(
        cls, q: Any, read: Any, items: Any, profile_proportions: Any, model: Any, link: str | None
    ) -> "Model":
        q = read_qmatrix(q)
        profiles, proportions = published.read_proportions(profile_proportions, len(q.skills))
        specification = Specification.of(q, model, link, False, profiles)
        success = read(items, specification)
        monotone = all(patterns.rises(success[span]).min() >= 0 for span in specification.spans)
        return cls(replace(specification, monotone=(monotone,) * len(q.items)), success, proportions)

    @cached_property
    def scorer(self) -> _core.Scorer:
        """The compiled look-up tables, built on first use."""
        size = 400 * len(self.proportions) + 2000 * len(self.success)
        require_memory(size, f"Scoring on {len(self.skills)} skills", "Use a machine with more.")
        return _core.Scorer.create(
            self.specification.q.masks, self.specification.profiles, self.success, self.proportions
        )

    def score(
        self,
        responses: Any,
        *,
        rule: Rule = "eap",
        threshold: Threshold = 0.5,
        missing: Codes = None,
        blanks: Blanks | None = None,
        threads: int | None = None,
    ) -> pd.DataFrame:
        """Tell each examinee which skills they have mastered, and how sure that is.

        Parameters
        ----------
        responses
            A DataFrame, an array or a path; or one examinee, as a Series or a list. A Dask DataFrame, or
            the result of `read_partitions`, gives a Dask DataFrame, which is scored when it is computed.
        rule
            "eap" decides each skill by its own probability, "map" takes the likeliest profile, and
            "mle" the profile under which the answers are likeliest.
        threshold
            Under "eap", a skill is mastered above this: one number, one per skill, or a mapping.
        missing
            Codes that mean not given.
        blanks
            What blanks mean for a level, if the model has levels: "wrong" or "not_given".

        Returns
        -------
        A row per examinee, in order: `profile`, `profile_probability`, `p_<skill>`, `<skill>`,
        `answered`, `total` and, if the model has levels, `level`. A skill that is tied, or that no answer
        bears on, is NA and "?". `answered` counts items, and `total` points.
        """
        thresholds = thresholds_for(self.skills, rule, threshold)
        if is_partitioned(responses):
            partitions = as_partitions(responses, self.specification.q, threads, missing=missing)
            each = partial(
                self.score, rule=rule, threshold=thresholds, blanks=blanks, threads=partitions.threads
            )
            return cast(pd.DataFrame, partitions.to_frame(each))
        checked = read_responses(responses, self.specification.q, missing=missing, threads=threads)
        scores = score_table(self.scorer, checked, self.skills, rule, thresholds, thread_count(threads))
        if self.levels:
            scores.insert(scores.shape[1], "level", self.levels.assign(checked, blanks=blanks))
        return scores

    def score_array(
        self,
        responses: ArrayLike,
        *,
        rule: Rule = "eap",
        threshold: Threshold = 0.5,
        missing: Codes = None,
        threads: int | None = None,
    ) -> Scores:
        """As `score`, with arrays in and out and no pandas between, for services and pipelines.

        `responses` has a row per examinee and a column per item, in the order of `top_scores`; a flat array
        or list is one examinee. NaN and None mean not given.
        """
        thresholds = thresholds_for(self.skills, rule, threshold)
        return score_array(self.scorer, self.specification.q, responses, rule, thresholds, missing, threads)

    def score_file(
        self,
        responses: Any,
        out: FilePath,
        *,
        rule: Rule = "eap",
        threshold: Threshold = 0.5,
        blanks: Blanks | None = None,
        threads: int | None = None,
        progress: Callable[[float], object] | None = None,
        **reading: Any,
    ) -> Text:
        """Score a file or a folder of any size chunk by chunk, write the scores, and say what was read.

        It takes the keywords of `score` and of `read_responses`. `out` is as for `write_table`. Given the
        result of `read_partitions`, or a Dask DataFrame, the workers read and score, and this process writes.
        """
        q, read = self.specification.q, Description()
        score = partial(
            self.score, rule=rule, threshold=thresholds_for(self.skills, rule, threshold), blanks=blanks
        )
        if is_partitioned(responses):
            partitions = as_partitions(responses, q, threads, **reading)
            check_output(out, [partitions.path])
            scored = partitions.tables(partial(score, threads=partitions.threads), progress)
        else:
            check_output(out, [responses] if isinstance(responses, str | PathLike) else [])
            chunks = read_chunks(responses, q, threads=threads, progress=progress, **reading)
            scored = ((score(chunk, threads=threads), Description.of(chunk)) for chunk in chunks)

        def tables() -> Iterator[pd.DataFrame]:
            nonlocal read
            for table, description in scored:
                read += description
                yield table.rename_axis("id")

        write_table(tables(), out, rounded=True, threads=threads)
        return page(section(f"Wrote the scores of {read.n_examinees:,} examinees to {out}.", read.lines()))

    def for_group(self, group: object) -> "Model":
        """The model with one group's proportions, for scoring by that group's distribution."""
        require_choice("group", str(group), self.specification.groups)
        proportions = self.group_rows[self.specification.groups.index(str(group))]
        return replace(
            self, specification=replace(self.specification, groups=()), proportions=proportions, by_group=None
        )

    def with_levels(self, levels: Levels | None) -> "Model":
        """A copy that also assigns these proficiency levels, and saves them in its file."""
        return replace(self, levels=levels)

    def save(self, path: FilePath) -> None:
        """Write a JSON file that `load` reads back to identical scores."""
        file.write(path, self.specification, self.success, self.proportions, self.levels, self.by_group)


def load(path: FilePath) -> Model:
    """Read a model file."""
    return Model(*file.read(path))
