import pytest

from cogstruct.data.ontology import read_ontology
from toy_maps import refusal


def read(tmp_path, text):
    (tmp_path / "ontology.csv").write_text(text.replace("/", "\n"))
    return read_ontology(tmp_path / "ontology.csv", ["NA", "1.0", "NA"])


@pytest.mark.parametrize(
    "text",
    [
        "label,see,hear,unused/NA,1,0,0/1.0,1,1,0/other,0,0,1",
        "Our ontology/;see;hear/NA;1,0;0,0/1.0;TRUE;1",
        "see,condition,hear,task/x,NA,,faces/x,1.0,X,words",
        "label,concept/NA,see/1.0,see/1.0,hear/1.0,hear/other,smell",
        "Concept,Task,Source/see,NA,paper/see,1.0,paper/hear,1.0,guess",
        "label,see,hear/NA,1.000e+00,0.000e+00/1.0,1.000e+00,1.000e+00",
        "condition,process/NA,see/1.0,see/1.0,hear",
        "NA,see/1.0,see/1.0,hear",
    ],
)
def test_every_form_gives_the_same_matrix(tmp_path, text):
    assert read(tmp_path, text).to_dict("split") == {
        "index": ["1.0", "NA"],
        "columns": ["hear", "see"],
        "data": [[1, 1], [0, 1]],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,see/na,1/1.0,1", "respell 'na'"),
        ("label,see,hear/NA,1,2/1.0,1,1", "row 2: hear is '2'"),
        ("label,see,hear/NA,1,0/1.0,1", "row 3: hear is ''"),
        ("label,see,hear/NA,1,0/1.0,1,1/NA,0,1", "row 4"),
        ("label,see,hear/NA,x,/1.0,x,✓", "row 3: hear is '✓'"),
        ("label,concept/NA,see/1.0,see/na,hear", "almost the label 'NA'"),
        ("label,see,see/NA,1,0/1.0,1,1", "2 columns"),
        ("label,see,hear/NA,0,0/1.0,0,0", "none of"),
        ("concept,NA,1.0/see,1,1/hear,0,1", "Transpose"),
        ("label,concept/NA,see/1.0,see; hear", "several concepts"),
        ("label,concept/NA,see/1.0,See", "Spell them alike"),
        ("label,concept/NA,see/1.0,see/,hear", "row 4: the label is empty"),
        ("label,concept,on/NA,see,1/NA,hear,0/1.0,see,1", "switch pairs off"),
    ],
)
def test_a_doubtful_ontology_is_refused(tmp_path, text, message):
    [problem] = refusal(read, tmp_path, text)
    assert message in problem


def test_concepts_that_look_alike_are_noted(tmp_path):
    (tmp_path / "ontology.csv").write_text("label,concept\na,vision\nb,vision.\nb,sound")
    read_ontology(tmp_path / "ontology.csv", "ab", notes := [])
    assert notes == ["These concepts look alike, but count as different: 'vision', 'vision.'."]
