import numpy as np

import gaussgraph as gg
from gaussgraph.files.grid import Grid, stack


def test_stacked_grids_keep_the_widest_precision():
    parts = [
        np.float32([[0.1, 2]]),
        np.empty((0, 2), np.float32),
        np.asfortranarray([[0.1, 3], [4, 5]]),
        np.float32([[6, 7]]),
    ]
    np.testing.assert_array_equal(stack(Grid("ab", part) for part in parts).values, np.concatenate(parts), strict=True)


def test_labels_that_begin_like_a_gap_are_kept(tmp_path):
    rows = ["NAT2,NA,NA,1", "NAMPT,2,3,NA", "NANOG,4,NA,6"]
    (tmp_path / "genes.csv").write_text("\n".join(["gene,a,b,c", *rows]))
    table = gg.read(tmp_path / "genes.csv", transpose=True)
    assert table.names == ("NAT2", "NAMPT", "NANOG")
    np.testing.assert_array_equal(table.values.T, [[np.nan, np.nan, 1], [2, 3, np.nan], [4, np.nan, 6]])
