from pathlib import Path

import cogdiag as cd


def demo(*, out: Path = Path("cogdiag-demo")) -> None:
    """Run the whole job on the built-in example, whose responses are simulated.

    Parameters
    ----------
    out
        The folder for the example's files and the results.
    """
    from cogdiag.data.output import write_table

    example = cd.example()
    result = cd.fit(example.responses, example.q)
    out.mkdir(exist_ok=True, parents=True)
    write_table(example.responses, out / "responses.csv")
    write_table(example.q, out / "qmatrix.csv")
    result.model.save(out / "model.json")
    write_table(result.model.score(example.responses), out / "scores.csv")
    print("The MELAB reading Q-matrix (Li, Hunter & Lei, 2016), with simulated responses.\n")
    print(result.summary())
    print(f"\nThe responses, Q-matrix, model and scores are in {out}.")
