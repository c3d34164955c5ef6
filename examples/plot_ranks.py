#!/usr/bin/env python3
"""Usage: plot_ranks.py JOB NAME PICTURE

Plots one value over time, with a line for each rank. JOB is a folder such as this one:
    mpirun -n 4 countwise stat -I 100 -e task-clock -o job -- ./solver
"""
import io
import subprocess
import sys

import pandas

job, name, picture = sys.argv[1:]
export = subprocess.run(["countwise", "report", "--export", "table", job], stdout=subprocess.PIPE, check=False)
if export.returncode not in (0, 3):  # With 3, some value is missing, and its line has a gap.
    sys.exit(export.returncode)

cells = pandas.read_csv(io.BytesIO(export.stdout)).query("kind == 'interval' and name == @name")
if cells["value"].isna().all():
    sys.exit(f"{job} has no timeline of {name}.")
axes = None
for rank, own in cells.fillna({"rank": 0}).groupby("rank"):
    axes = own.plot(x="time", y="value", label=f"rank {rank:.0f}", marker=".", ax=axes)
axes.set(xlabel="seconds from the rank's start", ylabel=" in ".join([name, *cells["unit"].dropna().unique()]))
axes.figure.savefig(picture)
