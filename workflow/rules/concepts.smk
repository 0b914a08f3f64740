rule unseen_concepts:
    """Name the concepts of conditions and tasks that were left out, in one fold's people."""
    input:
        unpack(model_inputs),
        **fold_inputs("{fold}"),
    output:
        out("work/unseen/{model}-{fold}.npz"),
    log:
        out("logs/unseen_concepts/{model}-{fold}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(20),
        runtime=minutes(1),
    params:
        search("n_topics", "c_grid", "restarts"),
        code=model_code("unseen_concepts.py"),
    script:
        "../scripts/unseen_concepts.py"


rule concept_prediction:
    input:
        each("work/unseen/{model}-{fold}.npz", model=NAMING, fold=FOLDS),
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
