from tests.app.handoff.sample_project import SampleProject, build_xliff


def test_receive_previews_edits_and_applies_conflicts_only_with_take_option(cli, store, tmp_path):
    job = SampleProject(store, tmp_path, "a.xlf", build_xliff(("a", "One"), ("b", "Two"), ("c", "Three")))
    job.set_targets("Eins", "Zwei", "Drei")
    path = tmp_path / "sent.xlf"
    cli("send", "job", "--format", "xliff", "--out", path)
    path.write_bytes(path.read_bytes().replace(b"</target>", b"!</target>"))
    job.set_targets("Zwo", first_number=2)
    edits = cli.json("receive", "job", path)
    assert [(r["row"], r["target"], r["doubt"]) for r in edits] == [
        (1, "Eins!", None),
        (2, "Zwei!", "conflict"),
        (3, "Drei!", None),
    ]
    assert job.targets == ["Eins", "Zwo", "Drei"]
    assert "Row 2, held back" in cli("receive", "job", path, "--apply", "--skip", 3).stdout
    assert job.targets == ["Eins!", "Zwo", "Drei"]
    assert "no edit in row 1" in cli("receive", "job", path, "--take", 1, status=1).stderr
    cli("receive", "job", path, "--apply", "--take", 2)
    assert job.targets == ["Eins!", "Zwei!", "Drei!"]


def test_update_requires_document_option_if_document_is_ambiguous(cli, store, tmp_path):
    job = SampleProject(store, tmp_path, "a.txt", "One\n")
    SampleProject(store, tmp_path, "b.txt", "Other\n")
    job.set_targets("Eins")
    new_path = tmp_path / "a2.txt"
    new_path.write_text("Zero\n\nOne\n")
    assert "“a.txt”, “b.txt”" in cli("update", "job", new_path, status=1).stderr
    cli("update", "job", new_path, "--document", "a.txt", "--dry-run")
    assert job.targets == ["Eins", ""]
    (result,) = cli.json("update", "job", new_path, "--document", "a.txt")
    assert (result["kept"], result["added"], job.targets) == (1, 1, ["", "Eins", ""])
