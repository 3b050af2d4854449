name: CI
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - run: .ci/run
      - uses: actions/upload-artifact@v6
        with: { name: checked, path: build/dist }

  slow:
    name: ${{ matrix.name }}
    needs: check
    runs-on: ubuntu-latest
    container: python:3.11-bookworm
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Lowest versions, command: .ci/lowest build/dist/repaired/*.whl }
          - { name: Old processors, command: .ci/old-processors build/dist/repaired/*.whl }
          - { name: Arm under emulation, command: .ci/arm }
          - name: From the sdist without OpenMP
            command: .ci/install build/dist/*.tar.gz --config-settings=cmake.define.COGDIAG_OPENMP=OFF
          - name: From git
            command: git config --global safe.directory '*' && .ci/install "git+file://$PWD"
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - uses: actions/download-artifact@v7
        with: { name: checked, path: build/dist }
      - run: |
          apt-get update -qq
          apt-get install -qq --no-install-recommends g++-aarch64-linux-gnu qemu-user
          pip install uv
      - run: ${{ matrix.command }}
