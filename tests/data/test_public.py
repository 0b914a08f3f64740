"""Downloads, against a server on this machine or at nilearn's fetcher."""

import gzip
import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib import import_module

import nibabel as nib
import pandas as pd
import pytest
from nilearn.datasets import func

from cogstruct.audit.inspection import audit
from cogstruct.data.datasets import DATASETS, find_dataset
from cogstruct.data.public import localizer, neurovault, woo2014
from cogstruct.data.source import Source
from toy_maps import AFFINE, refusal, save, toy_map


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.server.down:
            return  # The connection closes with no reply.
        if (body := self.server.files.get(self.path)) is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if self.path in self.server.cut else body)

    def log_message(self, *args):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked, server.cut, server.down = {}, [], set(), False
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("COGSTRUCT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(woo2014, "URL", f"{server.url}/")
        monkeypatch.setattr(neurovault, "API", f"{server.url}/api/")
        monkeypatch.setattr("time.sleep", lambda seconds: None)  # Between retries.
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def nifti(seed):
    return nib.Nifti1Image(toy_map(seed), AFFINE).to_bytes()


def audited(folder, **keys):
    return audit(Source(maps=str(folder / "maps.tsv"), **keys))


def test_every_name_leads_to_a_builder():
    for name in [*DATASETS, "neurovault:12"]:
        assert callable(import_module(find_dataset(name).module).build)
    for name in ("woo", "neurovault:", "neurovault:../1"):
        assert "woo2014" in refusal(find_dataset, name)[0]


@pytest.fixture
def woo(server, tmp_path, monkeypatch):
    for i in range(10):
        server.files[f"/{('heat', 'warmth')[i % 2]}_sub_0{i // 2}.nii"] = nifti(i)
    lines = [f"{hashlib.sha256(body).hexdigest()}  {url[1:]}" for url, body in server.files.items()]
    (tmp_path / "sums").write_text("\n".join(lines))
    monkeypatch.setattr(woo2014, "CHECKSUMS", tmp_path / "sums")
    return server


def test_a_cut_download_resumes_and_the_cache_needs_no_network(woo, tmp_path):
    woo.cut = {"/heat_sub_04.nii"}
    assert "heat_sub_04.nii" in refusal(woo2014.build, tmp_path / "a")[0]
    assert not (tmp_path / "a/maps.tsv").exists()
    woo.cut, woo.asked = set(), []
    woo2014.build(tmp_path / "a")
    assert woo.asked == ["/heat_sub_04.nii", "/warmth_sub_04.nii"]
    woo.down = True
    woo2014.build(tmp_path / "b")
    table = audited(tmp_path / "b").table
    assert table["label"].tolist() == ["heat", "warmth"] * 5 and table["subject"].nunique() == 5


def test_a_changed_file_or_no_network_is_a_message(woo, tmp_path):
    woo.files["/heat_sub_00.nii"] = nifti(99)
    assert "SHA256" in refusal(woo2014.build, tmp_path)[0]
    woo.down = True
    assert "Check the network" in refusal(woo2014.build, tmp_path)[0]


def test_the_pinned_checksums_fit_the_published_files(server, real_data, tmp_path, monkeypatch):
    lines = woo2014.CHECKSUMS.read_text().splitlines()
    for file in (real_data / "woo2014/originals").iterdir():
        server.files[f"/{file.name}"] = file.read_bytes()
    (tmp_path / "sums").write_text("\n".join(line for line in lines if "sub_01." in line))
    monkeypatch.setattr(woo2014, "CHECKSUMS", tmp_path / "sums")
    woo2014.build(tmp_path)
    assert len(lines) == 236
    assert [shape for shape, _ in audited(tmp_path, folds=None).maps.geometries] == [
        (79, 95, 68)
    ] * 4


def record(server, number, **fields):
    server.files[f"/media/{number}.nii.gz"] = gzip.compress(nifti(number))
    return {
        "id": number,
        "file": f"{server.url}/media/{number}.nii.gz",
        "name": f"Subject {number // 2} map",
        "map_type": "Z map",
        "analysis_level": "single-subject",
        "is_thresholded": False,
        "not_mni": False,
        "cognitive_paradigm_cogatlas": "None / Other",
        "contrast_definition": ("faces", "houses")[number % 2],
    } | fields


def publish(server, records):
    for offset in range(0, len(records) or 1, 100):
        page = {"count": len(records), "results": records[offset : offset + 100]}
        url = f"/api/collections/5/images/?limit=100&offset={offset}"
        server.files[url] = json.dumps(page).encode()


def test_a_collection_is_paged_filtered_resumed_and_cached(server, tmp_path):
    flaws = [
        {"analysis_level": "group"},
        {"is_thresholded": True},
        {"not_mni": True},
        {"map_type": "ROI/mask"},
    ]
    unusable = [record(server, 100 + i, **flaws[i % 4]) for i in range(95)]
    usable = [record(server, i) for i in range(10)]
    publish(server, [*unusable, record(server, 99, map_type="T map"), *usable])
    server.cut = {"/media/7.nii.gz"}
    assert "image 7" in refusal(neurovault.build, tmp_path, "neurovault:5")[0]
    server.cut, server.asked = set(), []
    neurovault.build(tmp_path, "neurovault:5")
    assert server.asked == [f"/media/{i}.nii.gz" for i in (7, 8, 9)]
    server.down = True
    neurovault.build(tmp_path, "neurovault:5")
    table = audited(tmp_path).table
    assert table["label"].tolist() == ["faces", "houses"] * 5
    assert table["subject"].tolist() == [f"sub-{i // 2}" for i in range(10)]
    assert len(pd.read_csv(tmp_path / "left_out.tsv", sep="\t")) == 96


def test_a_collections_fields_are_believed(server, tmp_path):
    unusable = [
        {"analysis_level": None, "number_of_subjects": 20},
        {"file_size": 0, "file": f"{server.url}/gone.nii.gz"},
        {"target_template_image": "NMT"},
        {"modality": "Structural MRI"},
        {"contrast_definition": None},
    ]
    usable = [record(server, i, cognitive_contrast_cogatlas="FH"[i % 2]) for i in range(10)]
    usable[0] |= {"contrast_definition": ""}
    usable[1] |= {"map_type": "T map", "statistic_parameters": 12.0}
    usable[2] |= {"number_of_subjects": 5}
    publish(server, [*usable, *(record(server, 20 + i, **f) for i, f in enumerate(unusable))])
    neurovault.build(tmp_path, "neurovault:5")
    table = audited(tmp_path).table
    assert table["label"].tolist() == ["faces", "houses"] * 5
    assert table["dof"].fillna(0).tolist() == [0, 12] + [0] * 8
    assert pd.read_csv(tmp_path / "left_out.tsv", sep="\t")["reason"].nunique() == 5


def test_a_collection_without_contrasts_is_labelled_by_paradigm(server, tmp_path):
    fields = [{"contrast_definition": "", "cognitive_paradigm_name": name} for name in "ab" * 5]
    publish(server, [record(server, i, **f) for i, f in enumerate(fields)])
    neurovault.build(tmp_path, "neurovault:5")
    assert audited(tmp_path).table["label"].tolist() == ["a", "b"] * 5


def test_subjects_are_not_invented_for_a_collection(server, tmp_path):
    publish(server, [record(server, i, name="subtraction") for i in range(10)])
    neurovault.build(tmp_path, "neurovault:5")
    assert "subject=none" in refusal(audited, tmp_path)[0]


def test_absent_empty_and_shrinking_collections_are_refused(server, tmp_path):
    def problem():
        return refusal(neurovault.build, tmp_path, "neurovault:5")[0]

    assert "404" in problem()
    publish(server, [])
    assert "no images" in problem()
    publish(server, [record(server, i, analysis_level="group") for i in range(2)])
    assert "2 of groups" in problem()
    publish(server, [record(server, 1)] * 2)
    assert "do not add up" in problem()
    server.down = True
    assert "Check the network" in problem()


def test_localizer_labels_survive_files_that_nilearn_skips(tmp_path, monkeypatch):
    """nilearn's fetcher runs; only its two downloading functions are replaced."""
    index, seeds = {}, {}
    for subject in [f"S0{i}" for i in range(1, 7)]:
        for label in localizer.CONDITIONS:
            acq = func.CONTRAST_NAME_WRAPPER[label].title().replace(" ", "")
            folder = f"/localizer/derivatives/spm_1st_level/sub-{subject}"
            if (subject, label) != ("S02", "sentence reading"):
                seeds[subject, label] = seed = len(seeds)
                index[f"{folder}/sub-{subject}_task-localizer_acq-{acq}_cmaps.nii.gz"] = f"/{seed}"
    index |= {"/localizer/participants.tsv": "/p", "/localizer/phenotype/behavioural.tsv": "/b"}
    (tmp_path / "index").write_text(json.dumps(index))

    def fetch_files(folder, files, **_):
        for name, url, _ in files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if name.suffix == ".tsv":
                (folder / name).write_text("participant_id\nS01\n")
            else:
                save(folder / name, toy_map(int(url.split("/")[-2])))

    monkeypatch.setattr(func, "fetch_single_file", lambda *_, **__: tmp_path / "index")
    monkeypatch.setattr(func, "fetch_files", fetch_files)
    localizer.build(tmp_path)
    study = audited(tmp_path, ontology=str(tmp_path / "ontology.tsv"))
    assert len(study.table) == 59
    for row in study.table.itertuples():
        assert (study.maps.read(row.Index).data == toy_map(seeds[row.subject, row.label])).all()


def test_the_localizer_without_a_network_is_a_message(tmp_path, monkeypatch):
    def unreachable(*_, **__):
        raise ConnectionError("unreachable")

    monkeypatch.setattr(func, "fetch_single_file", unreachable)
    assert "Check the network" in refusal(localizer.build, tmp_path)[0]
