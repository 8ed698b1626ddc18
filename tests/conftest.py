import pytest

import anyshape as ax

ax.config.update("check_ir", True)

collect_ignore = ["integration"]  # `make integration` runs these, with their heavy dependencies.


@pytest.fixture(scope="session", autouse=True)
def temporary_disk_cache(tmp_path_factory):
    """Neither the tests nor the processes that they start touch the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    ax.config.update("cache_dir", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ANYSHAPE_CACHE_DIR", str(folder))
        yield
