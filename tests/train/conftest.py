import pytest


@pytest.fixture(autouse=True)
def without_pictures(request, monkeypatch):
    """A picture takes longer than a tiny run, so only a test that asks for `pictures` gets any."""
    if "pictures" not in request.fixturenames:
        monkeypatch.setattr("uno_env.train.run.loop.draw_learning_curve", lambda *_: None)
        monkeypatch.setattr("uno_env.train.sweep.curves.draw_panels", lambda *_: None)


@pytest.fixture
def pictures():
    """Runs and sweeps draw their curves."""
