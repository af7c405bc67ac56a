#!/usr/bin/env python3
"""Answers nvidia-smi's queries from the table in $STAND_IN_SMI. Whatever else it is asked, it refuses."""

import json
import os
import sys

query, form = sys.argv[1:]
kind, fields = query.removeprefix("--query-").split("=")
if form != "--format=csv,noheader,nounits":
    sys.exit(2)
with open(os.environ["STAND_IN_SMI"]) as table:
    for row in json.load(table)[kind]:
        print(", ".join(str(row[field]) for field in fields.split(",")))
