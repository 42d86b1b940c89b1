"""From a folder of Parquet files to a map, without loading the table.

Run it on a folder of your own, or on none to make one up. For a cluster, first
create a ``distributed.Client``; nothing else changes.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import numpy as np
import pandas as pd

from csom.estimators import SOM


def map_folder(folder: str) -> None:
    table = dd.read_parquet(folder).select_dtypes("number")
    # As numbers, so that they are not worked out again for every epoch.
    mean, deviation = table.mean().compute(), table.std().compute()
    scaled = table.map_partitions(lambda rows: (rows - mean) / deviation.replace(0, 1))

    som = SOM((12, 12), n_epochs=10).fit(scaled)
    print(f"{som.hits_.sum():,.0f} rows of {', '.join(som.feature_names_in_)}")
    print(f"Quantization error: {som.quantization_error(scaled):.2f}")
    print("Units of the first rows:", som.predict(scaled.partitions[0]).compute()[:5])


def write_readings(folder: str) -> None:
    """Write four days of a machine that has three states, with 2% of cells missing."""
    rng = np.random.default_rng(0)
    states = np.array([[20, 1.0, 0], [60, 2.5, 900], [85, 4.0, 1500]])
    for day in range(4):
        rows = rng.normal(rng.choice(states, 25_000), [4, 0.2, 60])
        rows[rng.random(len(rows)) < 0.06, day % 3] = np.nan
        frame = pd.DataFrame(rows, columns=["temperature", "pressure", "speed"])
        frame.to_parquet(Path(folder, f"day-{day}.parquet"))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        map_folder(sys.argv[1])
    else:
        with TemporaryDirectory() as folder:
            write_readings(folder)
            map_folder(folder)
