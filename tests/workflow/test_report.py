import json
import re
import zipfile

from pages import parse_page, text_of, with_class

OFF = {"enabled": False}
SIZES_ONLY = {
    **dict.fromkeys(["mad", "opensubtitles", "msrvtt", "comet", "captioning"], OFF),
    "study": "small",
    "tables": ["dataset-sizes"],
    "vatex": {"splits": "validation-only", "held_out_share": 0.2, "video": {"source": "none"}},
}


def planned(printed):
    return dict(re.findall(r"^(?!total)(\w+) +(\d+)$", printed, re.MULTILINE))


def test_the_report_adds_no_job_but_its_own(workflow, tmp_path):
    settings = {"tables": ["hyperparameters", "caption-latency"]}
    tables, report = (planned(workflow(tmp_path, "-n", target, settings=settings)) for target in ("all", "report"))
    assert (tables.pop("all"), report.pop("report")) == ("1", "1")
    assert tables == report
    assert planned(workflow(tmp_path, "-n", preset="vatex-small"))["report"] == "1"
    assert not (tmp_path / "results").exists()


def test_a_single_table_is_reported_and_inspected(workflow, vidgloss, tmp_path):
    clips = [
        {"videoID": f"video{number:06}_000000_000010", "enCap": ["a dog"] * 10, "chCap": ["一只狗"] * 10}
        for number in range(10)
    ]
    (captions := tmp_path / "resources/vatex/vatex_validation_v1.0.json").parent.mkdir(parents=True)
    captions.write_text(json.dumps(clips))
    workflow(tmp_path, "report", settings=SIZES_ONLY)
    root = parse_page((tmp_path / "results/small/report.html").read_text(encoding="utf-8"))
    assert [text_of(heading) for heading in root.iter("h2")] == ["Tables", "Data", "Terms", "Workflow"]
    rules = [text_of(box) for box in with_class(root, "rules")[0].iter("g")]
    assert rules[-3:] == ["prepare_vatex", "keep_usable_vatex", "make_table"]
    assert "Nothing to be done" in workflow(tmp_path, "report", settings=SIZES_ONLY)
    assert re.search(r"report.html +done", vidgloss("inspect", tmp_path / "results/small").stdout)

    workflow(tmp_path, "report", "--report", "snakemake.zip", settings=SIZES_ONLY)
    held = {name.rpartition("/")[2] for name in zipfile.ZipFile(tmp_path / "snakemake.zip").namelist()}
    assert {"dataset-sizes.tsv", "dataset-sizes.tex", "report.html"} <= held

    captions.write_text(json.dumps(clips[1:]))
    assert re.search(r"report.html +stale", vidgloss("inspect", tmp_path / "results/small").stdout)
