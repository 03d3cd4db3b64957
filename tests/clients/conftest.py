import pytest


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder. It has a secret."""
    root = (tmp_path / "project").resolve()
    root.mkdir()
    (root / ".env").write_text("secret")
    monkeypatch.chdir(root)
    return root
