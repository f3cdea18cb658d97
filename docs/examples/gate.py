"""Run a campaign that has a `baseline`, and exit as `paddock compare --check` does.

0 is a pass, 3 a regression, 4 undecided, and 1 any other trouble.
"""

import argparse
import sys

from paddock_api import PaddockError, check, connect

SHOWN = ["device_class", "workload", "arm", "metric", "ratio", "ci_low", "ci_high", "outcome"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="the campaign file")
    parser.add_argument("--lab", help="an operator's API bundle (default: your login)")
    parser.add_argument("--key", help="the CI run's id, so that a rerun finds the same campaign")
    parser.add_argument("--timeout", type=float, default=3600, help="seconds to wait for its end")
    arguments = parser.parse_args()

    with connect(arguments.lab) as lab:
        campaign = lab.submit(arguments.file, key=arguments.key)
        ended = lab.wait(campaign, timeout=arguments.timeout)
        comparisons = lab.compare(campaign)
    outcome = check(comparisons)
    print(comparisons.dropna(subset="outcome")[SHOWN].to_string(index=False))
    print(f"Campaign {campaign}, {ended.state}: {outcome.name}")
    return outcome


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (PaddockError, TimeoutError) as error:
        sys.exit(f"error: {error}")
