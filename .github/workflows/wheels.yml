name: Wheels
on:
  pull_request:
    paths: [pyproject.toml, CMakeLists.txt, "cpp/**", .github/workflows/wheels.yml]
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
  workflow_call:
permissions:
  contents: read
jobs:
  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - run: pipx run build --sdist && pipx run twine check --strict dist/*
      - uses: actions/upload-artifact@v6
        with: { name: dist-sdist, path: dist }

  wheels:
    name: ${{ matrix.python }} on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
        python: [cp311, cp312, cp313, cp314]
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      # Homebrew's libomp would tie the wheel to the runner's macOS, and Microsoft's may not be redistributed.
      - if: runner.os != 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: openmp
          create-args: --channel conda-forge llvm-openmp=${{ runner.os == 'macOS' && '18' || '22' }}
          micromamba-root-path: ${{ runner.temp }}/mamba
          init-shell: none
      - uses: actions/setup-python@v6
        with: { python-version: "3.13" }
      - run: pip install cibuildwheel==4.4.0
      - run: cibuildwheel --output-dir dist
        env:
          CIBW_BUILD: ${{ matrix.python }}-*
          OpenMP_ROOT: ${{ runner.temp }}/mamba/envs/openmp${{ runner.os == 'Windows' && '/Library' || '' }}
      - uses: actions/upload-artifact@v6
        with:
          name: dist-${{ matrix.os }}-${{ matrix.python }}
          path: dist
