"""From a study with `short_side` to an exported loader on a shrunk conversion."""

import subprocess

from images import class_files, write_files

READ = "import loader, sys; print(sum(len(b.ids) for b in loader.build(sys.argv[1]).epoch(0)))"


def study_part(base):
    source = write_files(base / "photos", class_files(24, mixed_sizes=True))
    experiment = {"datasets": ["mixed"], "loaders": ["pytorch"], "recipes": ["tuned"]}
    experiment |= {"short_side": ["original", 32], "repetitions": 1, "references": False}
    return {"datasets": {"mixed": {"source": str(source)}}, "experiments": {"shrunk": experiment}}


def test_it_is_measured_apart_with_its_cost_and_can_be_shipped(study, tmp_path, env_programs):
    source, output = study.base / "photos", (study.results / "answer.txt").read_text()
    original, shrunk = (study.row(dataset="mixed", short_side=each) for each in ("original", 32))
    assert [(row["status"], row["rank"]) for row in (original, shrunk)] == [("ok", "1")] * 2
    assert (original["shrunk_pixel_error"], shrunk["enlarged_share"]) == ("", "1")
    assert float(shrunk["shrunk_bytes_share"]) < 0.8 < float(shrunk["shrunk_pixel_error"])
    for text in (output, study.report()):
        assert "shrunk to a short side of 32" in text
        assert "the choice for the originals" in text
        assert "100% of its crops are enlarged" in text

    def command(*arguments):
        subprocess.run([*study.command, *arguments], cwd=tmp_path, check=True, capture_output=True)

    command("export", study.folder / study.row("trials", short_side=32)["record"])
    assert "--short-side 32" in (tmp_path / "loader.py").read_text()
    for side in ("32", "original"):
        command("convert", source, side, "--format", "files", "--short-side", side)
        python = env_programs("pytorch") / "python"
        read = subprocess.run(
            [python, "-c", READ, side], cwd=tmp_path, capture_output=True, text=True
        )
        assert (read.stdout, "measured with short_side 32" in read.stderr) == ("24\n", side != "32")
