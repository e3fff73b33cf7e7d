import json

from click.testing import CliRunner

from memgui.cli import root


def run(path, *arguments, status=0, **environment):
    result = CliRunner().invoke(root, [*map(str, arguments), "--store", str(path)], env=environment)
    assert result.exit_code == status, result.output
    return result


def test_export_and_import(memory, path, tmp_path):
    memory.remember("port 5432", namespace="shop")
    memory.remember("hunter2", secrecy="secret")
    file, fresh = tmp_path / "out", tmp_path / "fresh.db"
    export = "export", "--output", file, "--format"
    assert "unset MEMGUI_PASSPHRASE" in run(path, *export, "csv", status=1, MEMGUI_PASSPHRASE="x").stderr
    assert "passphrase is needed" in run(path, *export, "cma", "--encrypt", status=1).stderr
    assert "Left out 1" in run(path, *export, "review").stdout
    file.write_bytes(file.read_bytes().replace(b"5432", b"5433"))
    assert "port [-5432-]{+5433+}" in run(path, "import", file, "--dry-run").stdout
    assert "--overwrite" in run(path, *export, "cma", status=1).stderr
    result = json.loads(run(path, *export, "cma", "--overwrite", "--json", MEMGUI_PASSPHRASE="x").stdout)
    assert result.keys() >= {"archive_id", "checksum"}
    assert (result["record_count"], result["size_bytes"], result["encrypted"]) == (
        2,
        file.stat().st_size,
        True,
    )
    assert "--passphrase-file" in run(fresh, "import", file, status=1).stderr
    imported = run(fresh, "import", file, "--strategy", "replace", "--json", MEMGUI_PASSPHRASE="x").stdout
    assert json.loads(imported)["imported"] == 2


def test_rotation_and_a_new_passphrase(path):
    run(path, "backup", MEMGUI_PASSPHRASE="old")
    assert "Older backups keep" in run(path, "change-passphrase", MEMGUI_PASSPHRASE="new").stdout
    assert "tested, earlier passphrase" in run(path, "backups").stdout
    assert json.loads(run(path, "rotation", "--daily", 2, "--json").stdout) == {
        "recent": 10,
        "daily": 2,
        "weekly": 4,
        "monthly": 12,
    }
