from pathlib import Path
from tempfile import TemporaryDirectory

import cogdiag as cd


def demo(*, out: Path = Path("cogdiag-demo")) -> None:
    """Run the whole job on the built-in example, whose responses are simulated.

    Parameters
    ----------
    out
        The folder for the example's files and the results.
    """
    from cogdiag.data.output import replacing, write_table

    example = cd.example()
    result = cd.fit(example.responses, example.q)
    with TemporaryDirectory() as folder:
        write_table(example.responses, Path(folder, "responses.csv"))
        write_table(example.q, Path(folder, "qmatrix.csv"))
        result.model.save(Path(folder, "model.json"))
        write_table(result.model.score(example.responses), Path(folder, "scores.csv"))
        files = {out / file.name: file.read_bytes() for file in Path(folder).iterdir()}
    if taken := [path for path, content in files.items() if path.exists() and path.read_bytes() != content]:
        raise cd.DataError(f"The demo would overwrite {taken[0]}. Give --out another folder.")
    out.mkdir(exist_ok=True, parents=True)
    for path, content in files.items():
        with replacing(path) as scratch:
            scratch.write_bytes(content)
    print("The MELAB reading Q-matrix (Li, Hunter & Lei, 2016), with simulated responses.\n")
    print(result.summary())
    print(f"\nThe responses, Q-matrix, model and scores are in {out}.")
