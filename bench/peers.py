"""What cogdiag is timed against: a plain NumPy EM, and whichever R packages are installed."""

import json
import shutil
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

R_FITS = {
    "GDINA": "GDINA::GDINA(x, q, verbose = 0, control = list(Cpp = TRUE))",
    "CDM": "CDM::gdina(x, q, reduced.skillspace = FALSE, progress = FALSE, calc.se = FALSE)",
}


def timed(call, repeats=1):
    """The median time of a call, and its result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds)), result


@cache
def has_r_package(name):
    command = ["Rscript", "-e", f"library({name})"]
    return bool(shutil.which("Rscript")) and not subprocess.run(command, capture_output=True).returncode


def run_r(package, responses, q, script):
    """Run a script with `x` and `q` loaded. It calls report(name, value), and those come back as a dict."""
    with tempfile.TemporaryDirectory() as folder:
        responses.astype(np.int8).tofile(Path(folder, "x"))
        np.savetxt(Path(folder, "q"), q, fmt="%d")
        Path(folder, "run.R").write_text(f"""
            suppressMessages(library({package}))
            q <- as.matrix(read.table("q"))
            x <- matrix(readBin("x", "integer", {responses.size}, size = 1), ncol = nrow(q), byrow = TRUE)
            x[x < 0] <- NA
            colnames(x) <- paste0("I", seq_len(ncol(x)))
            report <- function(name, value)
                cat(sprintf('["%s", %.6f]\\n', name, value), file = "out", append = TRUE)
            clock <- function(work, repeats = 1) median(replicate(repeats, system.time(work())[["elapsed"]]))
            {script}
        """)
        subprocess.run(["Rscript", "run.R"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return dict(map(json.loads, Path(folder, "out").read_text().splitlines()))


def r_fit(package, responses, q, repeats=1, call=None):
    """Seconds and deviance of a peer's fit; by default, of G-DINA."""
    figures = run_r(
        package,
        responses,
        q,
        f"""
        report("seconds", clock(function() fit <<- {call or R_FITS[package]}, {repeats}))
        report("deviance", -2 * as.numeric(logLik(fit)))
    """,
    )
    return figures["seconds"], figures["deviance"]


def numpy_e_step(responses, success, proportions):
    """A matrix product and exp, a block at a time: the deviance, and right, wrong and profile counts."""
    gaps = (responses[:1000] < 0).any()
    log_right, log_wrong = np.log(success), np.log1p(-success)
    weights = np.vstack([log_right, log_wrong]) if gaps else log_right - log_wrong
    offset = np.log(proportions + 1e-300) + (0 if gaps else log_wrong.sum(axis=0))
    deviance, counts, sizes = 0.0, np.zeros_like(weights), np.zeros_like(proportions)
    for block in np.array_split(responses, -(-len(responses) // max(64, 65536 // len(proportions)))):
        marks = (np.hstack([block == 1, block == 0]) if gaps else block).astype(float)
        joint = np.exp(marks @ weights + offset)
        totals = joint.sum(axis=1)
        joint /= totals[:, None]
        deviance -= 2 * np.log(totals).sum()
        counts += marks.T @ joint
        sizes += joint.sum(axis=0)
    right = counts[: len(success)]
    return deviance, right, counts[len(success) :] if gaps else sizes - right, sizes


def plain_start(q):
    """The cell of each item in each profile, and starting values."""
    profiles = (np.arange(2 ** q.shape[1])[:, None] >> np.arange(q.shape[1])) & 1
    cells = (q * 2 ** np.arange(q.shape[1])) @ profiles.T
    return (
        cells,
        0.2 + 0.6 * (q @ profiles.T) / q.sum(axis=1)[:, None],
        np.full(len(profiles), 1 / len(profiles)),
    )


def numpy_pass_seconds(responses, q):
    """One NumPy E-step: the unit of time where R is absent."""
    _, success, proportions = plain_start(q)
    return timed(lambda: numpy_e_step(responses, success, proportions), 3)[0]


def numpy_em(responses, q):
    """Unconstrained G-DINA by plain EM from one start, until no probability moves by 1e-4."""
    cells, success, proportions = plain_start(q)
    for _ in range(2000):
        deviance, right, wrong, sizes = numpy_e_step(responses, success, proportions)
        rates = [
            np.bincount(c, r)[c] / (np.bincount(c, r + w)[c] + 1e-300)
            for c, r, w in zip(cells, right, wrong, strict=True)
        ]
        before, success, proportions = success, np.clip(rates, 1e-4, 1 - 1e-4), sizes / sizes.sum()
        if np.abs(success - before).max() < 1e-4:
            break
    return deviance
