"""Times the demo, feedback text and reports: python bench/reports.py [demo million text html pdf memory]"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cogdiag as cd
import simulated
from calibration import peak_megabytes
from cogdiag.study.starter import EXAMPLE


def seconds(call, repeats=3):
    """The best of a few calls, each of which is given a new folder."""
    times = []
    for _ in range(repeats):
        with TemporaryDirectory() as folder:
            start = time.perf_counter()
            call(Path(folder))
            times.append(time.perf_counter() - start)
    return min(times)


def command(*arguments):
    subprocess.run([sys.executable, "-m", "cogdiag", *map(str, arguments)], check=True, capture_output=True)


def examinees(n):
    example = cd.example(n)
    names = ["beginning", "developing", "proficient", "advanced"]
    return example.model.with_levels(
        cd.Levels(names, [8, 12, 16], (0, 20), example.q.index)
    ), example.responses


def diagnosis(n, descriptors="descriptors.toml"):
    return cd.diagnose(*examinees(n), EXAMPLE / descriptors, undecided=0.1)


def demo():
    print(f"cogdiag demo: {seconds(lambda folder: command('demo', '--out', folder)):.1f} s")


def million():
    with TemporaryDirectory() as folder:
        study, results, table = cd.init_study(folder), Path(folder, "results"), Path(folder, "responses.csv")
        # In a process of its own, since a child's peak memory starts from its parent's.
        simulate = f"import cogdiag as cd; cd.write_table(cd.example(1_000_000).responses, {str(table)!r})"
        subprocess.run([sys.executable, "-c", simulate], check=True)
        study.write_text(study.read_text().partition("[reports]")[0].replace("carry =", "# carry ="))
        report = ["report", results, table, "--no-pages", "--file-type"]
        commands = {
            "run, without pages": ["run", study],
            "report, to CSV": [*report, "csv", "--out", Path(folder, "csv")],
            "report, to Parquet": [*report, "parquet", "--out", Path(folder, "parquet")],
        }
        for label, arguments in commands.items():
            start = time.perf_counter()
            with subprocess.Popen(
                [sys.executable, "-m", "cogdiag", *arguments], stdout=subprocess.DEVNULL
            ) as child:
                _, status, usage = os.wait4(child.pid, 0)
            assert status == 0
            print(f"A million, {label}: {time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB")


def text():
    answers, q, _ = simulated.draw(*simulated.SHAPES["national"])
    plain = cd.fit(answers[:20_000], q).model
    levelled = plain.with_levels(cd.Levels("DCBA", [15, 22, 30], (0, 40), plain.items))
    whole = cd.read_responses(answers, plain.q)
    answers[::2, :20] = answers[1::2, 20:] = -1
    halves = cd.read_responses(answers, plain.q, missing=-1)
    cases = {"no levels": (plain, whole), "levels": (levelled, whole), "two booklets": (plain, halves)}
    for label, (model, responses) in cases.items():
        for options in {}, {"undecided": 0.1}, {"view": "relative"}:
            both = seconds(lambda _, m=model, r=responses, o=options: cd.diagnose(m, r, **o).text)
            scoring = seconds(lambda _, m=model, r=responses: m.score(r))
            print(f"A million, {label}, {options}: scoring {scoring:.3f} s, with feedback {both:.3f} s")


def pages(format, n, variants):
    for descriptors, out, threads in variants:
        results = diagnosis(n, descriptors)
        time_taken = seconds(
            lambda folder, r=results, o=out, t=threads: cd.write_reports(
                r, folder / o, format=format, threads=t
            ),
            2,
        )
        print(f"{n:,} {format} into {out}, {descriptors}, {threads} threads: {n / time_taken:,.0f} a second")
    with TemporaryDirectory() as saved:
        model, responses = examinees(n := 3 * n)
        model.save(model_file := Path(saved, "model.json"))
        cd.write_table(responses, table := Path(saved, "responses.csv"))
        options = ["--descriptors", EXAMPLE / "descriptors.toml", "--format", format, "--threads", 1]
        time_taken = seconds(
            lambda folder: command("report", model_file, table, "--out", folder, *options), 1
        )
    print(f"{n:,} {format} by cogdiag report, start to finish, 1 thread: {n / time_taken:,.0f} a second")


def html():
    pages("html", 20_000, [("descriptors.toml", out, 1) for out in ("folder", "archive.zip")])


def pdf():
    english, chinese = "descriptors.toml", "descriptors.zh.toml"
    pages("pdf", 800, [(english, "folder", 1), (chinese, "folder", 1), (english, "folder", 2)])


def memory():
    for format, sizes in ("html", [10_000, 100_000]), ("pdf", [400, 4000]):
        for results in map(diagnosis, sizes):
            with TemporaryDirectory() as folder:
                out = Path(folder, "reports.zip")
                growth = peak_megabytes(lambda r=results, o=out, f=format: cd.write_reports(r, o, format=f))
            print(f"{len(results):,} {format} into an archive: memory rises by {growth:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (demo, million, text, html, pdf, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    for name in parser.parse_args().parts:
        parts[name]()
