import os
import sys

import pytest

from desktop.frozen import path_with, restore_environment

FOLDER = r"C:\Users\Ann\AppData\Local\Programs\Deskhand"


@pytest.mark.parametrize("path", ["", r"%USERPROFILE%\bin;", ";".join([r"C:\tools"] * 400)])
def test_the_users_path_gains_the_folder_once_and_is_given_back_whole(path):
    added = path_with(path, FOLDER, wanted=True)
    assert added.split(";").count(FOLDER) == 1
    assert path_with(added, FOLDER.upper(), wanted=True) == added
    assert path_with(added, FOLDER, wanted=False) == path


@pytest.mark.skipif(sys.platform != "linux", reason="only there is it a variable")
@pytest.mark.parametrize("theirs", [{}, {"LD_LIBRARY_PATH": "/opt/cuda"}])
def test_programs_that_we_start_get_the_users_library_path(monkeypatch, theirs):
    loaders = {"LD_LIBRARY_PATH": "/opt/deskhand/_internal", "_PYI_ARCHIVE_FILE": "deskhand"}
    monkeypatch.setattr(os, "environ", loaders | {f"{k}_ORIG": v for k, v in theirs.items()})
    restore_environment()
    assert os.environ == theirs
