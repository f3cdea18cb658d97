# A GitHub workflow for a fork of llama.cpp: save it as .github/workflows/paddock.yaml.
#
# It checks a pull request when a maintainer adds the label "measure". Building a branch runs its
# code, on a runner that is an operator of your lab, so read the change before you add the label.
# A pull request can also bring workflows of its own. So keep the repository private, or set its
# Actions to "Require approval for all external contributors".
# The runner needs `paddock`, and a login: see docs/guide/gate-a-change.md.
name: Paddock

on:
  pull_request:
    types: [labeled]

permissions:
  contents: read

jobs:
  check:
    if: github.event.label.name == 'measure'
    runs-on: self-hosted
    timeout-minutes: 90
    steps:
      # This is the pull request merged into its base, which is the merge's first parent.
      - uses: actions/checkout@v6
        with:
          fetch-depth: 2
          persist-credentials: false
      - name: Measure until it is decided
        run: paddock check --repo . --base HEAD^1 --head HEAD >>"$GITHUB_STEP_SUMMARY"
