# A GitHub workflow for a repository of models: save it as .github/workflows/paddock.yaml, with
# gate.py and a campaign file gate.toml in the repository.
#
# The runner needs Python 3.11 or later, and an operator's API bundle in ~/paddock-ci. Any workflow
# on that runner can use the bundle, so keep the repository private.
name: Paddock

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: self-hosted
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          lfs: true
          persist-credentials: false
      - name: Install the client
        run: python3 -m venv .venv && .venv/bin/pip install ~/paddock-ci/proto/python
      - name: Measure, and fail unless the check passes
        run: .venv/bin/python gate.py gate.toml --lab ~/paddock-ci --key "$GITHUB_RUN_ID"
