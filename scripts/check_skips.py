"""Fails if a test skipped for any reason but the lack of public data, which is no part of this project.

Usage: check_skips.py RESULTS, which is what `ctest --output-junit` wrote.
"""

import sys
from xml.etree import ElementTree


def main() -> int:
    status = 0
    for test in ElementTree.parse(sys.argv[1]).iter("testcase"):
        output = test.findtext("system-out", "")
        if test.get("status") in ("notrun", "disabled") and "$QUOIN_DATA" not in output:
            print(f"FAILED: {test.get('name')} did not run, and in CI it must:\n{output}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
