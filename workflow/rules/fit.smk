rule starts:
    """Fit once per fold what several models go on from."""
    input:
        **fold_inputs("{fold}"),
    output:
        out("work/starts/{model}-{fold}.npz"),
    log:
        out("logs/starts/{model}-{fold}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(16),
        runtime=minutes(costs.search_size(PLAN)),
    params:
        search("c_grid"),
        code=model_code("starts.py"),
    script:
        "../scripts/starts.py"


rule fit:
    """Tune and fit one model on one fold, and predict its held-out maps."""
    input:
        unpack(model_inputs),
        **fold_inputs("{fold}"),
    output:
        out("work/trials/{model}-{fold}.npz"),
    log:
        out("logs/fit/{model}-{fold}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(20),
        runtime=fit_minutes,
    params:
        search(),
        code=model_code("fit.py"),
    script:
        "../scripts/fit.py"


rule refit:
    """Fit one model to all maps, with the settings that did best over the folds, and save it."""
    input:
        unpack(model_inputs),
        **fold_inputs("all"),
        study=out("work/study.npz"),
        trials=each("work/trials/{{model}}-{fold}.npz", fold=FOLDS),
    output:
        model=out("models/{model}.npz"),
        description=out("work/refits/{model}.npz"),
    log:
        out("logs/refit/{model}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(20),
        runtime=fit_minutes,
    params:
        search(),
        code=model_code("refit.py"),
    script:
        "../scripts/refit.py"


rule recover:
    """Fit one model with as many topics as the ontology has concepts."""
    input:
        **fold_inputs("all"),
        ontology=out("work/ontology.npz"),
        trials=each("work/trials/{{model}}-{fold}.npz", fold=FOLDS),
    output:
        out("work/recoveries/{model}.npz"),
    log:
        out("logs/recover/{model}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(20),
        runtime=fit_minutes,
    params:
        search(),
        code=model_code("recover.py"),
    script:
        "../scripts/recover.py"
