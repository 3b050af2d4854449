name: Release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  version:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with: { persist-credentials: false }
      - name: The tag, the package, the citation and the changelog agree
        run: |
          grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" pyproject.toml
          grep -Fx "version: ${GITHUB_REF_NAME#v}" CITATION.cff
          grep -E "^## ${GITHUB_REF_NAME#v} \([0-9]{4}-[0-9]{2}-[0-9]{2}\)$" CHANGELOG.md

  checks:
    needs: version
    uses: ./.github/workflows/ci.yml

  wheels:
    needs: version
    uses: ./.github/workflows/wheels.yml

  publish:
    needs: [checks, wheels]
    runs-on: ubuntu-latest
    environment: pypi
    permissions:
      id-token: write # Trusted publishing: no token is stored.
    steps:
      - uses: actions/download-artifact@v7
        with: { pattern: dist-*, merge-multiple: true, path: dist }
      - uses: pypa/gh-action-pypi-publish@release/v1
