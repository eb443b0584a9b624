import os
import subprocess
import sys
import zipfile

from tests.support.installed import ROOT, Installed

# Taken before a test's own home folder hides uv's cache and settings.
REAL_ENVIRONMENT = dict(os.environ)


def uv(*words, **variables):
    command = [os.environ.get("UV", "uv"), "--quiet", *map(str, words)]
    subprocess.run(command, cwd=ROOT, env=REAL_ENVIRONMENT | variables, check=True)


def test_the_wheel_answers_a_file_question_in_a_clean_environment(tmp_path, home, provider):
    uv("build", "--python", sys.executable, "--out-dir", tmp_path)
    [wheel], environment = tmp_path.glob("*.whl"), tmp_path / "environment"
    locked = ["--frozen", "--no-default-groups", "--no-install-project"]
    uv("sync", *locked, "--python", sys.executable, UV_PROJECT_ENVIRONMENT=str(environment))
    uv("pip", "install", "--python", environment, wheel)

    with zipfile.ZipFile(wheel) as packed:
        tops = {name.partition("/")[0] for name in packed.namelist() if ".dist-info" not in name}
    assert tops == {"agent_core", "desktop", "deskhand_resources"}
    program = environment / ("Scripts" if sys.platform == "win32" else "bin") / "deskhand"
    deskhand = Installed([program], home, DESKHAND_HOME=home / "profile")
    deskhand.ask_about_a_file(provider)
    deskhand.works_with_a_workbook(provider)
    failed, _ = deskhand.doctor("readers")
    assert failed == {}


def test_the_locked_dependencies_have_wheels_for_macos_and_windows(tmp_path):
    for system in ("aarch64-apple-darwin", "x86_64-pc-windows-msvc"):
        uv(
            *("sync", "--frozen", "--dry-run", "--no-build", "--no-install-project"),
            *("--all-groups", "--python", sys.executable, "--python-platform", system),
            UV_PROJECT_ENVIRONMENT=str(tmp_path / "unused"),
            MACOSX_DEPLOYMENT_TARGET="14.0",
        )
