import os
from pathlib import Path

import pytest

# Tests run in parallel processes; more BLAS threads would only fight over the cores.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
# The workflow's steps inherit these: any start method must do, and no library may warn of a change.
os.environ.update(JOBLIB_START_METHOD="spawn", PYTHONWARNINGS="error::FutureWarning")


@pytest.fixture(scope="session")
def real_data():
    folder = os.environ.get("COGSTRUCT_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("COGSTRUCT_TEST_DATA does not name the folder of real data")
    return Path(folder).resolve()
