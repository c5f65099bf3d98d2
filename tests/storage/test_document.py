import datetime
import io
import json
import pickle
import zipfile

import numpy as np
import pytest

import gaussgraph as gg
from gaussgraph import load
from gaussgraph.storage import document as storage
from tests.output import fits

MARKS = gg.gallery.example("marks")
ROWS = np.random.default_rng(0).normal(size=(30, 4))
FITS = {
    "mle": fits.marks,
    "sme": lambda: fits.marks(method="sme", standardize=True, mean=50),
    "hostile": fits.hostile,
    "bare edges": lambda: gg.fit(MARKS, gg.Graph([("statistics", "vectors"), ("algebra", "vectors")])),
    "no edges": lambda: gg.fit(gg.Covariance(np.eye(2), 9), gg.Graph([])),
    "odd names": lambda: gg.fit(
        dict(zip([np.int64(3), ("a", 1), 2.5, datetime.date(2020, 1, 2)], ROWS.T, strict=True)), gg.Graph([(3, 2.5)])
    ),
    "learned": lambda: gg.learn(MARKS),
    "glasso": lambda: gg.learn(MARKS, method="glasso"),
    "stepwise": lambda: gg.learn(MARKS, method="stepwise"),
    "learned colors": lambda: gg.learn_colors(MARKS, fits.BUTTERFLY),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "saved.ggfit"


def rewrite(path, name, content):
    with zipfile.ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    if isinstance(content, np.ndarray):
        np.save(buffer := io.BytesIO(), content)
        members[name] = buffer.getvalue()
    else:
        members[name] = json.dumps(json.loads(members[name]) | content)
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in members.items():
            archive.writestr(member, data)


@pytest.mark.parametrize("whole_up_to", [1000, 0])
@pytest.mark.parametrize("kind", FITS)
def test_a_loaded_fit_is_whole(path, monkeypatch, kind, whole_up_to):
    monkeypatch.setattr(storage, "WHOLE_UP_TO", whole_up_to)
    fit = FITS[kind]()
    fit.save(path)
    loaded = pickle.loads(pickle.dumps(load(path)))
    assert (loaded.names, loaded.notes, loaded.summary()) == (fit.names, fit.notes, fit.summary())
    assert type(loaded.model) is type(fit.model) and loaded.model == fit.model
    assert (loaded.model.vertices, loaded.model.lists_vertices) == (fit.model.vertices, fit.model.lists_vertices)
    np.testing.assert_array_equal(loaded.precision.toarray(), fit.precision.toarray())
    np.testing.assert_array_equal(loaded.mean, fit.mean)
    assert (loaded.bic, loaded.deviance) == pytest.approx((fit.bic, fit.deviance))
    assert repr(loaded.edge_table()) == repr(fit.edge_table())
    first = path.read_bytes()
    loaded.save(path)
    assert path.read_bytes() == first


def test_search_records_keep_their_attributes(path):
    fit = gg.learn(MARKS, method="glasso")
    fit.save(path)
    np.testing.assert_array_equal(load(path).search.penalties, fit.search.penalties)
    with pytest.raises(gg.InputError, match="chosen from the same data"):
        _ = load(path).standard_errors


def test_tests_after_loading(path, monkeypatch):
    fit, smaller = fits.marks(), gg.fit(MARKS, gg.Graph([("algebra", "vectors")]))
    fit.save(path)
    assert repr(load(path).add_tests()) == repr(fit.add_tests())
    monkeypatch.setattr(storage, "WHOLE_UP_TO", 0)
    fit.save(path)
    assert load(path).test(smaller).p_value == pytest.approx(fit.test(smaller).p_value)
    with pytest.raises(gg.InputError, match="to the data again"):
        load(path).add_tests()


def test_a_large_fit_saves_neither_rows_nor_a_square_matrix(path):
    fit = fits.lattice(1600)
    fit.save(path)
    with np.load(path) as archive:
        assert max(archive[name].size for name in archive if name != "fit.json") == 2 * len(fit.edges)
    assert load(path).summary() == fit.summary()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("fit.json", {"version": 3}, "version 3"),
        ("fit.json", {"format": "other"}, "format"),
        ("fit.json", {"names": ["a"]}, "edges"),
        ("fit.json", {"model": None}, "Cannot read"),
        ("edges.npy", np.array([[0, 99]]), "edges"),
        ("edges.npy", np.array([[0, 1]]), "estimate"),
        ("mean.npy", np.zeros(2), "mean"),
        ("mean.npy", np.array([print], dtype=object), "allow_pickle=False"),
    ],
)
def test_altered_files_are_refused(path, name, content, message):
    fits.marks().save(path)
    rewrite(path, name, content)
    with pytest.raises(gg.InputError, match=message):
        load(path)


def test_damaged_files_are_refused_or_unharmed(path):
    fit = fits.marks()
    fit.save(path)
    content, rng = path.read_bytes(), np.random.default_rng(0)
    for at in rng.integers(len(content), size=100):
        path.write_bytes(content[:at] + bytes([content[at] ^ 0x55]) + content[at + 1 :] * bool(at % 4))
        try:
            assert load(path).bic == pytest.approx(fit.bic)
        except gg.InputError as error:
            assert "saved.ggfit" in str(error)


def test_a_name_that_cannot_be_saved(path):
    with pytest.raises(gg.InputError, match="Cannot save"):
        gg.fit({frozenset("a"): ROWS[:, 0]}, gg.Graph([])).save(path)
    assert not path.exists()


CLASSES = [[3, 0], [1], [2]], [[(0, 1), (3, 2)], [(1, 2)]]


@pytest.mark.parametrize(
    "model",
    [
        gg.ColoredGraph(*CLASSES),
        gg.ColoredGraph(*CLASSES, kind="rcor"),
        gg.ColoredGraph([[0, 1]], [[(0, 1)]]),
        gg.LinearModel([np.eye(4), np.eye(4, k=1) + np.eye(4, k=-1)]),
        gg.LinearModel({"diagonal": np.diag([1, 2, 3, 4]), "band": np.eye(4, k=1) + np.eye(4, k=-1)}, [2, 0, 3, 1]),
    ],
)
def test_models_with_a_basis(path, model):
    fit = gg.fit(ROWS, model)
    fit.save(path)
    loaded = load(path)
    assert type(loaded) is type(fit)
    assert type(loaded.model) is type(fit.model) and loaded.summary() == fit.summary()
    assert loaded.model.vertices == model.vertices
    assert getattr(loaded.model, "labels", None) == getattr(model, "labels", None)
    np.testing.assert_allclose(gg.fit(ROWS, loaded.model).precision.toarray(), fit.precision.toarray())
