rule unseen_concepts:
    """Name the concepts of conditions and tasks that were left out, in one fold's people."""
    input:
        **fold_inputs("{fold}"),
        study=out("work/study.npz"),
        ontology=out("work/ontology.npz"),
    output:
        out("work/unseen/{fold}.npz"),
    log:
        out("logs/unseen_concepts/{fold}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(20),
        runtime=minutes(1),
    params:
        settings("seed", options=SETTINGS["concept"]),
        code=code("unseen_concepts.py"),
    script:
        "../scripts/unseen_concepts.py"


rule concept_prediction:
    input:
        each("work/unseen/{fold}.npz", fold=FOLDS),
    output:
        shown(out("tables/concepts.tsv"), "concepts", "Prediction"),
    log:
        out("logs/concept_prediction.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(0),
        runtime=minutes(0),
    params:
        code=code("concept_prediction.py"),
    script:
        "../scripts/concept_prediction.py"
