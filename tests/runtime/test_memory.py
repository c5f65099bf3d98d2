from gaussgraph.runtime.memory import _group_allowances, fits_in_memory, free_memory


def group(folder, **files):
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / f"memory.{name}").write_text(f"{text}\n")


def test_some_memory_is_free():
    assert free_memory() > 0
    assert fits_in_memory(1000)
    assert not fits_in_memory(1e18)


def test_the_limit_of_an_enclosing_group_counts_and_cached_files_do_not(tmp_path):
    (tmp_path / "cgroup").write_text("0::/job/step\n")
    group(tmp_path / "job", max=1000, current=700, stat="anon 500\ninactive_file 200")
    group(tmp_path / "job" / "step", max="max", current=600, stat="anon 500")
    assert _group_allowances(tmp_path / "cgroup", tmp_path) == [500]


def test_version_one_groups_and_none(tmp_path):
    assert _group_allowances(tmp_path / "cgroup", tmp_path) == []
    (tmp_path / "cgroup").write_text("4:memory:/docker/abc\n")
    group(tmp_path / "memory", limit_in_bytes=900, usage_in_bytes=400, stat="total_inactive_file 50")
    assert _group_allowances(tmp_path / "cgroup", tmp_path) == [550]
